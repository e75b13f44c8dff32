//! A mesh map as a picture, which is baked or read from the disk cache when a pass needs it.

use super::MeshJob;
use super::survey::name_on_disk;
use crate::pictures::DrawnPicture;
use std::sync::{Arc, OnceLock};
use texgraph_compiler::{Key, PictureInfo};
use texgraph_images::Image;
use texgraph_mesh::{Map, Watcher};
use texgraph_runtime::Loading;

/// The baker holds a triangle and three copies of a vector for each texel.
const WORKING_BYTES_PER_TEXEL: u64 = 44;

impl MeshJob {
    /// The map of this name, if there is one.
    pub(crate) fn picture(self: &Arc<Self>, name: &str) -> Option<DrawnPicture> {
        let map = Map::from_name(name)?;
        let key = self.key_of(map);
        let size = self.request.size;
        let job = self.clone();
        Some(DrawnPicture {
            key,
            info: PictureInfo::new(size, map.channels(), key).linear(),
            working_bytes: WORKING_BYTES_PER_TEXEL * u64::from(size[0]) * u64::from(size[1]),
            draw: Box::new(move |loading| job.load(map, key, loading)),
            kept: OnceLock::new(),
        })
    }

    /// It holds only what changes this map, so that more rays do not bake the normals again.
    fn key_of(&self, map: Map) -> Key {
        let mut request = self.request;
        if !map.takes_rays() {
            request.rays = 0;
        }
        let source = &self.source;
        let meshes = if map.takes_high_mesh() {
            source.key
        } else {
            source.low_key
        };
        Key::of(&[
            b"map",
            meshes.as_bytes(),
            format!("{map:?} {request:?}").as_bytes(),
        ])
    }

    fn load(&self, map: Map, key: Key, loading: &Loading) -> Result<Image, String> {
        let name = name_on_disk(key);
        let cached = self.disk_cache.as_ref().and_then(|cache| cache.get(name));
        if let Some(image) = cached.and_then(|bytes| self.decode(map, &bytes)) {
            return Ok(image);
        }

        let watcher = Watcher {
            cancelled: Some(loading.cancelled),
            progress: loading.progress,
        };
        let baker = self
            .source
            .baker()
            .map_err(|error| error.message().to_owned())?;
        let planes = baker
            .bake(map, &self.request, &watcher)
            .map_err(|error| error.message)?;
        if let Some(cache) = &self.disk_cache {
            cache.put(name, bytemuck::cast_slice(&planes.concat()));
        }
        Image::from_planes(self.request.size, planes).ok_or_else(|| "it has no texels".into())
    }

    fn decode(&self, map: Map, bytes: &[u8]) -> Option<Image> {
        let (words, _) = bytes.as_chunks();
        let planes = words.chunks((words.len() / map.channels()).max(1));
        let planes = planes.map(|plane| plane.iter().copied().map(f32::from_ne_bytes).collect());
        Image::from_planes(self.request.size, planes.collect())
    }
}

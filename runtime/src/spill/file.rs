//! An image in temporary files, which the system removes however the process ends.

use crate::cpu::{self, Planes};
use crate::texels::{area, level_size};
use crate::{RunError, lock};
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use texgraph_images::Image;

/// An image with a file for each channel, which holds that channel of each mip level in turn.
///
/// The channels are read and written together, on the threads of the current rayon pool.
#[derive(Debug)]
pub(crate) struct SpilledImage {
    folder: PathBuf,
    size: [u32; 2],
    files: Vec<Mutex<File>>,
}

impl SpilledImage {
    /// An image with no rows yet.
    pub(crate) fn create(folder: &Path, size: [u32; 2], channels: usize) -> Result<Self, RunError> {
        let create_files = || {
            std::fs::create_dir_all(folder)?;
            let create = |_| tempfile::tempfile_in(folder).map(Mutex::new);
            (0..channels).map(create).collect::<io::Result<_>>()
        };
        Ok(Self {
            files: create_files().map_err(|error| failure(folder, &error))?,
            folder: folder.into(),
            size,
        })
    }

    pub(crate) fn channels(&self) -> usize {
        self.files.len()
    }

    /// Adds the next rows of one channel.
    pub(crate) fn append(&self, channel: usize, rows: &[f32]) -> Result<(), RunError> {
        let mut file = lock(&self.files[channel]);
        file.write_all(bytemuck::cast_slice(rows))
            .map_err(|error| failure(&self.folder, &error))
    }

    /// Adds the whole of an image.
    pub(super) fn append_levels(&self, levels: &[Arc<Image>]) -> Result<(), RunError> {
        (0..self.channels())
            .into_par_iter()
            .try_for_each(|channel| {
                let mut planes = levels
                    .iter()
                    .filter_map(|level| level.planes().nth(channel));
                planes.try_for_each(|plane| self.append(channel, plane))
            })
    }

    /// Fills `values` from one channel, starting at the texel with this index.
    pub(crate) fn read(
        &self,
        channel: usize,
        first: usize,
        values: &mut [f32],
    ) -> Result<(), RunError> {
        let mut file = lock(&self.files[channel]);
        let offset = first as u64 * size_of::<f32>() as u64;
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(values)))
            .map_err(|error| failure(&self.folder, &error))
    }

    /// One mip level, in memory.
    pub(crate) fn read_level(&self, level: u32, planes: &Planes) -> Result<Arc<Image>, RunError> {
        let first = (0..level)
            .map(|larger| area(level_size(self.size, larger)))
            .sum();
        let size = level_size(self.size, level);
        let mut planes = planes.take(size, self.channels())?;
        let channels = planes.par_iter_mut().enumerate();
        channels.try_for_each(|(channel, plane)| self.read(channel, first, plane))?;
        cpu::image(size, planes)
    }
}

fn failure(folder: &Path, error: &io::Error) -> RunError {
    let folder = folder.display();
    RunError::Spill(format!(
        "images that do not fit in memory cannot be kept in `{folder}`: {error}"
    ))
}

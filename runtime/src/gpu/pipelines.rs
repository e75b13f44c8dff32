//! Builds pipelines ahead of the steps that need them, and keeps them.
//!
//! When a job starts, each pipeline that its plan lacks is queued for threads that do nothing else,
//! so the CPU's work never waits behind a driver's compiler. A step is pending until its own is
//! built. With no threads, the step builds it.
//!
//! Each pipeline has a wgpu pipeline cache to itself, which is one entry of the disk cache. wgpu
//! can neither merge nor shrink a cache, and this way the disk cache's eviction does both.

use super::device::Device;
use super::image::format_for;
use crate::cpu::Threads;
use crate::lru::Lru;
use crate::{DiskCache, RunError, RuntimeOptions, Stats, lock};
use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, Weak};
use std::task::Poll;
use texgraph_compiler::{Binding, Dispatch, Key, Shape, TexturePlan};

const MOST_KEPT: u64 = 512;
/// With more than this queued for one plan, the last could displace the first before its turn.
const MOST_QUEUED: usize = MOST_KEPT as usize / 2;

/// The pipelines that were asked for lately.
pub(super) struct Pipelines {
    builder: Arc<Builder>,
    threads: Threads,
    builds: Mutex<Lru<Arc<Build>>>,
    /// Those that a step is pending on.
    awaited: Mutex<Vec<Weak<Build>>>,
}

#[derive(Clone)]
pub(super) struct Pipeline {
    pub(super) raw: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
}

/// What a pipeline is built from.
pub(super) struct Source {
    wgsl: String,
    /// The type of each binding of group 0.
    types: Vec<wgpu::BindingType>,
    key: Key,
}

/// A pipeline that is queued, being built or built.
struct Build {
    source: Source,
    result: OnceLock<Result<Pipeline, RunError>>,
    /// Whether a job's statistics have counted it.
    is_counted: AtomicBool,
}

/// What the building threads share.
struct Builder {
    device: Arc<Device>,
    /// None if the device has no pipeline caches.
    disk: Option<DiskCache>,
    /// Stands for the build, the adapter and its driver.
    identity: Key,
    /// Held for reading while one of those threads is in the driver.
    is_closed: RwLock<bool>,
}

impl Pipelines {
    pub(super) fn new(device: Arc<Device>, adapter: &str, options: &RuntimeOptions) -> Self {
        let features = device.raw.features();
        let has_caches = features.contains(wgpu::Features::PIPELINE_CACHE);
        Self {
            builder: Arc::new(Builder {
                device,
                disk: options.disk_cache.clone().filter(|_| has_caches),
                identity: Key::of(&[options.fingerprint.as_bytes(), adapter.as_bytes()]),
                is_closed: RwLock::new(false),
            }),
            threads: Threads::new(options.threads),
            builds: Mutex::new(Lru::new(MOST_KEPT)),
            awaited: Mutex::default(),
        }
    }

    /// Starts to build a plan's pipelines, in the order of its steps.
    pub(super) fn queue_all(&self, plan: &TexturePlan) {
        for source in Source::all_of(plan).take(MOST_QUEUED) {
            self.queue(source);
        }
    }

    /// How many of a plan's pipelines have not been asked for lately.
    pub(super) fn count_missing(&self, plan: &TexturePlan) -> usize {
        let is_missing = |source: &Source| lock(&self.builds).get(source.key).is_none();
        Source::all_of(plan).filter(is_missing).count()
    }

    /// Is pending until a pipeline is built.
    pub(super) async fn get(
        &self,
        source: Source,
        stats: &mut Stats,
    ) -> Result<Pipeline, RunError> {
        let build = self.build_of(source);
        if build.result.get().is_none() && self.threads.start().is_some() {
            lock(&self.awaited).push(Arc::downgrade(&build));
            std::future::poll_fn(|_| build.result.get().map_or(Poll::Pending, Poll::Ready)).await;
            lock(&self.awaited).retain(is_unfinished);
        }
        let pipeline = self.builder.finish(&build).clone()?;
        if !build.is_counted.swap(true, Relaxed) {
            stats.shaders_compiled += 1;
        }
        Ok(pipeline)
    }

    /// Sleeps until a pipeline that a step is pending on is built, and says whether there was one.
    /// If no thread has started on it, this one does.
    pub(super) fn wait(&self) -> bool {
        let oldest = {
            let mut awaited = lock(&self.awaited);
            awaited.retain(is_unfinished);
            awaited.first().and_then(Weak::upgrade)
        };
        let Some(build) = oldest else { return false };
        self.builder.finish(&build);
        true
    }

    /// Starts to build a pipeline.
    pub(super) fn queue(&self, source: Source) {
        self.build_of(source);
    }

    /// The build of a source, which is queued if it is new. One that failed is tried again, since
    /// memory may have been short.
    fn build_of(&self, source: Source) -> Arc<Build> {
        let key = source.key;
        let mut builds = lock(&self.builds);
        if let Some(build) = builds.get(key)
            && !matches!(build.result.get(), Some(Err(_)))
        {
            return build;
        }
        let build = Arc::new(Build {
            source,
            result: OnceLock::new(),
            is_counted: AtomicBool::new(false),
        });
        builds.remove(key);
        builds.insert(key, build.clone(), 1);
        drop(builds);

        if let Some(threads) = self.threads.start() {
            let builder = Arc::downgrade(&self.builder);
            let queued = Arc::downgrade(&build);
            threads.spawn(move || {
                if let Some(builder) = builder.upgrade() {
                    builder.finish_unless_closed(&queued);
                }
            });
        }
        build
    }
}

/// A process that exits while a thread is in a driver's compiler may crash.
impl Drop for Pipelines {
    fn drop(&mut self) {
        let is_closed = self.builder.is_closed.write();
        *is_closed.unwrap_or_else(PoisonError::into_inner) = true;
    }
}

fn is_unfinished(build: &Weak<Build>) -> bool {
    let build = build.upgrade();
    build.is_some_and(|build| build.result.get().is_none())
}

impl Builder {
    fn finish_unless_closed(&self, build: &Weak<Build>) {
        let is_closed = self.is_closed.read();
        let is_closed = is_closed.unwrap_or_else(PoisonError::into_inner);
        if !*is_closed && let Some(build) = build.upgrade() {
            self.finish(&build);
        }
    }

    /// Builds a pipeline, or waits for the thread that is building it.
    fn finish<'a>(&self, build: &'a Build) -> &'a Result<Pipeline, RunError> {
        build.result.get_or_init(|| self.build(&build.source))
    }

    fn build(&self, source: &Source) -> Result<Pipeline, RunError> {
        let device = &self.device;
        let Some(disk) = &self.disk else {
            return device.guard(|| Ok(source.build(&device.raw, None)));
        };
        let name = Key::of(&[b"pipeline", self.identity.as_bytes(), source.key.as_bytes()]);
        let saved = disk.get(name);
        let (pipeline, data) = device.guard(|| {
            let cache = open_cache(&device.raw, saved.as_deref());
            let pipeline = source.build(&device.raw, Some(&cache));
            // An entry is written only once, since some drivers' bytes change at every use.
            Ok((pipeline, saved.is_none().then(|| cache.get_data())))
        })?;
        if let Some(data) = data.flatten() {
            disk.put(name, &data);
        }
        Ok(pipeline)
    }
}

#[expect(unsafe_code, reason = "a driver trusts a pipeline cache's bytes")]
fn open_cache(device: &wgpu::Device, data: Option<&[u8]>) -> wgpu::PipelineCache {
    let descriptor = wgpu::PipelineCacheDescriptor {
        label: None,
        data,
        fallback: true,
    };
    // SAFETY: the data is what `get_data` returned on this adapter and driver. The entry's name
    // says so, and the disk cache has checked the name and the bytes against their checksums.
    unsafe { device.create_pipeline_cache(&descriptor) }
}

impl Source {
    /// A shader whose entry point is `main`, with uniforms at binding 0 and these types from 1.
    pub(super) fn new(wgsl: &str, bindings: impl IntoIterator<Item = wgpu::BindingType>) -> Self {
        let mut types = vec![buffer_type(wgpu::BufferBindingType::Uniform)];
        types.extend(bindings);
        Self {
            key: Key::of(&[wgsl.as_bytes(), format!("{types:?}").as_bytes()]),
            wgsl: wgsl.into(),
            types,
        }
    }

    /// The source for a dispatch, unless the plan is malformed.
    pub(super) fn of(dispatch: &Dispatch, plan: &TexturePlan) -> Option<Self> {
        let bindings = dispatch.bindings.iter();
        let types = bindings.map(|&binding| binding_type(binding, plan));
        let types: Vec<_> = types.collect::<Option<_>>()?;
        Some(Self::new(plan.shaders.get(dispatch.shader)?, types))
    }

    /// The source for the first dispatch of each of a plan's shaders.
    fn all_of(plan: &TexturePlan) -> impl Iterator<Item = Self> {
        let mut shaders = HashSet::new();
        let dispatches = plan.steps.iter().flat_map(|step| &step.dispatches);
        dispatches
            .filter(move |dispatch| shaders.insert(dispatch.shader))
            .filter_map(|dispatch| Self::of(dispatch, plan))
    }

    fn build(&self, device: &wgpu::Device, cache: Option<&wgpu::PipelineCache>) -> Pipeline {
        let label = Some("texgraph pass");
        let mut entries = Vec::new();
        for (binding, &ty) in (0..).zip(&self.types) {
            entries.push(wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty,
                count: None,
            });
        }
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label,
            entries: &entries,
        });
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Wgsl(self.wgsl.as_str().into()),
        });
        let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache,
        });
        Pipeline { raw, layout }
    }
}

/// An `f32` image that a shader reads.
pub(super) const SAMPLED: wgpu::BindingType = wgpu::BindingType::Texture {
    sample_type: wgpu::TextureSampleType::Float { filterable: false },
    view_dimension: wgpu::TextureViewDimension::D2,
    multisampled: false,
};

/// A buffer that a shader reads and writes.
pub(super) const STORAGE: wgpu::BindingType =
    buffer_type(wgpu::BufferBindingType::Storage { read_only: false });

pub(super) const fn buffer_type(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

fn binding_type(binding: Binding, plan: &TexturePlan) -> Option<wgpu::BindingType> {
    match binding {
        Binding::Read(_) | Binding::ReadLevel(..) => Some(SAMPLED),
        Binding::Buffer(_) => Some(STORAGE),
        Binding::Write(resource, _) => {
            let Shape::Image { channels, .. } = plan.resources.get(resource)?.shape else {
                return None;
            };
            Some(wgpu::BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: format_for(channels),
                view_dimension: wgpu::TextureViewDimension::D2,
            })
        }
        _ => None,
    }
}

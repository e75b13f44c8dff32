//! The GPU back end: runs a plan's dispatches as they are, through wgpu.
//!
//! Each dispatch is submitted alone, which keeps clear of drivers' watchdogs and lets the host's
//! frames in between. After submitting one, a step is pending until the one before has finished.
//! Staying one ahead keeps the GPU busy, while memory is freed and cancelling stays prompt.
//!
//! Every call to wgpu is made inside [`Device::guard`], which turns its failures into errors. An
//! image or a buffer is kept only after the guard under which it was made has succeeded, so nothing
//! invalid reaches a job or the pool.

mod adapter;
mod device;
mod dispatch;
mod image;
mod installation;
mod needs;
mod pack;
mod pipelines;
mod transfer;

pub(crate) use adapter::may_have_hardware;
pub(crate) use image::DeviceImage;
pub(crate) use installation::installation;

use crate::cpu::Cpu;
use crate::executor::{Adapter, Executor, MemoryNeed, Task};
use crate::job::{Images, Work};
use crate::pool::{Claim, Pool};
use crate::sweep::{Layout, Pace};
use crate::texels::Storage;
use crate::{Backend, RunError, RuntimeOptions, Sink, Texels, lock};
use device::{Device, Submission};
use pipelines::{Pipelines, Source};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use texgraph_compiler::{Shape, Step, TexturePlan};
use texgraph_images::{Image, PackedImage, Packing};

pub(crate) struct Gpu {
    device: Arc<Device>,
    adapter: Adapter,
    /// Images that are read back need its planes and threads.
    cpu: Arc<Cpu>,
    pipelines: Pipelines,
    pool: Mutex<Pool<Shape, Allocation>>,
    /// The latest dispatch of any job.
    latest_dispatch: Mutex<Option<Submission>>,
}

/// Memory on the device.
enum Allocation {
    Image(Arc<DeviceImage>),
    Buffer(wgpu::Buffer),
}

/// The memory of each resource that a step has used so far, by its position in the plan.
type Allocations = HashMap<usize, Allocation>;

impl Gpu {
    /// Takes the host's device, or else opens one.
    pub(crate) fn open(options: &RuntimeOptions, cpu: Arc<Cpu>) -> Result<Self, RunError> {
        let (raw, queue) = match options.device.clone() {
            Some(device) => device,
            None => adapter::open_device(options.needs_hardware())?,
        };
        let adapter = adapter::describe(&raw.adapter_info());
        let device = Arc::new(Device::new(raw, queue, options.mock_gpu.clone()));
        Ok(Self {
            pipelines: Pipelines::new(device.clone(), &adapter.description, options),
            device,
            adapter,
            cpu,
            pool: Mutex::default(),
            latest_dispatch: Mutex::default(),
        })
    }

    async fn run_step(&self, step: &Step, work: &mut Work) -> Result<Vec<Texels>, RunError> {
        let mut allocations = Allocations::new();
        for &resource in &step.reads {
            let image = self.on_device(&mut work.images, resource).await?;
            allocations.insert(resource, Allocation::Image(image));
        }

        for dispatch in &step.dispatches {
            let unbound = || RunError::malformed("a dispatch writes to what is no image");
            let source = Source::of(dispatch, &work.plan).ok_or_else(unbound)?;
            let pipeline = self.pipelines.get(source, &mut work.stats).await?;
            let encode = || self.encode(dispatch, &pipeline, &mut allocations, &work.plan);
            let commands = self.device.guard(encode)?;
            self.device.ready_to_submit().await?;
            let submission = self.device.guard(|| Ok(self.device.submit([commands])))?;
            let previous = lock(&self.latest_dispatch).replace(submission);
            if let Some(previous) = previous {
                self.device.finished(&previous).await?;
            }
        }

        let mut written = Vec::new();
        for write in &step.writes {
            let Some(Allocation::Image(image)) = allocations.remove(&write.resource) else {
                return Err(RunError::malformed(format_args!(
                    "no dispatch writes resource {}",
                    write.resource
                )));
            };
            written.push(image.texels());
        }

        // The queue runs in order, so later steps can have the scratch space at once.
        for (resource, allocation) in allocations {
            match allocation {
                Allocation::Image(image) => self.recycle_image(image),
                buffer => lock(&self.pool).give(work.plan.resources[resource].shape, buffer),
            }
        }
        Ok(written)
    }

    /// A resource's image, which is uploaded if this is its first use.
    async fn on_device(
        &self,
        images: &mut Images,
        resource: usize,
    ) -> Result<Arc<DeviceImage>, RunError> {
        let image = self.uploaded(images.get(resource)?).await?;
        images.set(resource, image.clone().texels());
        Ok(image)
    }

    /// An image as it is on the device, or else a copy there.
    async fn uploaded(&self, texels: &Texels) -> Result<Arc<DeviceImage>, RunError> {
        match &texels.storage {
            Storage::Device(image) => Ok(image.clone()),
            Storage::Memory(levels) => Ok(Arc::new(self.upload(levels).await?)),
            // Only the CPU's jobs spill, and the cache keeps no spilled image.
            Storage::Spilled(_) => Err(RunError::Replan),
        }
    }

    /// Memory of this shape, from the pool if it has any. Call it inside [`Device::guard`].
    fn allocate(&self, shape: Shape) -> Allocation {
        if let Some(spare) = lock(&self.pool).take(&shape) {
            return spare;
        }
        match shape {
            Shape::Image {
                size,
                channels,
                levels,
            } => {
                let image = DeviceImage::new(&self.device, size, channels, levels);
                Allocation::Image(Arc::new(image))
            }
            _ => {
                let usage = wgpu::BufferUsages::STORAGE;
                Allocation::Buffer(self.device.buffer(shape.bytes(), usage))
            }
        }
    }

    /// Gives an image to the pool, unless something else holds it or the host may.
    fn recycle_image(&self, mut image: Arc<DeviceImage>) {
        if Arc::get_mut(&mut image).is_some_and(|image| !image.is_exposed()) {
            lock(&self.pool).give(image.shape(), Allocation::Image(image));
        }
    }
}

impl Executor for Gpu {
    fn backend(&self) -> Backend {
        Backend::Gpu
    }

    fn prepare(&self, work: &Work, claim: &Claim) -> Result<MemoryNeed, RunError> {
        let plan = &work.plan;
        let by_steps = Layout::new(plan, &work.drains, Pace::Steps);
        self.cpu.planes.allow(claim, plan, &by_steps);
        needs::check_limits(plan, &self.device.raw.limits())?;
        lock(&self.pool).allow(claim, needs::pool_allowance(plan));
        self.pipelines.queue_all(plan);
        if work
            .drains
            .iter()
            .any(|drain| matches!(drain.sink, Sink::Rows(_)))
        {
            self.pipelines.queue(pack::shader());
        }
        let peak = if self.device.is_software {
            needs::main_memory_on_software(plan)
        } else {
            crate::memory::peak_picture_bytes(plan)
        };
        Ok(MemoryNeed { peak, resident: 0 })
    }

    fn can_run(&self, step: &Step) -> bool {
        !step.dispatches.is_empty()
    }

    fn run<'a>(&'a self, step: &'a Step, work: &'a mut Work) -> Task<'a, Vec<Texels>> {
        Box::pin(async move {
            let result = self.run_step(step, work).await;
            if result.is_err() {
                // The device may be short of memory.
                self.free_spare_memory();
            }
            result
        })
    }

    fn finish<'a>(&'a self, work: &'a mut Work) -> Task<'a, ()> {
        Box::pin(async move {
            for output in &work.plan.outputs {
                self.on_device(&mut work.images, output.resource).await?;
            }
            self.device.flush().await
        })
    }

    fn read<'a>(&'a self, texels: &'a Texels, level: u32) -> Task<'a, Arc<Image>> {
        match &texels.storage {
            Storage::Device(image) => Box::pin(self.download(image, level)),
            Storage::Memory(_) | Storage::Spilled(_) => self.cpu.read(texels, level),
        }
    }

    fn recycle(&self, texels: Texels) {
        if let Storage::Device(image) = texels.storage {
            self.recycle_image(image);
        }
    }

    fn free_spare_memory(&self) {
        lock(&self.pool).clear();
    }

    fn wait(&self) {
        if !self.pipelines.wait() {
            self.device.wait();
        }
    }

    fn missing_shaders(&self, plan: &TexturePlan) -> usize {
        self.pipelines.count_missing(plan)
    }

    fn adapter(&self) -> Option<&Adapter> {
        Some(&self.adapter)
    }

    fn is_lost(&self) -> bool {
        self.device.is_lost()
    }

    fn pack<'a>(
        &'a self,
        packing: &'a Packing,
        sources: &'a [Texels],
    ) -> Task<'a, Task<'static, PackedImage>> {
        Box::pin(self.start_read_back(packing, sources))
    }

    fn pack_rgba8<'a>(
        &'a self,
        packing: &'a Packing,
        sources: &'a [Texels],
        format: wgpu::TextureFormat,
    ) -> Task<'a, wgpu::Texture> {
        Box::pin(self.pack_into_texture(packing, sources, format))
    }

    fn upload_rgba8(
        &self,
        size: [u32; 2],
        bytes: &[u8],
        format: wgpu::TextureFormat,
    ) -> Result<wgpu::Texture, RunError> {
        transfer::upload_rgba8(&self.device, size, bytes, format)
    }
}

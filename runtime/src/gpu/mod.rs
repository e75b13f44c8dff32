//! The GPU back end: runs a plan's dispatches as they are, through wgpu.

mod device;
mod image;

pub(crate) use image::DeviceImage;

use crate::error::Bytes;
use crate::job::Images;
use crate::lru::Lru;
use crate::pool::Pool;
use crate::texels::Place;
use crate::{Backend, RunError, Stats, Texels, lock};
use device::Device;
use std::collections::{HashMap, HashSet, hash_map::Entry};
use std::sync::{Arc, Mutex};
use texgraph_compiler::{Binding, Contents, Dispatch, Key, Shape, Step, TexturePlan};

const PIPELINES_KEPT: u64 = 512;

pub(crate) type HostDevice = (wgpu::Device, wgpu::Queue);

pub(crate) struct Gpu {
    device: Device,
    info: wgpu::AdapterInfo,
    pipelines: Mutex<Lru<(wgpu::ComputePipeline, wgpu::BindGroupLayout)>>,
    pool: Mutex<Pool<Shape, Allocation>>,
    latest_submission: Mutex<Option<wgpu::SubmissionIndex>>,
}

enum Allocation {
    Image(Arc<DeviceImage>),
    Buffer(wgpu::Buffer),
}

/// What a binding refers to.
enum Bound {
    View(wgpu::TextureView),
    Buffer(wgpu::Buffer),
}

impl Gpu {
    pub(crate) fn open(backend: Backend, host: Option<HostDevice>) -> Result<Self, RunError> {
        let device = host.map_or_else(
            || Device::open(backend),
            |(raw, queue)| Ok(Device { raw, queue }),
        )?;
        Ok(Self {
            info: device.raw.adapter_info(),
            device,
            pipelines: Mutex::new(Lru::new(PIPELINES_KEPT)),
            pool: Mutex::default(),
            latest_submission: Mutex::default(),
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.info.name
    }

    /// All that is known of the adapter and driver that could change a result.
    pub(crate) fn description(&self) -> String {
        let wgpu::AdapterInfo {
            name,
            vendor,
            device,
            driver,
            driver_info,
            backend,
            ..
        } = &self.info;
        format!("{name}\n{vendor}\n{device}\n{driver}\n{driver_info}\n{backend}")
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.device.is_lost()
    }

    /// Checks a plan against the device's limits, and returns the main memory that it will take, which is only that of
    /// its pictures except on a software adapter.
    pub(crate) fn prepare(&self, plan: &TexturePlan) -> Result<u64, RunError> {
        let limits = self.device.raw.limits();
        let longest = limits.max_texture_dimension_2d;
        let largest = limits
            .max_storage_buffer_binding_size
            .min(limits.max_buffer_size);
        let mut allowance = HashMap::new();
        let mut bytes = 0_u64;
        for resource in &plan.resources {
            let stored = match resource.shape {
                Shape::Image {
                    size: [width, height],
                    ..
                } if width.max(height) > longest => {
                    return Err(RunError::Device(format!(
                        "an image of {width}x{height} is beyond the GPU's limit of {longest} texels a side"
                    )));
                }
                Shape::Image {
                    size,
                    channels,
                    levels,
                } => Shape::Image {
                    size,
                    channels: image::stored_channels(channels),
                    levels,
                },
                buffer if buffer.bytes() > largest => {
                    let (needed, largest) = (Bytes(buffer.bytes()), Bytes(largest));
                    return Err(RunError::Device(format!(
                        "a buffer of {needed} is beyond the GPU's limit of {largest}"
                    )));
                }
                buffer => buffer,
            };
            if !matches!(resource.contents, Contents::Picture(_)) {
                bytes = bytes.saturating_add(stored.bytes());
            }
            if resource.contents == Contents::Computed {
                *allowance.entry(resource.shape).or_default() += 1;
            }
        }
        // Each radius of blur has working images of its own shape, which would pile up unless another step shares them.
        let mut users = HashMap::<Shape, usize>::new();
        for step in &plan.steps {
            let used = step
                .releases
                .iter()
                .chain(step.writes.iter().map(|write| &write.resource));
            for shape in used
                .map(|&resource| plan.resources[resource].shape)
                .collect::<HashSet<_>>()
            {
                *users.entry(shape).or_default() += 1;
            }
        }
        allowance.retain(|shape, _| {
            matches!(shape, Shape::Image { size, .. } if *size == plan.size)
                || users.get(shape) > Some(&1)
        });
        lock(&self.pool).allow(allowance);
        let pictures = crate::memory::peak_picture_bytes(plan);
        // There a picture is held as planes and as a texture, which may have a fourth channel.
        let on_software = bytes.saturating_add(pictures.saturating_mul(7) / 3);
        Ok(if self.info.device_type == wgpu::DeviceType::Cpu {
            on_software
        } else {
            pictures
        })
    }

    /// Submits a step, and returns the images that it writes.
    pub(crate) fn run(
        &self,
        plan: &TexturePlan,
        step: &Step,
        images: &mut Images,
        stats: &mut Stats,
    ) -> Result<Vec<Texels>, RunError> {
        self.device
            .guard(|| {
                let mut used = HashMap::new();
                for &resource in &step.reads {
                    used.insert(
                        resource,
                        Allocation::Image(self.on_device(images, resource)?),
                    );
                }
                for dispatch in &step.dispatches {
                    self.dispatch(plan, dispatch, &mut used, stats)?;
                }
                let written = step
                    .writes
                    .iter()
                    .map(|write| match used.remove(&write.resource) {
                        Some(Allocation::Image(image)) => Ok(image.texels()),
                        _ => Err(RunError::malformed(format_args!(
                            "no dispatch writes resource {}",
                            write.resource
                        ))),
                    });
                let written = written.collect();
                for (resource, allocation) in used {
                    match allocation {
                        Allocation::Image(image) => self.recycle(image),
                        buffer => lock(&self.pool).give(plan.resources[resource].shape, buffer),
                    }
                }
                written
            })
            // What a failed step gave to the pool may be invalid.
            .inspect_err(|_| self.free_spare_resources())
    }

    /// Puts every output on the device, and waits until they are complete.
    pub(crate) fn finish(&self, plan: &TexturePlan, images: &mut Images) -> Result<(), RunError> {
        self.device.guard(|| {
            for output in &plan.outputs {
                self.on_device(images, output.resource)?;
            }
            self.device.wait(Some(self.device.queue.submit([])))
        })
    }

    pub(crate) fn recycle(&self, mut image: Arc<DeviceImage>) {
        if Arc::get_mut(&mut image).is_some_and(|image| !image.is_exposed()) {
            lock(&self.pool).give(image.shape(), Allocation::Image(image));
        }
    }

    pub(crate) fn free_spare_resources(&self) {
        lock(&self.pool).allow(HashMap::new());
    }

    /// A resource's image, which is uploaded if this is its first use.
    fn on_device(
        &self,
        images: &mut Images,
        resource: usize,
    ) -> Result<Arc<DeviceImage>, RunError> {
        let texels = images.get(resource)?;
        let levels = match &texels.place {
            Place::Device(image) => return Ok(image.clone()),
            Place::Memory(levels) => levels,
        };
        let image = Arc::new(DeviceImage::new(
            &self.device,
            texels.size,
            texels.channels,
            texels.levels,
        ));
        for (level, values) in (0..).zip(levels) {
            image.write(level, values)?;
        }
        images.0[resource] = Some(image.clone().texels());
        Ok(image)
    }

    fn allocate(&self, shape: Shape) -> Allocation {
        let spare = lock(&self.pool).take(&shape);
        spare.unwrap_or_else(|| match shape {
            Shape::Image {
                size,
                channels,
                levels,
            } => Allocation::Image(Arc::new(DeviceImage::new(
                &self.device,
                size,
                channels,
                levels,
            ))),
            _ => Allocation::Buffer(self.buffer(shape.bytes(), wgpu::BufferUsages::STORAGE)),
        })
    }

    fn buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("texgraph buffer"),
            size,
            usage,
            mapped_at_creation: false,
        };
        self.device.raw.create_buffer(&descriptor)
    }

    /// Submits one dispatch alone, which keeps clear of drivers' watchdogs and lets the host's frames in between.
    fn dispatch(
        &self,
        plan: &TexturePlan,
        dispatch: &Dispatch,
        used: &mut HashMap<usize, Allocation>,
        stats: &mut Stats,
    ) -> Result<(), RunError> {
        let Device { raw, queue } = &self.device;
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let uniforms = self.buffer(16 * dispatch.uniforms.len().max(1) as u64, usage);
        queue.write_buffer(&uniforms, 0, bytemuck::cast_slice(&dispatch.uniforms));
        let mut bindings = vec![(
            buffer_type(wgpu::BufferBindingType::Uniform),
            Bound::Buffer(uniforms),
        )];
        for &binding in &dispatch.bindings {
            bindings.push(self.bind(plan, binding, used)?);
        }
        let (types, bound): (Vec<_>, Vec<_>) = bindings.into_iter().unzip();
        let (pipeline, layout) = self.pipeline(&plan.shaders[dispatch.shader], &types, stats)?;
        let entries = (0..)
            .zip(&bound)
            .map(|(binding, bound)| wgpu::BindGroupEntry {
                binding,
                resource: match bound {
                    Bound::View(view) => wgpu::BindingResource::TextureView(view),
                    Bound::Buffer(buffer) => buffer.as_entire_binding(),
                },
            });
        let entries = &entries.collect::<Vec<_>>();
        let group = raw.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries,
        });
        let mut encoder = raw.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        let [x, y, z] = dispatch.workgroups;
        pass.dispatch_workgroups(x, y, z);
        drop(pass);
        // Staying one submission ahead keeps the GPU busy, while memory is freed and cancelling stays prompt.
        let submission = queue.submit([encoder.finish()]);
        let previous = lock(&self.latest_submission).replace(submission);
        previous.map_or(Ok(()), |previous| self.device.wait(Some(previous)))
    }

    fn bind(
        &self,
        plan: &TexturePlan,
        binding: Binding,
        used: &mut HashMap<usize, Allocation>,
    ) -> Result<(wgpu::BindingType, Bound), RunError> {
        let impossible = || RunError::malformed(format_args!("{binding:?} cannot be bound"));
        let allocation = match binding {
            Binding::Read(resource) | Binding::ReadLevel(resource, _) => {
                used.get(&resource).ok_or_else(impossible)?
            }
            Binding::Write(resource, _) | Binding::Buffer(resource) => match used.entry(resource) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(
                    self.allocate(plan.resources.get(resource).ok_or_else(impossible)?.shape),
                ),
            },
            _ => return Err(impossible()),
        };
        let view_dimension = wgpu::TextureViewDimension::D2;
        let sample_type = wgpu::TextureSampleType::Float { filterable: false };
        let sampled = wgpu::BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled: false,
        };
        Ok(match (binding, allocation) {
            (Binding::Read(_), Allocation::Image(image)) => {
                (sampled, Bound::View(image.view(None)))
            }
            (Binding::ReadLevel(_, level), Allocation::Image(image)) => {
                (sampled, Bound::View(image.view(Some(level))))
            }
            (Binding::Write(_, level), Allocation::Image(image)) => {
                let access = wgpu::StorageTextureAccess::WriteOnly;
                let storage = wgpu::BindingType::StorageTexture {
                    access,
                    format: image.format(),
                    view_dimension,
                };
                (storage, Bound::View(image.view(Some(level))))
            }
            (Binding::Buffer(_), Allocation::Buffer(buffer)) => (
                buffer_type(wgpu::BufferBindingType::Storage { read_only: false }),
                Bound::Buffer(buffer.clone()),
            ),
            _ => return Err(impossible()),
        })
    }

    fn pipeline(
        &self,
        wgsl: &str,
        types: &[wgpu::BindingType],
        stats: &mut Stats,
    ) -> Result<(wgpu::ComputePipeline, wgpu::BindGroupLayout), RunError> {
        let key = Key::of(&[wgsl.as_bytes(), format!("{types:?}").as_bytes()]);
        if let Some(known) = lock(&self.pipelines).get(key) {
            return Ok(known);
        }
        let (raw, label) = (&self.device.raw, Some("texgraph pass"));
        // It has a guard of its own so that a pipeline that failed is never kept.
        let built = self.device.guard(|| {
            let visibility = wgpu::ShaderStages::COMPUTE;
            let entries = (0..).zip(types);
            let entries = entries.map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility,
                ty,
                count: None,
            });
            let entries = &entries.collect::<Vec<_>>();
            let group =
                raw.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries });
            let layout = wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&group)],
                immediate_size: 0,
            };
            let source = wgpu::ShaderSource::Wgsl(wgsl.into());
            let pipeline = raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&raw.create_pipeline_layout(&layout)),
                module: &raw.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: Some("main"),
                compilation_options: Default::default(),
                cache: None,
            });
            Ok((pipeline, group))
        })?;
        stats.shaders_compiled += 1;
        lock(&self.pipelines).insert(key, built.clone(), 1);
        Ok(built)
    }
}

fn buffer_type(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

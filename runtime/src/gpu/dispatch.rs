//! Turns one of a plan's dispatches into wgpu commands.

use super::device::Device;
use super::{Allocation, Allocations, Gpu};
use crate::job::Work;
use crate::lru::Lru;
use crate::{RunError, Stats, lock};
use std::collections::hash_map::Entry;
use std::sync::Mutex;
use texgraph_compiler::{Binding, Dispatch, Key, TexturePlan};

impl Gpu {
    /// Records a dispatch, allocating what it is the first to write. Call it inside
    /// [`Device::guard`].
    pub(super) fn encode(
        &self,
        dispatch: &Dispatch,
        allocations: &mut Allocations,
        work: &mut Work,
    ) -> Result<wgpu::CommandBuffer, RunError> {
        let mut slots = vec![self.bind_uniforms(&dispatch.uniforms)];
        for &binding in &dispatch.bindings {
            let slot = self.bind(binding, &work.plan, allocations);
            let error = || RunError::malformed(format_args!("{binding:?} cannot be bound"));
            slots.push(slot.ok_or_else(error)?);
        }

        let wgsl = &work.plan.shaders[dispatch.shader];
        let types: Vec<_> = slots.iter().map(|slot| slot.binding_type).collect();
        let stats = &mut work.stats;
        let pipeline = self.pipelines.get(&self.device, wgsl, &types, stats)?;
        let group = bind_group(&self.device, &pipeline.layout, &slots);

        let mut encoder = self.device.raw.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline.raw);
        pass.set_bind_group(0, &group, &[]);
        let [x, y, z] = dispatch.workgroups;
        pass.dispatch_workgroups(x, y, z);
        drop(pass);
        Ok(encoder.finish())
    }

    fn bind_uniforms(&self, uniforms: &[[u32; 4]]) -> Slot {
        // A binding cannot be empty.
        let bytes = uniforms.len().max(1) * size_of::<[u32; 4]>();
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let buffer = self.device.buffer(bytes as u64, usage);
        let queue = &self.device.queue;
        queue.write_buffer(&buffer, 0, bytemuck::cast_slice(uniforms));
        Slot::buffer(buffer, wgpu::BufferBindingType::Uniform)
    }

    /// What a binding refers to, unless the plan is malformed.
    fn bind(
        &self,
        binding: Binding,
        plan: &TexturePlan,
        allocations: &mut Allocations,
    ) -> Option<Slot> {
        let allocation = match binding {
            Binding::Read(resource) | Binding::ReadLevel(resource, _) => {
                allocations.get(&resource)?
            }
            Binding::Write(resource, _) | Binding::Buffer(resource) => {
                let shape = plan.resources.get(resource)?.shape;
                match allocations.entry(resource) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => entry.insert(self.allocate(shape)),
                }
            }
            _ => return None,
        };
        match (binding, allocation) {
            (Binding::Read(_), Allocation::Image(image)) => Some(Slot::sampled(image.view())),
            (Binding::ReadLevel(_, level), Allocation::Image(image)) => {
                Some(Slot::sampled(image.view_of_level(level)))
            }
            (Binding::Write(_, level), Allocation::Image(image)) => {
                Some(Slot::written(image.view_of_level(level), image.format()))
            }
            (Binding::Buffer(_), Allocation::Buffer(buffer)) => {
                let storage = wgpu::BufferBindingType::Storage { read_only: false };
                Some(Slot::buffer(buffer.clone(), storage))
            }
            _ => None,
        }
    }
}

/// One entry of a bind group.
struct Slot {
    binding_type: wgpu::BindingType,
    bound: Bound,
}

enum Bound {
    View(wgpu::TextureView),
    Buffer(wgpu::Buffer),
}

impl Slot {
    fn sampled(view: wgpu::TextureView) -> Self {
        Self {
            binding_type: wgpu::BindingType::Texture {
                sample_type: wgpu::TextureSampleType::Float { filterable: false },
                view_dimension: wgpu::TextureViewDimension::D2,
                multisampled: false,
            },
            bound: Bound::View(view),
        }
    }

    fn written(view: wgpu::TextureView, format: wgpu::TextureFormat) -> Self {
        Self {
            binding_type: wgpu::BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format,
                view_dimension: wgpu::TextureViewDimension::D2,
            },
            bound: Bound::View(view),
        }
    }

    fn buffer(buffer: wgpu::Buffer, ty: wgpu::BufferBindingType) -> Self {
        Self {
            binding_type: wgpu::BindingType::Buffer {
                ty,
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            bound: Bound::Buffer(buffer),
        }
    }
}

fn bind_group(device: &Device, layout: &wgpu::BindGroupLayout, slots: &[Slot]) -> wgpu::BindGroup {
    let mut entries = Vec::new();
    for (binding, slot) in (0..).zip(slots) {
        let resource = match &slot.bound {
            Bound::View(view) => wgpu::BindingResource::TextureView(view),
            Bound::Buffer(buffer) => buffer.as_entire_binding(),
        };
        entries.push(wgpu::BindGroupEntry { binding, resource });
    }
    device.raw.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    })
}

/// The pipelines built lately, by their shader and the types of their bindings.
pub(super) struct Pipelines(Mutex<Lru<Pipeline>>);

#[derive(Clone)]
struct Pipeline {
    raw: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
}

impl Pipelines {
    const MOST_KEPT: u64 = 512;

    pub(super) fn new() -> Self {
        Self(Mutex::new(Lru::new(Self::MOST_KEPT)))
    }

    fn get(
        &self,
        device: &Device,
        wgsl: &str,
        types: &[wgpu::BindingType],
        stats: &mut Stats,
    ) -> Result<Pipeline, RunError> {
        let key = Key::of(&[wgsl.as_bytes(), format!("{types:?}").as_bytes()]);
        if let Some(pipeline) = lock(&self.0).get(key) {
            return Ok(pipeline);
        }
        // It has a guard of its own so that a pipeline that failed is never kept.
        let pipeline = device.guard(|| Ok(Pipeline::build(&device.raw, wgsl, types)))?;
        stats.shaders_compiled += 1;
        lock(&self.0).insert(key, pipeline.clone(), 1);
        Ok(pipeline)
    }
}

impl Pipeline {
    fn build(device: &wgpu::Device, wgsl: &str, types: &[wgpu::BindingType]) -> Self {
        let label = Some("texgraph pass");
        let mut entries = Vec::new();
        for (binding, &ty) in (0..).zip(types) {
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
            source: wgpu::ShaderSource::Wgsl(wgsl.into()),
        });
        let raw = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &module,
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: None,
        });
        Self { raw, layout }
    }
}

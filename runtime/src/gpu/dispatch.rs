//! Turns one of a plan's dispatches into wgpu commands.

use super::device::Device;
use super::pipelines::Pipeline;
use super::{Allocation, Allocations, Gpu};
use crate::RunError;
use std::collections::hash_map::Entry;
use texgraph_compiler::{Binding, Dispatch, TexturePlan};

/// One entry of a bind group.
pub(super) enum Bound {
    View(wgpu::TextureView),
    Buffer(wgpu::Buffer),
}

impl Gpu {
    /// Records a dispatch, allocating what it is the first to write. Call it inside
    /// [`Device::guard`].
    pub(super) fn encode(
        &self,
        dispatch: &Dispatch,
        pipeline: &Pipeline,
        allocations: &mut Allocations,
        plan: &TexturePlan,
    ) -> Result<wgpu::CommandBuffer, RunError> {
        let device = &self.device;
        let mut entries = vec![device.bind_uniforms(&dispatch.uniforms)];
        for &binding in &dispatch.bindings {
            let bound = self.bind(binding, plan, allocations);
            let error = || RunError::malformed(format_args!("{binding:?} cannot be bound"));
            entries.push(bound.ok_or_else(error)?);
        }
        let encoder = device.record(pipeline, &entries, dispatch.workgroups);
        Ok(encoder.finish())
    }

    /// What a binding refers to, unless the plan is malformed.
    fn bind(
        &self,
        binding: Binding,
        plan: &TexturePlan,
        allocations: &mut Allocations,
    ) -> Option<Bound> {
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
            (Binding::Read(_), Allocation::Image(image)) => Some(Bound::View(image.view())),
            (Binding::ReadLevel(_, level) | Binding::Write(_, level), Allocation::Image(image)) => {
                Some(Bound::View(image.view_of_level(level)))
            }
            (Binding::Buffer(_), Allocation::Buffer(buffer)) => Some(Bound::Buffer(buffer.clone())),
            _ => None,
        }
    }
}

/// Call these inside [`Device::guard`].
impl Device {
    pub(super) fn bind_uniforms(&self, uniforms: &[[u32; 4]]) -> Bound {
        // A binding cannot be empty.
        let bytes = uniforms.len().max(1) * size_of::<[u32; 4]>();
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let buffer = self.buffer(bytes as u64, usage);
        self.queue
            .write_buffer(&buffer, 0, bytemuck::cast_slice(uniforms));
        Bound::Buffer(buffer)
    }

    /// An encoder that holds one run of a pipeline.
    pub(super) fn record(
        &self,
        pipeline: &Pipeline,
        bindings: &[Bound],
        [x, y, z]: [u32; 3],
    ) -> wgpu::CommandEncoder {
        let mut entries = Vec::new();
        for (binding, bound) in (0..).zip(bindings) {
            let resource = match bound {
                Bound::View(view) => wgpu::BindingResource::TextureView(view),
                Bound::Buffer(buffer) => buffer.as_entire_binding(),
            };
            entries.push(wgpu::BindGroupEntry { binding, resource });
        }
        let group = self.raw.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.layout,
            entries: &entries,
        });

        let mut encoder = self.raw.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline.raw);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(x, y, z);
        drop(pass);
        encoder
    }
}

//! Quantises and packs a map on the device, so that only its bytes leave it, or nothing does.
//!
//! The shader fills a buffer with a strip of rows, which is then copied to a texture or to a buffer
//! that can be mapped.

use super::Gpu;
use super::device::{Device, Mapping};
use super::dispatch::Bound;
use super::image::{DeviceImage, create_texture, extent};
use super::pipelines::{Pipeline, SAMPLED, STORAGE, Source, buffer_type};
use super::transfer::layout;
use crate::executor::Task;
use crate::{RunError, Stats, Texels};
use std::ops::Range;
use texgraph_images::{LaneCodes, PackedImage, Packing};
use wgpu::BufferUsages as Usages;

/// Any buffer limit allows a strip of this size.
const STRIP_BYTES: usize = 16 << 20;
/// Any device allows so many workgroups along an axis.
const MOST_STRIP_ROWS: usize = u16::MAX as usize;
/// What one workgroup writes. Rows are padded to it, as a copy to a texture also requires.
const WORKGROUP_BYTES: usize = 256;
const FINDINGS_BYTES: u64 = 8;

pub(super) fn shader() -> Source {
    let steps = buffer_type(wgpu::BufferBindingType::Storage { read_only: true });
    let bindings = [steps, STORAGE, STORAGE, SAMPLED];
    Source::new(include_str!("pack.wgsl"), bindings)
}

impl Gpu {
    /// Submits the packing of a map and its copy to main memory. The task that it gives is pending
    /// until the bytes are there, and does not need the sources.
    pub(super) async fn start_read_back(
        &self,
        packing: &Packing,
        sources: &[Texels],
    ) -> Result<Task<'static, PackedImage>, RunError> {
        let device = self.device.clone();
        let packer = self.packer(packing, sources).await?;
        let mut strips = Vec::new();
        for rows in packer.strips() {
            device.ready_to_submit().await?;
            let bytes = (rows.len() * packer.padded_row_bytes) as u64;
            let copy = || device.copy_and_map(packer.record(&device, &rows), &packer.strip, bytes);
            strips.push(device.guard(|| Ok(copy()))?);
        }
        device.ready_to_submit().await?;
        let findings = device.guard(|| {
            let encoder = device.raw.create_command_encoder(&Default::default());
            Ok(device.copy_and_map(encoder, &packer.findings, FINDINGS_BYTES))
        })?;

        let read_back = ReadBack {
            strips,
            findings,
            row_bytes: packer.row_bytes,
            padded_row_bytes: packer.padded_row_bytes,
            height: packer.size[1] as usize,
        };
        Ok(Box::pin(async move { read_back.finish(&device).await }))
    }

    /// Packs a map of four bytes a texel into a filterable texture.
    pub(super) async fn pack_into_texture(
        &self,
        packing: &Packing,
        sources: &[Texels],
        format: wgpu::TextureFormat,
    ) -> Result<wgpu::Texture, RunError> {
        let device = &self.device;
        let packer = self.packer(packing, sources).await?;
        device.guard(|| {
            let no_usage = wgpu::TextureUsages::empty();
            let texture = create_texture(device, packer.size, 1, format, no_usage);
            let mut commands = Vec::new();
            for rows in packer.strips() {
                let mut encoder = packer.record(device, &rows);
                let strip = wgpu::TexelCopyBufferInfo {
                    buffer: &packer.strip,
                    layout: layout(packer.padded_row_bytes),
                };
                let mut target = texture.as_image_copy();
                target.origin.y = rows.start as u32;
                let size = extent([packer.size[0], rows.len() as u32]);
                encoder.copy_buffer_to_texture(strip, target, size);
                commands.push(encoder.finish());
            }
            device.submit(commands);
            Ok(texture)
        })
    }

    async fn packer(&self, packing: &Packing, sources: &[Texels]) -> Result<Packer, RunError> {
        let [source] = sources else {
            return Err(RunError::malformed("a map is packed from one image"));
        };
        let source = self.uploaded(source).await?;
        // It is no shader of the plan's, so no job counts it.
        let pipeline = self.pipelines.get(shader(), &mut Stats::default()).await?;
        let device = &self.device;
        device.guard(|| Ok(Packer::new(device, pipeline, packing, &source)))
    }
}

/// All that the shader needs for one map.
struct Packer {
    pipeline: Pipeline,
    size: [u32; 2],
    lane_count: u32,
    code_bytes: u32,
    /// Each as the shader's `Lane`.
    lanes: [[u32; 4]; 4],
    source: wgpu::TextureView,
    row_bytes: usize,
    padded_row_bytes: usize,
    strip_rows: usize,
    steps: wgpu::Buffer,
    findings: wgpu::Buffer,
    strip: wgpu::Buffer,
}

/// Call these inside [`Device::guard`].
impl Packer {
    fn new(device: &Device, pipeline: Pipeline, packing: &Packing, source: &DeviceImage) -> Self {
        let size = source.size();

        // A binding cannot be empty.
        let mut all_steps = vec![0];
        let mut lanes = [[0; 4]; 4];
        for (lane, codes) in lanes.iter_mut().zip(&packing.lanes) {
            match codes {
                &LaneCodes::Constant(code) => *lane = [0, 0, 0, code.into()],
                LaneCodes::Counted { channel, steps } => {
                    *lane = [1, *channel as u32, all_steps.len() as u32, 0];
                    all_steps.extend_from_slice(steps);
                }
            }
        }
        let step_bytes: &[u8] = bytemuck::cast_slice(&all_steps);
        let steps = device.buffer(step_bytes.len() as u64, Usages::STORAGE | Usages::COPY_DST);
        device.queue.write_buffer(&steps, 0, step_bytes);

        let [width, height] = size.map(|side| side as usize);
        let row_bytes = width * packing.lanes.len() * packing.code_bytes;
        let padded_row_bytes = row_bytes.max(1).next_multiple_of(WORKGROUP_BYTES);
        let strip_rows = (STRIP_BYTES / padded_row_bytes).clamp(1, height.min(MOST_STRIP_ROWS));
        let written = Usages::STORAGE | Usages::COPY_SRC;
        Self {
            pipeline,
            size,
            lane_count: packing.lanes.len() as u32,
            code_bytes: packing.code_bytes as u32,
            lanes,
            source: source.view(),
            row_bytes,
            padded_row_bytes,
            strip_rows,
            steps,
            findings: device.buffer(FINDINGS_BYTES, written),
            strip: device.buffer((strip_rows * padded_row_bytes) as u64, written),
        }
    }

    /// The rows of each strip.
    fn strips(&self) -> Vec<Range<usize>> {
        let height = self.size[1] as usize;
        let tops = (0..height).step_by(self.strip_rows);
        tops.map(|top| top..height.min(top + self.strip_rows))
            .collect()
    }

    /// An encoder that fills the strip's buffer with these rows.
    fn record(&self, device: &Device, rows: &Range<usize>) -> wgpu::CommandEncoder {
        let words_per_row = (self.padded_row_bytes / size_of::<u32>()) as u32;
        let mut uniforms = vec![
            [
                self.size[0],
                rows.start as u32,
                words_per_row,
                self.lane_count,
            ],
            [self.code_bytes, 0, 0, 0],
        ];
        uniforms.extend(self.lanes);

        let mut bindings = vec![device.bind_uniforms(&uniforms)];
        for buffer in [&self.steps, &self.findings, &self.strip] {
            bindings.push(Bound::Buffer(buffer.clone()));
        }
        bindings.push(Bound::View(self.source.clone()));
        let across = (self.padded_row_bytes / WORKGROUP_BYTES) as u32;
        device.record(&self.pipeline, &bindings, [across, rows.len() as u32, 1])
    }
}

impl Device {
    /// Submits some commands and then a copy of a buffer's start, to be read in main memory. Call
    /// it inside [`Device::guard`].
    fn copy_and_map(
        &self,
        mut encoder: wgpu::CommandEncoder,
        source: &wgpu::Buffer,
        bytes: u64,
    ) -> Mapping {
        let target = self.buffer(bytes, Usages::COPY_DST | Usages::MAP_READ);
        encoder.copy_buffer_to_buffer(source, 0, &target, 0, bytes);
        self.submit([encoder.finish()]);
        Mapping::start(target)
    }
}

/// A packed map on its way to main memory.
struct ReadBack {
    strips: Vec<Mapping>,
    findings: Mapping,
    row_bytes: usize,
    padded_row_bytes: usize,
    height: usize,
}

impl ReadBack {
    async fn finish(self, device: &Device) -> Result<PackedImage, RunError> {
        let length = self.height * self.row_bytes;
        let mut bytes = Vec::new();
        let reserved = bytes.try_reserve_exact(length);
        reserved.map_err(|_| RunError::memory_refused(length as u64))?;
        for strip in self.strips {
            let append = |strip: &[u8]| {
                for row in strip.chunks_exact(self.padded_row_bytes) {
                    bytes.extend_from_slice(&row[..self.row_bytes]);
                }
            };
            device.read(&strip, append).await?;
        }

        let findings = device.read(&self.findings, bytemuck::pod_read_unaligned::<[u32; 2]>);
        let [not_finite, least_below_one] = findings.await?;
        Ok(PackedImage {
            bytes,
            not_finite: not_finite != 0,
            least_alpha: f32::from_bits(1f32.to_bits() - least_below_one),
        })
    }
}

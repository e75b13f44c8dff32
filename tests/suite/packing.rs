//! What a GPU quantises and packs has the very bytes that the CPU makes of the same floats.

use crate::command::Sandbox;
use std::sync::Arc;
use texgraph::{
    Backend, Compiled, Config, Export, Format, Image, Options, Picture, Preset, Session, Target,
    wgpu,
};
use texgraph_tests::{Random, backends, parse, session};

/// Every output is a copy of some of the picture's channels, so both back ends have equal floats.
/// Between them, the presets invert green and roughness and pack several outputs together.
const COPIES: &str = r#"Graph(
    inputs: {"In": Vec4()},
    nodes: {"n": (type: "k", wires: {"in": "$In"})},
    outputs: {
        "base_color": "n.color", "data": "n.all", "roughness": "n.x", "metallic": "n.y",
        "occlusion": "n.z", "normal": "n.xyz", "flow": "n.xy",
    },
    kernels: {"k": Kernel(
        inputs: {"in": Vec4},
        outputs: {
            "color": Color, "all": Vec4, "x": Float, "y": Float, "z": Float, "xyz": Vec3, "xy": Vec2,
        },
        body: "color = in; all = in; x = in.x; y = in.y; z = in.z; xyz = in.xyz; xy = in.xy;",
    )},
)"#;

/// The floats around each place where a code changes, as data, inverted or as sRGB, and those that
/// are out of range.
fn hard_values(largest: u32) -> Vec<f32> {
    let mut values = vec![0.0, -0.0, 1.0, 1e-40, -1e-40, -3.0, 7.0, f32::MAX];
    values.extend([f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    for code in 1..=largest {
        let edge = (f64::from(code) - 0.5) / f64::from(largest);
        for edge in [edge, texgraph_maths::srgb::to_linear(edge)] {
            let edge = edge as f32;
            values.extend([edge.next_down(), edge, edge.next_up()]);
        }
    }
    values
}

/// The graph over a picture that has all these values in each colour, in an order of its own.
fn compile(width: u32, values: &[f32], alphas: &[f32]) -> Compiled {
    let size = [width, values.len().div_ceil(width as usize) as u32];
    let mut random = Random(1);
    let mut plane = |values: &[f32]| {
        let values = values.iter().cycle().skip(random.below(values.len()));
        values.take((size[0] * size[1]) as usize).copied().collect()
    };
    let planes = [values, values, values, alphas].map(&mut plane);
    let image = Image::from_planes(size, planes.into()).unwrap();
    let options = Options::default().size(size);
    let options = options.picture("In", Picture::linear(Arc::new(image)));
    let compiled = Session::default().compile(parse(COPIES), &options);
    assert!(!compiled.has_errors(), "{}", compiled.diagnostics()[0]);
    compiled
}

fn assert_same_files(compiled: &Compiled, format: Format, preset: Option<Preset>) {
    let bake = |backend| {
        let sandbox = Sandbox::new();
        let mut export = Export::new(sandbox.path(""), "g").format(format);
        if let Some(preset) = preset {
            export = export.preset(preset);
        }
        let baked = session(backend).bake(compiled, &export).unwrap();
        let names = sandbox.list("").into_iter();
        let names = names.filter(|name| name.ends_with(".png"));
        let files: Vec<_> = names.map(|name| (sandbox.read(&name), name)).collect();
        (files, baked.warnings)
    };
    let (expected, expected_warnings) = bake(Backend::Cpu);
    let (found, warnings) = bake(Backend::Gpu);
    assert_eq!(warnings, expected_warnings);
    assert!(!found.is_empty() && found.len() == expected.len());
    for (found, expected) in found.iter().zip(&expected) {
        assert!(
            found == expected,
            "{} as {format:?} for {preset:?}",
            found.1
        );
    }
}

#[test]
fn every_code_is_the_cpus() {
    if !backends().contains(&Backend::Gpu) {
        return;
    }
    for (format, largest, width) in [(Format::Png, 255, 37), (Format::Png16, 65535, 641)] {
        let values = hard_values(largest);
        let compiled = compile(width, &values, &values);
        for preset in [None, Some(Preset::Unreal), Some(Preset::Unity)] {
            assert_same_files(&compiled, format, preset);
        }
    }
}

#[test]
fn alpha_is_left_out_just_where_the_cpu_leaves_it_out() {
    if !backends().contains(&Backend::Gpu) {
        return;
    }
    for (format, largest) in [(Format::Png, 255.0), (Format::Png16, 65535.0)] {
        let edge: f32 = 1.0 - 0.5 / largest;
        for alpha in [edge.next_down(), edge, edge.next_up()] {
            let compiled = compile(3, &[0.1, 0.5, 0.7, 0.2, 0.9], &[1.0, alpha, 2.0]);
            assert_same_files(&compiled, format, None);
        }
    }
}

/// Its 16 bits of one channel are more than a strip of 16 MiB.
#[test]
fn a_large_map_comes_back_in_strips() {
    if !backends().contains(&Backend::Gpu) {
        return;
    }
    let graph = parse(
        r#"Graph(size: (2049, 4100), nodes: {"n": (type: "k")}, outputs: {"out": "n"},
        kernels: {"k": Kernel(outputs: {"out": Float},
            body: "out = f32((u32(texel.x) + 7u * u32(texel.y)) & 65535u) * (1.0 / 65536.0);")})"#,
    );
    let compiled = Session::default().compile(graph, &Options::default());
    assert_same_files(&compiled, Format::Png16, None);
}

#[test]
fn a_texture_holds_the_bytes_of_rgba8() {
    if !backends().contains(&Backend::Gpu) {
        return;
    }
    let request = wgpu::Instance::default().request_adapter(&Default::default());
    let adapter = pollster::block_on(request).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let session = Session::new(Config::default().device(device.clone(), queue.clone()));

    let values = hard_values(255);
    let compiled = compile(37, &values, &values);
    let mut targets = texgraph_tests::targets(&compiled);
    targets.push(Target::map(Preset::Unreal, "normal"));
    targets.push(Target::map(Preset::Unity, "mask"));
    let rendered = session.render(&compiled, &targets).unwrap();
    for (position, target) in targets.iter().enumerate() {
        let found = read_texture(&device, &queue, &rendered.texture(position).unwrap());
        assert!(found == rendered.rgba8(position).unwrap(), "{target:?}");
    }
}

/// The bytes of an RGBA8 texture that is at most 64 texels wide.
fn read_texture(device: &wgpu::Device, queue: &wgpu::Queue, texture: &wgpu::Texture) -> Vec<u8> {
    const ROW_BYTES: u32 = 256;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: (ROW_BYTES * texture.height()).into(),
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let target = wgpu::TexelCopyBufferInfo {
        buffer: &buffer,
        layout: wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(ROW_BYTES),
            ..Default::default()
        },
    };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(texture.as_image_copy(), target, texture.size());
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();

    let mapped = buffer.get_mapped_range(..).unwrap();
    let rows = mapped.chunks(ROW_BYTES as usize);
    let texels = rows.flat_map(|row| &row[..4 * texture.width() as usize]);
    texels.copied().collect()
}

//! Runs a graph's plan on a device that the host made, and gets a texture that the host's shaders can sample.

use texgraph::{Backend, Config, Graph, Options, Session, Target, wgpu};

const GRAPH: &str = r#"Graph(
    size: (256, 256),
    nodes: {"bricks": (type: "pattern/bricks"), "normal": (type: "surface/normal", wires: {"in": "bricks"})},
    outputs: {"normal": "normal"},
)"#;

fn normal_map(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
) -> Result<wgpu::Texture, texgraph::Diagnostic> {
    let mut session = Session::new(
        Config::default()
            .backend(Backend::Gpu)
            .device(device.clone(), queue.clone()),
    );
    let compiled = session.compile(Graph::parse(GRAPH)?, &Options::default());
    session
        .render(&compiled, &[Target::output("normal")])?
        .texture(0)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    // WebGPU's default limits are enough.
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let texture = normal_map(&device, &queue)?;
    assert_eq!(
        (texture.width(), texture.format()),
        (256, wgpu::TextureFormat::Rgba8Unorm)
    );
    let _view = texture.create_view(&Default::default());
    Ok(())
}

#[test]
fn it_runs() {
    match main() {
        Err(error)
            if error.is::<wgpu::RequestAdapterError>()
                && std::env::var_os("TEXGRAPH_REQUIRE_GPU").is_none() =>
        {
            eprintln!("skipped: there is no adapter");
        }
        result => result.unwrap(),
    }
}

//! What the end-to-end tests and the benchmarks share.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use texgraph::{Backend, Compiled, Config, Graph, Image, Options, Session, Target};

/// A path in the repository, or in the copy of it that `TEXGRAPH_REPOSITORY` names.
pub fn repository(path: &str) -> PathBuf {
    match std::env::var_os("TEXGRAPH_REPOSITORY") {
        Some(copy) => Path::new(&copy).join(path),
        None => Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path),
    }
}

/// The back ends that a test should cover. With no adapter that is the CPU alone, unless `TEXGRAPH_REQUIRE_GPU` is set.
pub fn backends() -> Vec<Backend> {
    static HAS_GPU: OnceLock<bool> = OnceLock::new();
    if *HAS_GPU.get_or_init(|| session(Backend::Gpu).adapter_name().is_some()) {
        return vec![Backend::Cpu, Backend::Gpu];
    }
    assert!(
        std::env::var_os("TEXGRAPH_REQUIRE_GPU").is_none(),
        "TEXGRAPH_REQUIRE_GPU is set, but there is no adapter"
    );
    // Written straight to the stream, since the test harness hides what a passing test prints.
    _ = std::io::Write::write_all(
        &mut std::io::stderr(),
        b"the GPU half of a test was skipped: there is no adapter\n",
    );
    vec![Backend::Cpu]
}

/// A session that keeps no results, so that every render computes.
pub fn session(backend: Backend) -> Session {
    Session::new(Config::default().backend(backend).memory_cache(0))
}

/// Parses a graph that must parse.
pub fn parse(text: &str) -> Graph {
    Graph::parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Every output of a graph that must have no errors.
pub fn bake(
    session: &mut Session,
    graph: impl Into<Arc<Graph>>,
    options: &Options,
) -> Vec<Arc<Image>> {
    let compiled = session.compile(graph, options);
    images(session, &compiled)
}

/// Every output of a compiled graph that must have no errors.
pub fn images(session: &Session, compiled: &Compiled) -> Vec<Arc<Image>> {
    assert!(
        !compiled.has_errors(),
        "{}\n{}",
        compiled.diagnostics()[0],
        compiled.graph().to_ron()
    );
    let rendered = session.render(compiled, &targets(compiled)).unwrap();
    (0..compiled.outputs().len())
        .map(|target| rendered.image(target).unwrap())
        .collect()
}

/// A target for each output that was asked for.
pub fn targets(compiled: &Compiled) -> Vec<Target> {
    compiled
        .outputs()
        .iter()
        .map(|name| Target::output(name.as_str()))
        .collect()
}

/// The largest difference between two images of one shape. A NaN on either side makes it infinite.
pub fn gap(a: &Image, b: &Image) -> f32 {
    assert_eq!((a.size(), a.channels()), (b.size(), b.channels()));
    let gaps = a
        .planes()
        .flatten()
        .zip(b.planes().flatten())
        .map(|(a, b)| (a - b).abs());
    gaps.fold(0.0, |most, gap| {
        if gap.is_nan() {
            f32::INFINITY
        } else {
            most.max(gap)
        }
    })
}

/// Writes a graph that lays the first release's examples over each other in turn, each with a seed
/// and a mask of its own, and gives its path. It has five maps.
pub fn write_layers(folder: &Path, count: usize) -> PathBuf {
    const MAPS: [&str; 5] = ["base_color", "normal", "roughness", "height", "occlusion"];
    const EXAMPLES: [&str; 8] = [
        "brick_wall",
        "cobblestones",
        "cracked_mud",
        "marble_tiles",
        "rusted_painted_metal",
        "sci_fi_panels",
        "wood_planks",
        "woven_fabric",
    ];
    for example in EXAMPLES {
        let file = format!("{example}.ron");
        std::fs::copy(repository("examples").join(&file), folder.join(file)).unwrap();
    }

    let mut nodes = String::new();
    let mut below = "layer0".to_owned();
    for (n, example) in EXAMPLES.iter().cycle().take(count).enumerate() {
        nodes += &format!(r#""layer{n}": (type: "./{example}.ron", values: {{"seed": {n}}}),"#);
        if n == 0 {
            continue;
        }
        let wires =
            MAPS.map(|map| format!(r#""{map}": "{below}.{map}", "top_{map}": "layer{n}.{map}","#));
        nodes += &format!(
            r#""mask{n}": (type: "noise/perlin", values: {{"seed": {n}}}),
            "blend{n}": (type: "surface/material_blend", wires: {{{} "mask": "mask{n}"}}, values: {{"by_height": 1}}),
            "#,
            wires.concat()
        );
        below = format!("blend{n}");
    }
    let outputs = MAPS
        .map(|map| format!(r#""{map}": "{below}.{map}","#))
        .concat();
    let path = folder.join(format!("layers{count}.ron"));
    let text = format!("Graph(size: (1024, 1024), nodes: {{{nodes}}}, outputs: {{{outputs}}})");
    std::fs::write(&path, text).unwrap();
    path
}

/// A small seeded generator, for tests that build their own random inputs.
pub struct Random(pub u64);

impl Random {
    /// A number below `count`.
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        ((self.0 ^ (self.0 >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as usize % count
    }

    /// A number from 0 up to 1.
    pub fn unit(&mut self) -> f32 {
        self.below(1 << 24) as f32 / (1 << 24) as f32
    }

    /// One of some items.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

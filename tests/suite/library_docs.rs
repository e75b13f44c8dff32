//! Keeps `docs/nodes.md` and its thumbnails in step with the library. Set `TEXGRAPH_BLESS` to rewrite them.

use crate::library_subject::{Subject, types};
use std::fmt::Write;
use std::fs;
use texgraph::preview::encode_srgb_png;
use texgraph::{Backend, Image, Kind, NodeType, Options, Port, Session, Target, Unit};
use texgraph_tests::{gap, images, parse, repository, session};

const SIDE: u32 = 80;

const INTRODUCTION: &str = "# Nodes

<!-- Generated from library/nodes by `TEXGRAPH_BLESS=1 cargo test -p texgraph-tests library_docs`. -->

These types come with texgraph. `texgraph nodes TYPE` prints the same facts, and each name links to its file.
`texgraph nodes --search WORD` finds one by what it does, or by what other tools call it. A
*compound* is an ordinary graph of other nodes. To add a type of your own, see [Writing a kernel](kernels.md).

- Every node also has a `seed`, and all but `expr` and `value` have a [`repeat`](graphs.md#repeat) and [`edges`](graphs.md#edges).
- The first output is the one that a wire gets when it names no port.
- A *length* is a fraction of the image's width, on both axes. Angles are degrees, clockwise.
- A number or a colour can be wired to an image, unless it is marked *constant*. `Any` takes grey, vectors or colour.
- Filters wrap unless their `edges` say otherwise. Generators tile, but for the linear and angular gradients.
- A thumbnail shows the first output, for a test picture where the node needs one.
";

#[test]
fn the_reference_is_up_to_date() {
    let is_blessing = std::env::var_os("TEXGRAPH_BLESS").is_some();
    let mut session = session(Backend::Cpu);
    let mut subjects = types(&session);
    subjects.sort_by_key(|subject| subject.name.contains('/'));
    let folder = repository("docs/images/nodes");
    let mut stale = Vec::new();
    let mut unused: Vec<_> = fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    for subject in subjects.iter().filter(|subject| !subject.needs_file()) {
        let path = folder.join(file_name(subject));
        let thumbnail = thumbnail(&mut session, subject);
        unused.retain(|other| *other != path);
        // Texels are compared, so that a change to the encoder makes nothing stale.
        let reader = parse(r#"Graph(inputs: {"in": Color()}, outputs: {"out": "$in"})"#);
        let kept = session.compile(
            reader,
            &Options::default().size([SIDE; 2]).picture_file("in", &path),
        );
        if kept.has_errors() || gap(&images(&session, &kept)[0], &thumbnail) > 0.01 {
            stale.push((path, encode(&thumbnail)));
        }
    }
    let path = repository("docs/nodes.md");
    let page = page(&mut session, &subjects);
    if fs::read_to_string(&path)
        .unwrap_or_default()
        .replace("\r\n", "\n")
        != page
    {
        stale.push((path, page.into_bytes()));
    }
    if is_blessing {
        fs::create_dir_all(&folder).unwrap();
        for (path, bytes) in stale.drain(..) {
            fs::write(path, bytes).unwrap();
        }
        for path in unused.drain(..) {
            fs::remove_file(path).unwrap();
        }
    }
    unused.extend(stale.into_iter().map(|(path, _)| path));
    assert!(
        unused.is_empty(),
        "these are stale; run this test with TEXGRAPH_BLESS=1: {unused:#?}"
    );
    let bytes: u64 = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().metadata().unwrap().len())
        .sum();
    assert!(bytes < 900_000, "the thumbnails take {bytes} bytes");
}

/// Grey takes a third of the room as one channel.
fn encode(thumbnail: &Image) -> Vec<u8> {
    let planes: Vec<_> = thumbnail.planes().collect();
    let channels = if planes[0] == planes[1] && planes[0] == planes[2] {
        1
    } else {
        3
    };
    encode_srgb_png(
        &Image::from_planes(
            [SIDE; 2],
            planes[..channels]
                .iter()
                .map(|plane| plane.to_vec())
                .collect(),
        )
        .unwrap(),
    )
}

fn file_name(subject: &Subject) -> String {
    format!("{}.png", subject.name.replace('/', "-"))
}

/// An opaque linear colour, which shows data as its own file would.
fn thumbnail(session: &mut Session, subject: &Subject) -> Image {
    let mut shown = subject.fed(Some(if subject.name.starts_with("space/") {
        Kind::Color
    } else {
        Kind::Float
    }));
    let example = session.example_of(&Default::default(), &subject.name);
    for (port, value) in &example.unwrap().nodes["example"].values {
        shown = shown.with(port, value);
    }
    let image = shown.render(session, [3 * SIDE; 2], Options::default())[0]
        .1
        .resized([SIDE; 2]);
    let planes: Vec<_> = image.planes().collect();
    let decode = |value: f32| {
        if value <= 0.04045 {
            value / 12.92
        } else {
            ((value + 0.055) / 1.055).powf(2.4)
        }
    };
    let linear = |value: &f32| {
        if planes.len() == 4 {
            *value
        } else {
            decode(*value)
        }
        .clamp(0.0, 1.0)
    };
    let channel = |channel: usize| match planes.get(if planes.len() == 1 { 0 } else { channel }) {
        Some(plane) if channel < 3 => plane.iter().map(linear).collect(),
        _ => vec![f32::from(channel == 3); planes[0].len()],
    };
    Image::from_planes([SIDE; 2], (0..4).map(channel).collect()).unwrap()
}

fn page(session: &mut Session, subjects: &[Subject]) -> String {
    let category = |subject: &Subject| {
        subject
            .name
            .split_once('/')
            .map_or("basic", |(category, _)| category)
            .to_owned()
    };
    let mut index = String::from("\n| Category | Types |\n|---|---|\n");
    let mut sections = String::new();
    for group in subjects.chunk_by(|a, b| category(a) == category(b)) {
        let link = |subject: &Subject| {
            format!(
                "[{}](#{})",
                subject.name.rsplit('/').next().unwrap(),
                subject.name.replace('/', "")
            )
        };
        let links: Vec<_> = group.iter().map(link).collect();
        _ = writeln!(index, "| {} | {} |", category(&group[0]), links.join(", "));
        _ = writeln!(sections, "\n## {}", category(&group[0]));
        for subject in group.iter() {
            sections += &section(session, subject);
        }
    }
    format!("{INTRODUCTION}{index}{sections}")
}

fn section(session: &mut Session, subject: &Subject) -> String {
    let file = format!("library/nodes/{}.ron", subject.name);
    let source = if repository(&file).exists() {
        &file
    } else {
        "native/src/nodes"
    };
    let mut text = format!("\n### [{}](../{source})\n\n", subject.name);
    if !subject.needs_file() {
        _ = writeln!(
            text,
            "![{}](images/nodes/{})\n",
            subject.name,
            file_name(subject)
        );
    }
    let compound = if matches!(subject.node_type, NodeType::Graph(_)) {
        " *Compound.*"
    } else {
        ""
    };
    let aliases = subject.node_type.aliases().iter();
    let aliases: Vec<&str> = aliases.map(|alias| alias.as_str()).collect();
    let aliases = match aliases.join(", ") {
        none if none.is_empty() => none,
        list => format!("\n\nAlso called: {list}."),
    };
    _ = writeln!(
        text,
        "{}{compound}{aliases}\n\n| Port | Kind | Default | Meaning |\n|---|---|---|---|",
        subject.node_type.doc()
    );
    for port in subject.node_type.inputs() {
        let written = port
            .write(&port.default_value())
            .to_string()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let default = if port.defaults_to_uv { "Uv" } else { &written };
        _ = writeln!(
            text,
            "| `{}` | {} | `{default}` | {} |",
            port.name,
            kind(port),
            port.doc
        );
    }
    for port in outputs(session, subject) {
        _ = writeln!(
            text,
            "| → `{}` | {} | | {} |",
            port.name,
            kind(&port),
            port.doc
        );
    }
    text
}

fn kind(port: &Port) -> String {
    if !port.options.is_empty() {
        return port
            .options
            .iter()
            .map(|option| format!("`{option}`"))
            .collect::<Vec<_>>()
            .join(", ");
    }
    let range = match (&port.min, &port.max) {
        (Some(min), Some(max)) => Some(format!("{min} to {max}")),
        (Some(min), None) => Some(format!("from {min}")),
        (None, max) => max.as_ref().map(|max| format!("up to {max}")),
    };
    let unit = port.unit.map(|unit| {
        if unit == Unit::Length {
            "length"
        } else {
            "degrees"
        }
        .into()
    });
    let facts = [
        Some(port.kind.to_string()),
        unit,
        range,
        port.constant.then(|| "constant".into()),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// A graph declares no kinds for its outputs, so they are found by feeding it grey and then colour.
fn outputs(session: &mut Session, subject: &Subject) -> Vec<Port> {
    let graph = match &subject.node_type {
        NodeType::Graph(graph) => graph,
        NodeType::Primitive(primitive) => return primitive.kernel.outputs.clone(),
    };
    let compiled = [Kind::Float, Kind::Color].map(|kind| {
        subject
            .fed(Some(kind))
            .compile(session, [8, 8], Options::default())
    });
    let mut ports = Vec::new();
    for (name, source) in &graph.outputs {
        let [grey, color] = compiled
            .each_ref()
            .map(|compiled| compiled.kind(&Target::output(name.as_str())).unwrap());
        let mut port = Port::new(name.clone(), if grey == color { grey } else { Kind::Any });
        port.doc = graph.nodes[source.split('.').next().unwrap()].doc.clone();
        ports.push(port);
    }
    ports
}

//! The values of MaterialX's standard nodes.

use crate::materialx::document;
use crate::pictures::grey_bmp;
use texgraph::import::MaterialX;
use texgraph::{Config, Graph, MemoryFiles, Options, Session};
use texgraph_tests::{backends, bake, gap, repository};

/// Nodes written as `category type input:type=value ..`, each with an output. A value `@name` is a connection.
fn graph(nodes: &[&str], files: &MemoryFiles) -> Graph {
    let node = |(index, text): (usize, &&str)| {
        let words: Vec<&str> = text.split(' ').collect();
        let input = |word: &&str| {
            let [name, of, value] = word.split([':', '=']).collect::<Vec<_>>()[..] else {
                panic!("{word}")
            };
            let (key, value) = value
                .strip_prefix('@')
                .map_or(("value", value), |source| ("nodename", source));
            format!("<input name='{name}' type='{of}' {key}='{value}'/>")
        };
        let category = words[0];
        let of = words[1];
        let inputs = words[2..].iter().map(input).collect::<String>();
        let first = if of == "multioutput" {
            String::new()
        } else {
            format!("type='{of}'")
        };
        let output = format!("<output name='o{index}' {first} nodename='n{index}'/>");
        format!(
            "<{category} name='n{index}' type='{of}'>{inputs}</{category}>{}",
            if of.starts_with("matrix") {
                ""
            } else {
                &output
            }
        )
    };
    let text = document(&nodes.iter().enumerate().map(node).collect::<String>());
    files.insert("a.mtlx", text);
    // The cases are baked at one texel, which a whole picture would be averaged into.
    let importer = MaterialX::default().unfiltered_pictures();
    Session::new(
        Config::default()
            .files(files.clone())
            .importer("mtlx", importer),
    )
    .open("a.mtlx")
    .unwrap()
}

fn files() -> MemoryFiles {
    let files = MemoryFiles::default();
    files.insert("p.bmp", grey_bmp([2, 2], &[51, 102, 153, 255]));
    files
}

/// Checks the last node of each case, whose nodes are separated by `; `, on both back ends.
fn check(cases: &[(&str, &[f32])]) {
    for backend in backends() {
        let mut session = Session::new(Config::default().backend(backend).files(files()));
        for (nodes, wanted) in cases {
            let graph = graph(&nodes.split("; ").collect::<Vec<_>>(), &files());
            let last = graph.outputs.last().unwrap().0.to_string();
            let got = bake(
                &mut session,
                graph,
                &Options::default().size([1, 1]).output(last),
            )[0]
            .texel(0, 0)
            .unwrap();
            assert!(
                wanted.iter().zip(&got).all(|(a, b)| (a - b).abs() < 1e-3),
                "{nodes}: {got:?}, not {wanted:?}"
            );
        }
    }
}

#[test]
fn arithmetic_has_the_edge_cases_of_materialx() {
    check(&[
        (
            "round vector4 in:vector4=0.5,1.5,-2.5,-0.6",
            &[0.0, 2.0, -2.0, -1.0],
        ),
        ("modulo vector2 in1:vector2=-7,7 in2:float=3", &[2.0, 1.0]),
        (
            "smoothstep vector3 in:vector3=0.25,0.7,0.2 low:vector3=0,1,0.2 high:vector3=1,0,0.2",
            &[0.15625, 1.0, 1.0],
        ),
        (
            "burn color3 fg:color3=0,0.5,1 bg:color3=0.75,0.75,0.75",
            &[0.0, 0.5, 0.75],
        ),
        (
            "hsvadjust color4 in:color4=1,0,0,0.5 amount:vector3=0.5,0.5,2",
            &[1.0, 2.0, 2.0, 0.5],
        ),
        (
            "switch float in2:float=4 in3:float=5 which:float=1.5",
            &[4.0],
        ),
        (
            "swizzle vector4 in:color3=1,2,3 channels:string=b0r1",
            &[3.0, 0.0, 1.0, 1.0],
        ),
        ("ramplr float valuer:float=1 texcoord:vector2=0,0", &[0.5]),
        (
            "rotate2d vector2 in:vector2=1,0 amount:float=90",
            &[0.0, -1.0],
        ),
        (
            "determinant float in:matrix44=2,0,0,1,0,3,0,0,0,0,4,0,1,0,0,1",
            &[12.0],
        ),
        (
            "invertmatrix matrix44 in:matrix44=0,2,0,0,1,0,0,0,0,0,4,0,5,6,7,1; \
             transformmatrix vector3 in:vector3=7,8,19 mat:matrix44=@n0",
            &[1.0, 2.0, 3.0],
        ),
    ]);
}

#[test]
fn pictures_are_upright_and_have_each_address_mode() {
    let cases = [
        ("0.25,0.75", "", 0.2),
        ("0.5,0.5", "", 0.55),
        ("1.25,0.25", "", 0.6),
        ("1.75,0.25", " uaddressmode:string=mirror", 0.6),
        ("-3,0.25", " uaddressmode:string=clamp", 0.6),
        (
            "0.75,1",
            " vaddressmode:string=constant default:float=1",
            0.7,
        ),
        ("0.55,0.45", " filtertype:string=closest", 1.0),
    ];
    let cases = cases.map(|(place, rest, grey)| {
        (
            format!(
                "constant vector2 value:vector2={place}; image float file:filename=p.bmp texcoord:vector2=@n0{rest}"
            ),
            [grey],
        )
    });
    check(
        &cases
            .each_ref()
            .map(|(node, grey)| (node.as_str(), &grey[..])),
    );
    check(&[("image color4 file:filename=p.bmp", &[0.55, 0.55, 0.55, 1.0])]);
}

/// The answers are those of MaterialX 1.39.5's GLSL renderer.
#[test]
fn noises_have_the_values_of_materialx() {
    check(&[
        (
            "constant vector2 value:vector2=-3.3,7.6; noise2d vector3 texcoord:vector2=@n0 pivot:float=0.5 amplitude:float=0.7",
            &[0.2755, 0.3054, 0.1522],
        ),
        (
            "constant vector3 value:vector3=1.2,-4.7,2.6; noise3d vector3 position:vector3=@n0 pivot:float=0.5 amplitude:float=0.7",
            &[0.4250, 0.6012, 0.9140],
        ),
        (
            "constant vector3 value:vector3=0.3,5.4,-2.2; fractal3d vector2 position:vector3=@n0 octaves:integer=4",
            &[-0.1936, 0.3549],
        ),
        (
            "constant vector2 value:vector2=-1.5,8.5; cellnoise2d float texcoord:vector2=@n0",
            &[0.1098],
        ),
        (
            "constant vector3 value:vector3=4.5,-2.5,9.5; cellnoise3d float position:vector3=@n0",
            &[0.9348],
        ),
        (
            "constant vector2 value:vector2=2.3,-6.1; worleynoise2d vector3 texcoord:vector2=@n0 jitter:float=0.9",
            &[0.5711, 0.6196, 0.7270],
        ),
        (
            "constant vector3 value:vector3=2.3,-6.1,0.8; worleynoise3d vector3 position:vector3=@n0",
            &[0.6333, 0.6505, 0.7515],
        ),
        (
            "constant vector2 value:vector2=2.3,-6.1; worleynoise2d vector2 texcoord:vector2=@n0 style:integer=1",
            &[0.2152, 0.3130],
        ),
        (
            "constant vector3 value:vector3=2.3,-6.1,0.8; worleynoise3d vector3 position:vector3=@n0 style:integer=1",
            &[0.2929, 0.5321, 0.7608],
        ),
        (
            "randomcolor color3 in:float=0.3 seed:integer=5",
            &[1.0000, 0.5772, 0.0650],
        ),
    ]);
}

#[test]
fn every_definition_bakes_alike_on_both_back_ends_and_is_documented() {
    let table = std::fs::read_to_string(repository("materialx/src/library/nodes.txt")).unwrap();
    let page = std::fs::read_to_string(repository("docs/materialx.md")).unwrap();
    let mut nodes = Vec::new();
    for (categories, rest) in table.lines().filter_map(|line| line.split_once(" -> ")) {
        let (types, inputs) = rest.split_once(" |").unwrap();
        let file = if inputs.contains("file:") {
            " file:filename=p.bmp"
        } else {
            ""
        };
        let types = types
            .replace("numbers", "float color4")
            .replace("matrices", "matrix33 matrix44");
        for category in categories.split(' ') {
            assert!(page.contains(&format!("`{category}`")), "{category}");
            nodes.extend(types.split(' ').map(|of| format!("{category} {of}{file}")));
        }
    }
    nodes.sort();
    nodes.dedup();
    let graph = graph(
        &nodes.iter().map(String::as_str).collect::<Vec<_>>(),
        &files(),
    );
    // A prime size keeps texels off the edges of shapes and cells.
    let options = Options::default().size([13, 13]);
    let baked = backends().into_iter().map(|backend| {
        let mut session = Session::new(Config::default().backend(backend).files(files()));
        assert_eq!(session.compile(graph.clone(), &options).diagnostics(), []);
        bake(&mut session, graph.clone(), &options)
    });
    let baked: Vec<_> = baked.collect();
    assert!(baked[0].len() > 200);
    for ((name, cpu), other) in graph
        .outputs
        .keys()
        .zip(&baked[0])
        .zip(baked.last().unwrap())
    {
        let node = &nodes[name[1..].parse::<usize>().unwrap()];
        // The hash of hex tiles magnifies rounding, which moves each tile a little.
        assert!(
            gap(cpu, other)
                < if node.starts_with("hextiled") {
                    0.02
                } else {
                    1e-3
                },
            "{node}: {}",
            gap(cpu, other)
        );
    }
}

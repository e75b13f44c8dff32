//! What nodes read beyond the border, against naive references that look each texel up by the rule.

use std::sync::Arc;
use texgraph::{Document, Edges, Image, Options, Picture, Session};
use texgraph_tests::{Random, backends, bake, gap, images, parse, session};

const ALL: [Edges; 3] = [Edges::Wrap, Edges::Clamp, Edges::Clear];
const SIZES: [[u32; 2]; 4] = [[37, 23], [16, 64], [150, 3], [1, 9]];

/// A grey image that goes on beyond its border.
struct Plane {
    size: [i32; 2],
    values: Vec<f32>,
    edges: Edges,
}

impl Plane {
    /// About `share` of its texels are above 0.5.
    fn random(random: &mut Random, size: [u32; 2], share: f32, edges: Edges) -> Self {
        let mut texel = || 0.5 * random.unit() + if random.unit() < share { 0.5 } else { 0.0 };
        Self {
            size: size.map(|side| side as i32),
            values: (0..size[0] * size[1]).map(|_| texel()).collect(),
            edges,
        }
    }

    fn at(&self, x: i32, y: i32) -> f32 {
        let [width, height] = self.size;
        let is_inside = (0..width).contains(&x) && (0..height).contains(&y);
        let (x, y) = match self.edges {
            Edges::Wrap => (x.rem_euclid(width), y.rem_euclid(height)),
            Edges::Clear if !is_inside => return 0.0,
            _ => (x.clamp(0, width - 1), y.clamp(0, height - 1)),
        };
        self.values[(y * width + x) as usize]
    }

    /// Texels have their centres at whole numbers.
    fn between(&self, x: f32, y: f32) -> f32 {
        let (left, top) = (x.floor() as i32, y.floor() as i32);
        let mix = |a: f32, b: f32, t: f32| a + (b - a) * (t - t.floor());
        let row = |y| mix(self.at(left, y), self.at(left + 1, y), x);
        mix(row(top), row(top + 1), y)
    }

    fn texels(&self) -> impl Iterator<Item = (i32, i32)> + use<> {
        let [width, height] = self.size;
        (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
    }

    fn map(&self, texel: impl Fn(i32, i32) -> f32) -> Self {
        let values = self.texels().map(|(x, y)| texel(x, y)).collect();
        Self { values, ..*self }
    }

    fn image(&self) -> Image {
        let size = self.size.map(|side| side as u32);
        Image::from_planes(size, vec![self.values.clone()]).unwrap()
    }

    /// The outputs of a graph with these fields, whose input `in` it feeds.
    fn through(&self, session: &mut Session, fields: &str) -> Vec<Arc<Image>> {
        let edges = self.edges;
        let graph = parse(&format!(
            r#"Graph(edges: {edges}, inputs: {{"in": Float()}}, {fields})"#
        ));
        let image = self.image();
        let options = Options::default().size(image.size());
        let options = options.picture("in", Picture::linear(Arc::new(image)));
        bake(session, graph, &options)
    }

    #[track_caller]
    fn assert_is(&self, found: &Image, tolerance: f32, what: &str) {
        let gap = gap(found, &self.image());
        let Self { size, edges, .. } = self;
        assert!(gap <= tolerance, "{what}, {edges} at {size:?}: {gap}");
    }

    /// The squared distance between two texels, by way of the border if it wraps.
    fn apart(&self, a: (i32, i32), b: (i32, i32)) -> i32 {
        let along = |offset: i32, side: i32| match self.edges {
            Edges::Wrap => offset.abs().min(side - offset.abs()),
            _ => offset,
        };
        along(a.0 - b.0, self.size[0]).pow(2) + along(a.1 - b.1, self.size[1]).pow(2)
    }
}

fn each_plane(share: f32, mut check: impl FnMut(&mut Session, &Plane)) {
    for backend in backends() {
        let mut session = session(backend);
        let random = &mut Random(18);
        for (edges, size) in ALL
            .into_iter()
            .flat_map(|edges| SIZES.map(|size| (edges, size)))
        {
            check(&mut session, &Plane::random(random, size, share, edges));
        }
    }
}

#[test]
fn a_kernels_reads_follow_the_edges() {
    let fields = r#"nodes: {"k": (type: "k", wires: {"in": "$in"})}, outputs: {"*": "k.*"}, kernels: {"k": Kernel(
        inputs: {"in": Float(gather: true)},
        outputs: {"near": Float(), "far": Float(), "nearest": Float(), "blend": Float(), "rise": Float(), "round": Float()},
        helpers: "fn spread() -> vec2f { return (vec2f(texel) * 2.5 - 7.25 + 0.5) / resolution; }",
        body: "
            near = load(in, texel + vec2i(2, -1)).x;
            far = load(in, texel.yx * 3 - 11).x;
            nearest = sample_nearest(in, spread()).x;
            blend = sample(in, spread()).x;
            rise = slope(in).x / resolution.x;
            round = load_wrap(in, texel + 5).x;
        ",
    )}"#;
    let spread = |at: i32| at as f32 * 2.5 - 7.25;
    each_plane(0.5, |session, plane| {
        let wrapping = Plane {
            edges: Edges::Wrap,
            ..plane.map(|x, y| plane.at(x, y))
        };
        let expected = [
            plane.map(|x, y| plane.at(x + 2, y - 1)),
            plane.map(|x, y| plane.at(y * 3 - 11, x * 3 - 11)),
            plane.map(|x, y| plane.at(spread(x).round() as i32, spread(y).round() as i32)),
            plane.map(|x, y| plane.between(spread(x), spread(y))),
            plane.map(|x, y| (plane.at(x + 1, y) - plane.at(x - 1, y)) / 2.0),
            plane.map(|x, y| wrapping.at(x + 5, y + 5)),
        ];
        for (output, found) in plane.through(session, fields).iter().enumerate() {
            expected[output].assert_is(found, 1e-4, &format!("output {output}"));
        }
    });
}

#[test]
fn mip_levels_follow_the_edges() {
    let fields = r#"nodes: {"k": (type: "k", wires: {"in": "$in"})}, outputs: {"out": "k"}, kernels: {"k": Kernel(
        inputs: {"in": Float(gather: true, pyramid: "1")},
        outputs: {"out": Float()},
        body: "out = sample_area(in, uv * 1.5 - 0.25, 4.0).x;",
    )}"#;
    for backend in backends() {
        for edges in ALL {
            let plane = Plane::random(&mut Random(2), [32, 16], 0.5, edges);
            let quarter = Plane::random(&mut Random(2), [8, 4], 0.5, edges).map(|x, y| {
                let covered = (0..16).map(|at| plane.at(4 * x + at % 4, 4 * y + at / 4));
                covered.sum::<f32>() / 16.0
            });
            let place = |at: i32, side: f32| ((at as f32 + 0.5) * 1.5 - side / 4.0) / 4.0 - 0.5;
            let expected = plane.map(|x, y| quarter.between(place(x, 32.0), place(y, 16.0)));
            let found = plane.through(&mut session(backend), fields);
            expected.assert_is(&found[0], 1e-4, "level 2");
        }
    }
}

#[test]
fn a_blur_is_a_gaussian_of_the_image_and_what_lies_beyond() {
    each_plane(0.5, |session, plane| {
        for sigma in [0.8, 2.4, 2.6, 9.0, 70.0_f32] {
            let reach = (5.0 * sigma) as i32;
            let weight = |tap: i32| (-0.5 * (tap as f32 / sigma).powi(2)).exp();
            let total: f32 = (-reach..=reach).map(weight).sum();
            let blurred = |line: &dyn Fn(i32) -> f32| {
                let taps = (-reach..=reach).map(|tap| line(tap) * weight(tap));
                taps.sum::<f32>() / total
            };
            let across = plane.map(|x, y| blurred(&|tap| plane.at(x + tap, y)));
            let expected = plane.map(|x, y| blurred(&|tap| across.at(x, y + tap)));

            let radius = 3.0 * sigma / plane.size[0] as f32;
            let fields = format!(
                r#"nodes: {{"b": (type: "filter/blur", wires: {{"in": "$in"}}, values: {{"radius": {radius}}})}}, outputs: {{"out": "b"}}"#
            );
            let found = plane.through(session, &fields);
            expected.assert_is(&found[0], 1e-3, &format!("sigma {sigma}"));
        }
    });
}

#[test]
fn a_constant_fades_into_clear_edges() {
    let graph = r#"Graph(edges: Clear, size: 64, outputs: {"out": "b"},
        nodes: {"b": (type: "filter/blur", values: {"in": 1, "radius": 0.2})})"#;
    for backend in backends() {
        let found = bake(&mut session(backend), parse(graph), &Options::default());
        let at = |x, y| found[0].texel(x, y).unwrap()[0];
        // The border is half a texel from the first centre, and σ is 4.27 texels: Φ(0.117) = 0.547.
        assert!((at(0, 32) - 0.547).abs() < 2e-3, "{}", at(0, 32));
        assert!((at(0, 0) - 0.547 * 0.547).abs() < 2e-3, "{}", at(0, 0));
        assert!((at(32, 32) - 1.0).abs() < 1e-4);
    }
}

#[test]
fn distances_and_nearest_values_are_those_of_a_search() {
    let fields = r#"outputs: {"plain": "plain", "*": "nearest.*"}, nodes: {
        "plain": (type: "region/distance", wires: {"in": "$in"}, values: {"range": 100}),
        "nearest": (type: "region/nearest", wires: {"in": "$in", "mask": "$in"}, values: {"range": 100}),
    }"#;
    for share in [0.0, 0.004, 0.2] {
        each_plane(share, |session, plane| {
            let mask: Vec<_> = plane
                .texels()
                .filter(|&(x, y)| plane.at(x, y) > 0.5)
                .collect();
            let least = |texel| mask.iter().map(|&site| plane.apart(texel, site)).min();
            let range = 100.0 * plane.size[0] as f32;
            let distances = plane
                .map(|x, y| least((x, y)).map_or(1.0, |squared| (squared as f32).sqrt() / range));
            let [plain, values, distance] = &plane.through(session, fields)[..] else {
                panic!();
            };
            distances.assert_is(plain, 1e-6, "region/distance");
            distances.assert_is(distance, 1e-6, "region/nearest");

            for (x, y) in plane.texels() {
                let found = values.texel(x as u32, y as u32).unwrap()[0];
                let source = mask.iter().find(|site| plane.at(site.0, site.1) == found);
                assert_eq!(source.map(|&site| plane.apart((x, y), site)), least((x, y)));
                assert!(source.is_some() || found == plane.at(x, y));
            }
            // Both back ends break ties alike.
            let on_cpu =
                plane.through(&mut texgraph_tests::session(texgraph::Backend::Cpu), fields);
            assert_eq!(gap(values, &on_cpu[1]), 0.0);
        });
    }
}

#[test]
fn regions_meet_across_the_border_only_if_it_wraps() {
    let fields = r#"nodes: {"f": (type: "region/flood_fill", wires: {"in": "$in"})},
        outputs: {"random": "f", "size": "f.size"}"#;
    each_plane(0.5, |session, plane| {
        let found = plane.through(session, fields);
        let read =
            |output: usize, (x, y): (i32, i32)| found[output].texel(x as u32, y as u32).unwrap();
        let mut unseen: Vec<_> = plane
            .texels()
            .filter(|&(x, y)| plane.at(x, y) > 0.5)
            .collect();
        let mut randoms = Vec::new();
        while let Some(first) = unseen.pop() {
            let mut region = vec![first];
            let mut next = 0;
            while let Some(&texel) = region.get(next) {
                region.extend(unseen.extract_if(.., |other| plane.apart(texel, *other) == 1));
                next += 1;
            }
            assert!(region.iter().all(|&texel| read(0, texel) == read(0, first)));
            assert!(!randoms.contains(&read(0, first)), "{}", plane.edges);
            randoms.push(read(0, first));

            if plane.edges != Edges::Wrap {
                let columns = || region.iter().map(|texel| texel.0);
                let width = columns().max().unwrap() - columns().min().unwrap() + 1;
                assert!((read(1, first)[0] - width as f32 / plane.size[0] as f32).abs() < 1e-6);
            }
        }
    });
}

#[test]
fn an_enlarged_picture_keeps_its_sides_apart() {
    let picture = Image::from_planes([2, 1], vec![vec![0.25, 1.0]]).unwrap();
    let options = Options::default().size([16, 16]);
    let options = options.picture("in", Picture::linear(Arc::new(picture)));
    for backend in backends() {
        for edges in [Edges::Clamp, Edges::Clear] {
            let graph = format!(
                r#"Graph(edges: {edges}, inputs: {{"in": Float()}}, outputs: {{"out": "$in"}})"#
            );
            let found = bake(&mut session(backend), parse(&graph), &options);
            assert_eq!(found[0].texel(0, 0).unwrap()[0], 0.25);
            assert_eq!(found[0].texel(15, 15).unwrap()[0], 1.0);
        }
    }
}

#[test]
fn flattening_and_ungrouping_keep_edges_and_stars() {
    let cases = [
        (
            "edges_are_inherited",
            &["inherited", "declared", "overridden", "constant"][..],
        ),
        ("edges_of_the_graph", &["detail"]),
        ("star_outputs", &["outer", "other"]),
        ("whole_materials", &["iron", "both"]),
    ];
    let mut session = session(texgraph::Backend::Cpu);
    let options = Options::default().size([16, 16]);
    for (case, instances) in cases {
        let path = texgraph_tests::repository(&format!("tests/cases/language/{case}.ron"));
        let graph = session.open(path).unwrap();
        let compiled = session.compile(graph.clone(), &options);
        let expected = images(&session, &compiled);

        let mut document = Document::new(&session, graph).unwrap();
        for id in instances {
            let ungrouped = document.edit(&mut session, |edit| edit.ungroup(id));
            ungrouped.unwrap_or_else(|error| panic!("{case}, {id}: {error}"));
        }
        for text in [compiled.to_flat_graph().to_ron(), document.graph().to_ron()] {
            let found = bake(&mut session, parse(&text), &options);
            assert_eq!(found.len(), expected.len(), "{text}");
            for (found, expected) in found.iter().zip(&expected) {
                assert_eq!(gap(found, expected), 0.0, "{text}");
            }
        }
    }
}

#[test]
fn a_type_with_its_own_port_edges_is_flattened_with_those_around_it() {
    let graph = parse(
        r#"Graph(size: 8, outputs: {"out": "clear"},
        nodes: {"clear": (type: "clear")},
        subgraphs: {"clear": Graph(edges: Clear, outputs: {"out": "own"}, nodes: {
            "ramp": (type: "expr", values: {"code": "1 + x"}),
            "own": (type: "own", wires: {"in": "ramp"}, values: {"edges": 7}),
        })},
        kernels: {"own": Kernel(
            inputs: {"in": Float(gather: true), "edges": Float()},
            outputs: {"out": Float()},
            body: "out = edges + load(in, texel - 1).x;",
        )})"#,
    );
    let mut session = session(texgraph::Backend::Cpu);
    let flat = session.compile(graph, &Options::default()).to_flat_graph();
    let found = bake(&mut session, parse(&flat.to_ron()), &Options::default());
    assert_eq!(found[0].texel(0, 0).unwrap()[0], 7.0);
    assert_eq!(found[0].texel(1, 1).unwrap()[0], 8.0625);
}

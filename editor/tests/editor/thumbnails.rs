//! What the cards' pictures show, on either back end, and when they are made.

use crate::screen::{Screen, difference};
use crate::user::User;
use egui::{Color32, ColorImage, Key, Modifiers, Rect, Shape, TextureId, vec2};
use std::sync::{Arc, Mutex};
use texgraph::native::{Call, Cpu, NativeError, NativeNode};
use texgraph::{Backend, Config};

const GRAPH: &str = r#"Graph(
    nodes: {
        "grey": (type: "expr", values: {"code": "x"}, at: (0, 0)),
        "paint": (type: "expr", values: {"code": "vec3(x, 0.2, 0.05)"}, at: (160, 0)),
        "tilt": (type: "expr", values: {"code": "vec3(x, 0.2, 1)"}, at: (320, 0)),
        "signed": (type: "expr", values: {"code": "vec3(x * 2 - 1, -1, 1)"}, at: (0, 280)),
        "hot": (type: "expr", values: {"code": "floor(x * 4) - 1"}, at: (160, 280)),
        "hole": (type: "expr", values: {"code": "0.5 / floor(x * 2)"}, at: (320, 280)),
        "veil": (type: "expr", values: {"code": "color(1, 1, 1) * vec4(1, 1, 1, x)"}, at: (0, 560)),
        "pack": (type: "expr", values: {"code": "vec4(x, 0.2, 1, 0)"}, at: (160, 560)),
    },
    outputs: {"base_color": "paint", "normal": "tilt"},
)"#;

/// Where a node's thumbnail is painted, and with which texture.
fn thumbnail(user: &User, node: &str) -> (Rect, TextureId) {
    find_thumbnail(user, node).expect("it has no thumbnail")
}

fn find_thumbnail(user: &User, node: &str) -> Option<(Rect, TextureId)> {
    let card = user.find(&format!("node {node}"));
    let mut shapes = user.harness.output().shapes.iter();
    shapes.find_map(|clipped| match &clipped.shape {
        Shape::Mesh(mesh) if mesh.texture_id != TextureId::default() => {
            let area = mesh.calc_bounds();
            card.contains(area.center())
                .then_some((area, mesh.texture_id))
        }
        _ => None,
    })
}

/// The pixel so far across a thumbnail, below its marks.
fn pixel(user: &User, shot: &ColorImage, node: &str, across: f32) -> Color32 {
    let at = thumbnail(user, node).0.lerp_inside(vec2(across, 0.7));
    shot[(at.x as usize, at.y as usize)]
}

fn at_screen(screen: &Screen, config: Config) -> User {
    let mut user = User::opening_with(GRAPH, config, Some(screen));
    user.harness.state_mut().set_preview_size(128);
    user.rest();
    user
}

fn check_against_formulas(screen: &Screen, user: &mut User) -> ColorImage {
    let code = |value: f32| (value * 255.0).round() as u8;
    let data = |red, green, blue| Color32::from_rgb(code(red), code(green), code(blue));
    let srgb = |light: f32| 1.055 * light.powf(1.0 / 2.4) - 0.055;
    let over_well = |well: f32| 0.75 + 0.25 * well / 255.0;
    let shot = screen.shot(user);
    for (node, across, expected) in [
        ("grey", 0.75, data(0.75, 0.75, 0.75)),
        ("paint", 0.75, data(srgb(0.75), srgb(0.2), srgb(0.05))),
        ("tilt", 0.75, data(0.75, 0.2, 1.0)),
        ("signed", 0.25, data(0.25, 0.0, 1.0)),
        ("hot", 0.1, Color32::BLACK),
        ("hot", 0.9, Color32::WHITE),
        ("hole", 0.25, Color32::MAGENTA),
        ("hole", 0.75, data(0.5, 0.5, 0.5)),
        (
            "veil",
            0.75,
            data(over_well(19.0), over_well(20.0), over_well(23.0)),
        ),
        ("pack", 0.75, data(0.75, 0.2, 1.0)),
    ] {
        // A pixel's centre lies up to half a pixel from the place, which on a ramp is two codes.
        let found = pixel(user, &shot, node, across);
        assert!(
            difference(found, expected) <= 2,
            "{node}: {found:?} is not {expected:?}"
        );
    }
    assert!(user.sees("-1 to 2 in hot"));
    assert!(user.sees("-1 to 1 in signed"));
    assert!(user.sees("NaN in hole"));
    assert!(!user.reads(" in grey") && !user.reads(" in paint") && !user.reads(" in veil"));
    user.hover("NaN in hole");
    assert!(user.reads("8192 of the thumbnail's 16384 texels"));
    shot
}

#[test]
fn both_back_ends_show_colour_data_and_what_is_out_of_range_alike() {
    let Some(screen) = Screen::open() else { return };
    let mut on_cpu = at_screen(&screen, Config::default().backend(Backend::Cpu));
    let from_cpu = check_against_formulas(&screen, &mut on_cpu);
    assert!(matches!(
        thumbnail(&on_cpu, "grey").1,
        TextureId::Managed(_)
    ));

    let mut on_gpu = at_screen(&screen, Config::default().backend(Backend::Gpu));
    let from_gpu = check_against_formulas(&screen, &mut on_gpu);
    for node in on_gpu.graph().nodes.keys() {
        let (area, texture) = thumbnail(&on_gpu, node);
        assert!(matches!(texture, TextureId::User(_)), "{node} was uploaded");
        let [cpu, gpu] = [&from_cpu, &from_gpu].map(|shot| shot.region(&area, None).pixels);
        let worst = cpu
            .into_iter()
            .zip(gpu)
            .map(|(a, b)| difference(a, b))
            .max();
        assert!(worst <= Some(1), "{node} differs by {worst:?}");
    }
}

#[test]
fn a_texture_on_the_device_is_freed_when_its_successor_comes() {
    let Some(screen) = Screen::open() else { return };
    let mut user = at_screen(&screen, Config::default().backend(Backend::Gpu));
    let (_, before) = thumbnail(&user, "grey");
    user.click("node grey");
    user.fill("code field", "1 - x");
    user.rest();
    let found = pixel(&user, &screen.shot(&user), "grey", 0.75);
    assert!(difference(found, Color32::from_gray(64)) <= 2, "{found:?}");
    assert!(screen.0.renderer.read().texture(&before).is_none());
}

#[test]
fn only_a_hardware_adapter_is_used_unasked() {
    let Some(screen) = Screen::open() else { return };
    let user = at_screen(&screen, Config::default());
    let is_hardware = screen.0.adapter.get_info().device_type != wgpu::DeviceType::Cpu;
    let is_on_device = matches!(thumbnail(&user, "grey").1, TextureId::User(_));
    assert_eq!(is_on_device, is_hardware);
}

#[test]
fn a_mark_gives_the_range_under_the_pointer_and_goes_with_it() {
    let mut user = User::opening(GRAPH);
    user.rest();
    user.hover("-1 to 2 in hot");
    assert!(user.reads("values run from -1 to 2. What lies outside 0 to 1 is clipped"));
    user.click("node hot");
    user.fill("code field", "x * x");
    user.rest();
    assert!(!user.reads(" in hot"));
}

/// Notes the `tag` of each node that is computed, and fails if that is negative.
struct Witness(Arc<Mutex<Vec<f32>>>);

impl NativeNode for Witness {
    fn ports(&self) -> &str {
        r#"Kernel(inputs: {"tag": Float(constant: true)}, outputs: {"out": Float()})"#
    }

    fn version(&self) -> u32 {
        1
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        self.0.lock().unwrap().push(call.number("tag"));
        if call.number("tag") < 0.0 {
            return Err(NativeError::Failed("the witness refuses".into()));
        }
        for plane in cpu.output("out") {
            plane.fill(0.5);
        }
        Ok(())
    }
}

/// With no cache, whatever is rendered is computed.
fn witnessed(text: &str) -> (User, Arc<Mutex<Vec<f32>>>) {
    let tags = Arc::new(Mutex::default());
    let config = Config::default().native_node("witness", Witness(tags.clone()));
    let mut user = User::opening_with(text, config.memory_cache(0), None);
    rest_and_search(&mut user);
    (user, tags)
}

fn rest_and_search(user: &mut User) {
    user.rest();
    user.wait_until(|user| !user.harness.state().is_searching_for_seams());
}

#[test]
fn moving_a_node_renders_nothing() {
    let (mut user, tags) = witnessed(
        r#"Graph(nodes: {"seen": (type: "witness", at: (0, 0))}, outputs: {"height": "seen"})"#,
    );
    // A drag selects it, and the 2D view shows what is selected.
    user.click("node seen");
    rest_and_search(&mut user);
    assert!(!std::mem::take(&mut *tags.lock().unwrap()).is_empty());
    user.drag_by("node seen", vec2(40.0, 90.0));
    assert_ne!(user.graph().nodes["seen"].at, Some([0.0, 0.0]));
    rest_and_search(&mut user);
    assert_eq!(tags.lock().unwrap().len(), 0);
}

#[test]
fn a_node_that_fails_as_it_runs_loses_only_its_own_thumbnail() {
    let (mut user, _) = witnessed(
        r#"Graph(
            inputs: {"Base": Float(default: 2)},
            nodes: {
                "good": (type: "witness", values: {"=tag": "Base"}, at: (0, 0)),
                "bad": (type: "witness", values: {"=tag": "Base - 1"}, at: (200, 0)),
            },
        )"#,
    );
    assert!(find_thumbnail(&user, "bad").is_some());
    user.fill("Base field", "0");
    user.rest();
    assert!(find_thumbnail(&user, "good").is_some());
    assert!(find_thumbnail(&user, "bad").is_none());
    assert!(user.reads("the witness refuses"));
}

#[test]
fn thumbnails_in_view_are_made_first_and_the_others_follow() {
    let (mut user, tags) = witnessed(
        r#"Graph(
            inputs: {"Base": Float(default: 0)},
            nodes: {
                "far": (type: "witness", values: {"=tag": "Base + 2"}, at: (0, 0)),
                "near": (type: "witness", values: {"=tag": "Base + 1"}, at: (3000, 0)),
            },
        )"#,
    );
    user.fill("Base field", "10");
    user.click("node near");
    user.press(Modifiers::NONE, Key::F);
    user.rest();
    tags.lock().unwrap().clear();
    user.control(Key::Z);
    user.rest();
    let mut order = tags.lock().unwrap().clone();
    order.dedup();
    assert_eq!(order.first(), Some(&1.0));
    assert!(order.contains(&2.0));
}

#[test]
fn costs_are_shown_when_they_are_asked_for() {
    let text = r#"Graph(
        nodes: {
            "cells": (type: "noise/voronoi", at: (0, 0)),
            "dim": (type: "math/multiply", wires: {"a": "cells"}, at: (200, 0)),
            "spare": (type: "noise/perlin", at: (0, 300)),
        },
        outputs: {"height": "dim"},
    )"#;
    let graph = texgraph::Graph::parse(text).unwrap();
    let compiled = texgraph::Session::default().compile(graph, &Default::default());
    let percent = compiled.estimate_costs().nodes()[0].share * 100.0;

    let mut user = User::opening(text);
    let choose = |user: &mut User, entry: &str| {
        user.click("View");
        user.click(entry);
        user.rest();
    };
    assert!(!user.reads("cost of"));
    choose(&mut user, "Estimated costs");
    assert!(user.sees(&format!("cost of cells: {percent:.0}%")));
    assert!(!user.reads("cost of spare"));
    choose(&mut user, "Measured costs");
    assert!(user.reads("cost of cells") && user.reads(" ms "));
    choose(&mut user, "Measured costs");
    assert!(!user.reads("cost of"));
}

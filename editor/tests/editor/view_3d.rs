//! The 3D view, judged by the pixels that the GPU drew.

use crate::screen::Screen;
use crate::user::User;
use egui::{
    Color32, ColorImage, Event, Modifiers, PointerButton, Pos2, Rect, Vec2, ViewportId, pos2, vec2,
};
use std::time::Duration;
use texgraph::{Backend, Config};

const RED: &str = r#""base_color": "vec4(0.6, 0, 0, 1)""#;

/// A square that faces along z, twice as tall as it is wide.
const DOOR: &str = "v 0 0 0\nv 1 0 0\nv 1 2 0\nv 0 2 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n\
    f 1/1 2/2 3/3 4/4\n";

/// A graph from `"output": "expression"` pairs, one to a line.
fn material(maps: &[&str]) -> String {
    let mut nodes = String::new();
    let mut outputs = String::new();
    for map in maps {
        let (name, code) = map.split_once(": ").unwrap();
        nodes += &format!(r#"{name}: (type: "expr", values: {{"code": {code}}}),"#);
        outputs += &format!("{name}: {name},");
    }
    format!("Graph(size: 64, nodes: {{{nodes}}}, outputs: {{{outputs}}})")
}

fn on_gpu(text: &str, backend: Backend) -> Option<User> {
    let config = Config::default().backend(backend);
    Some(User::opening_with(text, config, Some(&Screen::open()?)))
}

fn open(maps: &[&str]) -> Option<User> {
    on_gpu(&material(maps), Backend::Cpu)
}

fn choose(user: &mut User, menu: &str, entry: &str) {
    user.click(menu);
    user.click(entry);
}

fn drag_with(user: &mut User, button: PointerButton, by: Vec2) {
    let from = user.find("3D view").center();
    user.harness.hover_at(from);
    user.button(from, button, true);
    user.harness.hover_at(from + by);
    user.button(from + by, button, false);
    user.look();
}

/// Turns the camera from where it starts to look along z.
fn face_the_front(user: &mut User) {
    drag_with(user, PointerButton::Primary, vec2(50.0, -29.0));
}

struct Shot(ColorImage);

impl Shot {
    fn of(user: &mut User) -> Self {
        user.picture();
        Self(user.harness.state().preview().unwrap().clone())
    }

    fn places(&self, is_wanted: fn(Color32) -> bool) -> Vec<Pos2> {
        let width = self.0.width();
        let wanted = (0..self.0.pixels.len()).filter(|&at| is_wanted(self.0.pixels[at]));
        wanted
            .map(|at| pos2((at % width) as f32, (at / width) as f32))
            .collect()
    }

    /// The box around the red shape.
    fn outline(&self) -> Rect {
        Rect::from_points(&self.places(is_red))
    }

    fn middle_of(&self, is_wanted: fn(Color32) -> bool) -> Pos2 {
        let places = self.places(is_wanted);
        assert!(!places.is_empty());
        let sum = places.iter().fold(Pos2::ZERO, |sum, at| sum + at.to_vec2());
        sum / places.len() as f32
    }

    /// The pixel at an offset from the middle, in halves of the picture's height.
    fn at(&self, right: f32, down: f32) -> Color32 {
        let [width, height] = self.0.size.map(|side| side as f32 / 2.0);
        self.0[(
            (width + right * height) as usize,
            (height + down * height) as usize,
        )]
    }
}

fn is_red(pixel: Color32) -> bool {
    pixel.r() > pixel.g().saturating_add(12)
}

fn is_green(pixel: Color32) -> bool {
    pixel.g() > pixel.r().saturating_add(30)
}

#[test]
fn the_lit_side_follows_the_light() {
    let Some(mut user) = open(&[RED]) else { return };
    let first = Shot::of(&mut user);
    assert!(first.at(-0.6, 0.0).r() > first.at(0.6, 0.0).r() + 30);

    drag_with(&mut user, PointerButton::Secondary, vec2(210.0, 0.0));
    let moved = Shot::of(&mut user);
    assert!(moved.at(0.6, 0.0).r() > moved.at(-0.6, 0.0).r() + 30);
    assert!(moved.at(0.0, -0.6).r() > moved.at(0.0, 0.6).r());

    user.harness
        .event(Event::ModifiersChanged(Modifiers::COMMAND));
    drag_with(&mut user, PointerButton::Primary, vec2(0.0, 170.0));
    user.harness.event(Event::ModifiersChanged(Modifiers::NONE));
    let lowered = Shot::of(&mut user);
    assert!(lowered.at(0.0, 0.6).r() > lowered.at(0.0, -0.6).r());

    user.double_click("3D view");
    assert!(Shot::of(&mut user).0 == first.0);
}

#[test]
fn the_camera_orbits_pans_and_zooms() {
    let Some(mut user) = open(&[RED]) else { return };
    choose(&mut user, "Shape", "Plane");
    face_the_front(&mut user);
    let front = Shot::of(&mut user).outline();
    assert!((front.aspect_ratio() - 1.0).abs() < 0.01);

    drag_with(&mut user, PointerButton::Middle, vec2(60.0, 12.0));
    let panned = Shot::of(&mut user).outline();
    assert!(panned.center().distance(front.center() + vec2(60.0, 12.0)) < 1.5);

    user.harness
        .event(Event::ModifiersChanged(Modifiers::SHIFT));
    drag_with(&mut user, PointerButton::Primary, vec2(-60.0, -12.0));
    user.harness.event(Event::ModifiersChanged(Modifiers::NONE));
    assert!(
        Shot::of(&mut user)
            .outline()
            .center()
            .distance(front.center())
            < 1.5
    );

    user.turn_wheel(user.find("3D view").center(), -200.0);
    let zoomed = Shot::of(&mut user).outline();
    assert!(zoomed.width() < 0.7 * front.width());

    // Turned by a third of a half turn, it is about half as wide.
    drag_with(&mut user, PointerButton::Primary, vec2(116.0, 0.0));
    let turned = Shot::of(&mut user).outline();
    assert!((turned.width() / zoomed.width() - 0.5).abs() < 0.1);
}

#[test]
fn displacement_changes_the_silhouette_by_the_depth_of_the_normal_map() {
    // The normals are those of waves 0.04 tiles from their middle to their crests.
    let height = r#""height": "0.5 + 0.5 * sin(tau * x)""#;
    let normal = r#""normal": "0.5 + 0.5 * normalize(vec3(-0.04 * tau * cos(tau * x), 0, 1))""#;
    let Some(mut user) = open(&[RED, height, normal]) else {
        return;
    };
    choose(&mut user, "Shape", "Plane");
    user.fill("Displacement of the 3D view", "0");
    face_the_front(&mut user);
    let side = Shot::of(&mut user).outline().width();
    drag_with(&mut user, PointerButton::Primary, vec2(174.5, 0.0));
    assert!(Shot::of(&mut user).places(is_red).len() < side as usize);

    // Edge on, perspective magnifies the near crest about as much as it shrinks the far one.
    user.fill("Displacement of the 3D view", "2");
    let thickness = Shot::of(&mut user).outline().width() / side;
    assert!((thickness - 2.0 * 0.08).abs() < 0.015, "{thickness}");
}

#[test]
fn a_mesh_is_not_displaced_until_that_is_asked_for() {
    let Some(mut user) = open(&[RED, r#""height": "0.5 + 0.5 * sin(tau * x)""#]) else {
        return;
    };
    std::fs::write(user.path("door.obj"), DOOR).unwrap();
    user.drop_files(&["door.obj"], user.find("Shape").center());
    face_the_front(&mut user);
    drag_with(&mut user, PointerButton::Primary, vec2(174.5, 0.0));
    let covered = |user: &mut User| Shot::of(user).places(is_red).len();
    let edge_on = covered(&mut user);
    user.fill("Displacement of the 3D view", "0");
    assert_eq!(covered(&mut user), edge_on);
    user.fill("Displacement of the 3D view", "1");
    assert!(covered(&mut user) > 2 * edge_on);
}

#[test]
fn relief_casts_a_shadow_away_from_the_light() {
    let ridge = r#""height": "smoothstep(0.08, 0.04, abs(x - 0.5))""#;
    let Some(mut user) = open(&[RED, ridge]) else {
        return;
    };
    choose(&mut user, "Shape", "Plane");
    face_the_front(&mut user);
    drag_with(&mut user, PointerButton::Secondary, vec2(-60.0, 0.0));
    user.fill("Displacement of the 3D view", "3");
    // Both places are on the level ground at the ridge's feet.
    let shot = Shot::of(&mut user);
    assert!(shot.at(-0.25, 0.0).r() > shot.at(0.25, 0.0).r() + 25);
    user.fill("Displacement of the 3D view", "0");
    let shot = Shot::of(&mut user);
    assert!(shot.at(-0.25, 0.0).r().abs_diff(shot.at(0.25, 0.0).r()) < 5);
}

#[test]
fn green_in_a_normal_map_is_up_and_red_is_right() {
    let normal = r#""normal": "0.5 + 0.5 * normalize(vec3(sign(x - 0.5), sign(0.5 - y), 2))""#;
    let Some(mut user) = open(&[RED, normal]) else {
        return;
    };
    std::fs::write(user.path("door.obj"), DOOR).unwrap();
    face_the_front(&mut user);
    choose(&mut user, "Shape", "Plane");
    let on_plane = Shot::of(&mut user);
    user.drop_files(&["door.obj"], user.find("Shape").center());

    // The light is above and to the left.
    for shot in [on_plane, Shot::of(&mut user)] {
        assert!(shot.at(-0.2, -0.3).r() > shot.at(0.2, -0.3).r() + 10);
        assert!(shot.at(-0.2, -0.3).r() > shot.at(-0.2, 0.3).r() + 10);
    }
}

#[test]
fn each_shape_has_its_outline_and_tiling_repeats_the_maps() {
    let spot = "if length(vec2(x, y) - 0.25) < 0.1 then vec4(0, 0.6, 0, 1) else vec4(0.6, 0, 0, 1)";
    let Some(mut user) = open(&[&format!(r#""base_color": "{spot}""#)]) else {
        return;
    };
    face_the_front(&mut user);
    for (shape, fills, is_tall) in [
        ("Sphere", 0.77..0.8, false),
        ("Cube", 0.97..1.02, false),
        ("Cylinder", 0.9..1.0, true),
        ("Plane", 0.97..1.02, false),
    ] {
        choose(&mut user, "Shape", shape);
        let shot = Shot::of(&mut user);
        let outline = shot.outline();
        let covered = shot.places(is_red).len() + shot.places(is_green).len();
        assert!(
            fills.contains(&(covered as f32 / outline.area())),
            "{shape}"
        );
        assert_eq!(outline.aspect_ratio() < 0.9, is_tall, "{shape}");
    }

    let shot = Shot::of(&mut user);
    let plane = shot.outline();
    let spot_at = |place: f32| plane.lerp_inside(Vec2::splat(place));
    assert!(shot.middle_of(is_green).distance(spot_at(0.25)) < 2.0);
    user.fill("Tiling of the 3D view", "2");
    let spots = Shot::of(&mut user).middle_of(is_green);
    assert!(spots.distance(spot_at((0.125 + 0.625) / 2.0)) < 2.0);
}

#[test]
fn metal_mirrors_the_environment_and_emission_needs_none() {
    let mirror = [
        r#""base_color": "vec4(1)""#,
        r#""metallic": "1""#,
        r#""roughness": "0.1""#,
        r#""emissive": "vec4(0, step(0.9, y) * 0.5, 0, 1)""#,
    ];
    let Some(mut user) = open(&mirror) else {
        return;
    };
    choose(&mut user, "Environment", "Daylight");
    let day = Shot::of(&mut user);
    let sky = day.at(0.2, -0.5);
    let ground = day.at(0.2, 0.35);
    assert!(sky.b() > sky.r() && ground.b() < ground.r());

    choose(&mut user, "Environment", "Night");
    let night = Shot::of(&mut user);
    assert!(night.at(0.2, -0.5).b() < sky.b() / 2);
    // 188 is sRGB's code for 0.5.
    assert!(
        night
            .places(|pixel| is_green(pixel) && pixel.g().abs_diff(188) < 5)
            .len()
            > 500
    );
    user.fill("Exposure of the 3D view", "-1");
    let dim = Shot::of(&mut user);
    assert!(
        dim.places(|pixel| is_green(pixel) && pixel.g().abs_diff(137) < 5)
            .len()
            > 500
    );
}

#[test]
fn opacity_cuts_the_shape_whichever_back_end_made_the_maps() {
    let graph = material(&[RED, r#""Opacity": "step(0.5, x)""#, r#""AO": "y""#]);
    let mut shots = Vec::new();
    for backend in [Backend::Cpu, Backend::Gpu] {
        let Some(mut user) = on_gpu(&graph, backend) else {
            return;
        };
        choose(&mut user, "Shape", "Plane");
        face_the_front(&mut user);
        let shot = Shot::of(&mut user);
        assert!(!is_red(shot.at(-0.3, 0.0)) && is_red(shot.at(0.3, 0.0)));
        assert!(shot.at(0.3, -0.7).r() + 20 < shot.at(0.3, 0.7).r());
        shots.push(shot);
    }
    assert!(shots[0].0 == shots[1].0);
}

#[test]
fn a_mesh_is_shown_with_the_maps_that_are_baked_from_it() {
    // It is green only where a high mesh stands off the low one.
    let graph = r#"Graph(
        nodes: {
            "gap": (type: "source/mesh_map", values: {"map": "height"}),
            "paint": (type: "expr", wires: {"gap": "gap"},
                values: {"code": "if gap > 0.6 then vec4(0, 0.6, 0, 1) else vec4(0.6, 0, 0, 1)"}),
        },
        outputs: {"base_color": "paint"},
    )"#;
    let Some(mut user) = on_gpu(graph, Backend::Cpu) else {
        return;
    };
    let raised = "v -1 -1 0.01\nv 2 -1 0.01\nv 2 3 0.01\nv -1 3 0.01\nf 1 2 3 4\n";
    std::fs::write(user.path("door.obj"), DOOR).unwrap();
    std::fs::write(user.path("door_high.obj"), raised).unwrap();
    std::fs::write(user.path("broken.obj"), "f 1 2 3").unwrap();
    face_the_front(&mut user);
    assert!(user.reads("load a mesh from the menu"));

    choose(&mut user, "Shape", "Load a mesh…");
    user.look();
    user.double_click("🗋 door.obj");
    assert!((Shot::of(&mut user).outline().aspect_ratio() - 0.5).abs() < 0.01);

    user.drop_files(&["door_high.obj", "door.obj"], user.find("Shape").center());
    assert!(is_green(Shot::of(&mut user).at(0.0, 0.0)));
    choose(&mut user, "Shape", "Remove door_high.obj");
    assert!(is_red(Shot::of(&mut user).at(0.0, 0.0)));

    user.drop_files(&["broken.obj"], user.find("Shape").center());
    assert!(Shot::of(&mut user).places(is_red).is_empty());
    assert!(user.sees("The mesh cannot be used: see the problems"));
    choose(&mut user, "Shape", "Remove broken.obj");
    user.drop_files(&["door_high.obj"], user.find("Shape").center());
    assert!(user.reads("load the low one first"));
}

#[test]
fn each_tab_keeps_its_mesh_and_its_pin_and_exports_with_that_mesh() {
    let Some(mut user) = open(&[RED, r#""roughness": "0.25 + 0 * x""#]) else {
        return;
    };
    std::fs::write(user.path("door.obj"), DOOR).unwrap();
    std::fs::write(user.path("other.ron"), material(&[RED])).unwrap();
    user.drop_files(&["door.obj"], user.find("Shape").center());
    user.click("node roughness");
    user.click("Pin");
    user.click("node base_color");
    face_the_front(&mut user);
    let aspect = |user: &mut User| Shot::of(user).outline().aspect_ratio();

    crate::tabs::open(&mut user, "other.ron");
    assert!((aspect(&mut user) - 1.0).abs() < 0.01);
    assert!(user.sees("histogram: 0.000 to 0.600"));
    user.click("tab graph.ron");
    assert!((aspect(&mut user) - 0.5).abs() < 0.01);
    assert!(user.sees("histogram: 0.250 to 0.250"));

    user.control(egui::Key::E);
    user.click("gltf");
    user.click("Export");
    user.wait_until(|user| user.sees("The last export"));
    let gltf = std::fs::read_to_string(user.path("out/graph.gltf")).unwrap();
    let gltf: String = gltf.split_whitespace().collect();
    assert!(gltf.contains(r#""max":[1.0,2.0,0.0]"#), "{gltf}");
}

#[test]
fn still_views_ask_for_no_frame() {
    let Some(mut user) = open(&[RED]) else { return };
    user.harness.hover_at(user.find("3D view").center());
    user.picture();
    user.wait_until(|user| {
        let window = &user.harness.output().viewport_output[&ViewportId::ROOT];
        window.repaint_delay == Duration::MAX
    });
}

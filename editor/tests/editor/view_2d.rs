//! The 2D view, and the strip that holds both views.

use crate::user::User;
use egui::{Event, Key, Modifiers, MouseWheelUnit, Pos2, Rect, TouchPhase, Vec2, vec2};
use egui_kittest::kittest::{NodeT, Queryable};

/// `ramps` holds its own place, and so tells which texel is shown.
const GRAPH: &str = r#"Graph(
    size: (4096, 4096),
    inputs: {"Level": Float(default: 0.2)},
    nodes: {
        "ramps": (type: "expr", values: {"code": "vec3(x, y, 3 * x - 1)"}),
        "flat": (type: "expr", values: {"code": "k + 0 * x", "=k": "Level"}),
        "bricks": (type: "pattern/bricks"),
    },
    outputs: {"place_data": "ramps", "roughness": "flat"},
)"#;

impl User {
    pub(crate) fn turn_wheel(&mut self, at: Pos2, points: f32) {
        self.harness.hover_at(at);
        self.harness.event(Event::MouseWheel {
            unit: MouseWheelUnit::Point,
            delta: vec2(0.0, points),
            phase: TouchPhase::Move,
            modifiers: Modifiers::NONE,
        });
        self.wait_until(|user| user.harness.ctx.input(|input| input.is_scrolling()));
        self.wait_until(|user| {
            user.harness
                .ctx
                .input(|input| input.smooth_scroll_delta == Vec2::ZERO)
        });
    }
}

/// The texel and the values that the view gives for a point, once its pictures are finished.
fn reading(user: &mut User, at: Pos2) -> Option<([f32; 2], Vec<f32>)> {
    user.harness.hover_at(at);
    user.look();
    user.picture();
    let labels = user.harness.query_all_by_label_contains(": ");
    labels
        .filter_map(|label| label.accesskit_node().value())
        .find_map(|text| {
            let (texel, values) = text.split_once(": ")?;
            let (x, y) = texel.split_once(", ")?;
            let values = values.split(' ').map(|value| value.parse().unwrap());
            Some(([x.parse().ok()?, y.parse().ok()?], values.collect()))
        })
}

/// Where a square image lies when it just fits.
fn fitted(user: &User) -> Rect {
    let view = user.find("2D view");
    Rect::from_center_size(view.center(), Vec2::splat(view.size().min_elem()))
}

#[test]
fn the_values_under_the_pointer_and_the_histogram_are_not_clamped() {
    let mut user = User::opening(GRAPH);
    let at = fitted(&user).lerp_inside(vec2(28.5 / 32.0, 8.5 / 32.0));
    let (texel, values) = reading(&mut user, at).unwrap();
    assert_eq!(texel, [28.0, 8.0]);
    let expected = [28.5 / 32.0, 8.5 / 32.0, 3.0 * 28.5 / 32.0 - 1.0];
    assert!(
        values
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 1e-4)
    );

    // The first and last texels' middles are 1/64 from the edges.
    assert!(user.sees("histogram: -0.953 to 1.953"));
    user.click("green channel");
    assert!(user.sees("histogram: 0.016 to 0.984"));
    user.click("Histogram");
    assert!(!user.reads("histogram:"));
}

#[test]
fn a_channel_button_shows_that_channel_in_grey() {
    let mut user = User::opening(&GRAPH.replace("3 * x - 1", "0.2"));
    user.picture();
    user.click("green channel");
    for (index, pixel) in user.picture().into_iter().enumerate() {
        let green = ((index / 32) as f32 + 0.5) / 32.0 * 255.0;
        assert_eq!(pixel, egui::Color32::from_gray(green.round() as u8));
    }
    user.click("green channel");
    assert_eq!(user.picture()[0], egui::Color32::from_rgb(4, 4, 51));
}

#[test]
fn a_pinned_node_stays_in_view_while_others_are_edited() {
    let mut user = User::opening(GRAPH);
    user.click("node flat");
    user.click("Pin");
    user.click("node bricks");
    assert_eq!(user.picture()[0].r(), 51);

    user.press(Modifiers::NONE, Key::Delete);
    user.fill("Level field", "0.8");
    assert_eq!(user.picture()[0].r(), 204);

    user.click("node flat");
    user.press(Modifiers::NONE, Key::Delete);
    assert!(user.sees("The pinned node flat is gone"));
    user.control(Key::Z);
    assert_eq!(user.picture()[0].r(), 204);

    user.click("node ramps");
    user.click("Pin");
    user.picture();
    assert!(user.sees("histogram: -0.953 to 1.953"));
}

#[test]
fn another_port_can_be_chosen_and_pinned() {
    let mut user = User::opening(GRAPH);
    user.click("node bricks");
    user.click("Image of the 2D view");
    user.click("random");
    user.click("Pin");
    user.click("node flat");

    let mut session = texgraph::Session::default();
    let compiled = session.compile(user.graph(), &texgraph::Options::default().longer_side(32));
    let target = texgraph::Target::node(["bricks"]).port("random");
    let expected = session.render(&compiled, &[target]).unwrap().rgba8(0);
    let reds: Vec<u8> = user.picture().iter().map(|pixel| pixel.r()).collect();
    assert!(expected.unwrap().iter().step_by(4).eq(&reds));
}

#[test]
fn zooming_keeps_the_place_under_the_pointer_and_reaches_the_graphs_own_texels() {
    let mut user = User::opening(GRAPH);
    let at = fitted(&user).lerp_inside(vec2(0.75, 0.25));
    user.turn_wheel(at, 1200.0);
    let (texel, values) = reading(&mut user, at).unwrap();
    assert!((values[0] - 0.75).abs() < 0.002 && (values[1] - 0.25).abs() < 0.002);
    assert!(
        ((texel[0] + 0.5) / 4096.0 - values[0]).abs() < 1e-4,
        "{texel:?}"
    );

    user.click("1:1");
    let (before, _) = reading(&mut user, at).unwrap();
    user.drag(at, at + vec2(-150.0, 90.0));
    let (after, _) = reading(&mut user, at).unwrap();
    assert_eq!(after, [before[0] + 150.0, before[1] - 90.0]);

    user.double_click("2D view");
    assert!(reading(&mut user, at + vec2(1.0, 1.0)).unwrap().0 == [24.0, 8.0]);
}

#[test]
fn a_tiled_image_repeats_even_in_detail_where_four_tiles_meet() {
    let mut user = User::opening(GRAPH);
    let image = fitted(&user);
    assert!(reading(&mut user, image.left_center() - vec2(10.0, 0.0)).is_none());

    // Tiles are half the size, so the image's corner is a quarter of the way in.
    user.click("Tiled");
    let corner = image.lerp_inside(vec2(0.25, 0.25));
    user.turn_wheel(corner, 1200.0);
    for [right, down] in [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]] {
        let (texel, _) = reading(&mut user, corner + 40.0 * vec2(right, down)).unwrap();
        for (texel, side) in texel.into_iter().zip([right, down]) {
            let expected = if side > 0.0 {
                1.0..60.0
            } else {
                4036.0..4095.0
            };
            assert!(expected.contains(&texel), "{texel} on the side {side}");
        }
    }
}

#[test]
fn a_button_of_a_view_keeps_the_focus_when_the_list_of_problems_appears() {
    let mut user = User::opening(&GRAPH.replace("x, y, 3 * x - 1", "0.5"));
    user.harness.get_by_label("Fit").focus();
    user.look();
    std::fs::write(user.path("graph.ron"), GRAPH.replace("3 * x", "unheard_of")).unwrap();
    user.wait_until(|user| user.reads("unheard_of"));
    assert!(user.harness.get_by_label("Fit").is_focused());
}

#[test]
fn the_views_can_be_divided_enlarged_hidden_and_brought_back() {
    let mut user = User::opening(GRAPH);
    let first = user.find("3D view");
    user.drag_by("divider of the views", vec2(90.0, 0.0));
    assert!((user.find("3D view").width() - first.width() - 90.0).abs() < 1.0);

    user.click("Enlarge the 2D view");
    assert!(!user.sees("3D view") && user.find("2D view").height() > 2.0 * first.height());
    user.click("Restore the 2D view");
    assert_eq!(user.find("2D view").height(), first.height());

    let edge = user.find("divider of the views").center_bottom() + vec2(-200.0, 1.0);
    user.drag(edge, edge + vec2(0.0, 100.0));
    assert!((user.find("2D view").height() - first.height() - 100.0).abs() < 3.0);

    user.click("Hide the 3D view");
    assert_eq!(user.find("2D view").left(), first.left());
    user.click("Hide the 2D view");
    assert!(user.harness.state().preview().is_none());
    user.click("View");
    user.click("Show the 3D view");
    assert!(!user.picture().is_empty() && !user.sees("2D view"));
    assert!(user.reads("This window has no GPU"));
}

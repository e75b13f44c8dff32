//! Scrubbing and playing.

use crate::user::User;
use egui::{Key, vec2};
use egui_kittest::kittest::Queryable;

/// The mark on `clock` says what time its thumbnail was made for.
const GRAPH: &str = r#"Graph(
    nodes: {"clock": (type: "expr", values: {"code": "(x > 0.5) * (100 + time * 100)"})},
)"#;

fn time(user: &User) -> f32 {
    let field = user.harness.get_by_label("Time");
    field.value().unwrap().parse().unwrap()
}

/// Lets some seconds pass in one frame, once the last has been compiled.
fn skip(user: &mut User, seconds: f64) {
    user.harness.state_mut().finish_compiling();
    let later = user.harness.ctx.input(|input| input.time) + seconds;
    user.harness.input_mut().time = Some(later);
    user.harness.step();
    user.harness.input_mut().time = None;
}

#[test]
fn it_appears_only_where_time_is_read() {
    let kernel = |body: &str| {
        format!(
            r#"kernels: {{"k": Kernel(outputs: {{"out": Float()}}, body: "{body}")}},
            nodes: {{"n": (type: "k")}}"#
        )
    };
    let blur = r#"nodes: {"n": (type: "filter/blur", values: {"=radius": "time / 10"})}"#;
    let nested = format!(r#"subgraphs: {{"s": Graph({blur})}}, nodes: {{"i": (type: "s")}}"#);
    let hidden = format!(r#"inputs: {{"time": Float()}}, {blur}"#);
    let fed = r#"nodes: {"n": (type: "expr", values: {"code": "x * time", "time": 2})}"#;
    for (fields, has_timeline) in [
        (kernel("out = fract(time);"), true),
        (
            kernel("let runtime = 1.0; out = runtime; // no time"),
            false,
        ),
        (nested, true),
        (hidden, false),
        (fed.into(), false),
    ] {
        let user = User::opening(&format!("Graph({fields})"));
        assert_eq!(user.sees("Timeline"), has_timeline, "{fields}");
    }
    let fire = User::opening(include_str!("../../../examples/fire_flipbook.ron"));
    assert!(fire.sees("Timeline"));
}

#[test]
fn scrubbing_sets_the_time_and_leaves_the_file_alone() {
    let mut user = User::opening(GRAPH);
    let slider = user.find("Timeline");
    user.drag(slider.lerp_inside(vec2(0.1, 0.5)), slider.center());
    user.rest();
    assert_eq!(time(&user), 0.5);
    assert!(user.sees("0 to 150 in clock"));
    user.fill("Time", "0.25");
    user.rest();
    assert!(user.sees("0 to 125 in clock"));
    assert_eq!(user.text(), GRAPH);
}

#[test]
fn it_plays_in_two_seconds_and_loops_or_stops() {
    let mut user = User::opening(GRAPH);
    user.click("Play");
    skip(&mut user, 0.0);
    let start = time(&user);
    skip(&mut user, 1.0);
    assert!((time(&user) - start - 0.5).abs() < 0.002);
    skip(&mut user, 1.0);
    assert!((time(&user) - start).abs() < 0.002);

    user.click("Loop");
    skip(&mut user, 3.0);
    user.rest();
    assert!(user.sees("Play") && user.sees("0 to 200 in clock"));
    user.click("Play");
    assert!(time(&user) < 0.5);
}

#[test]
fn once_it_is_paused_nothing_asks_for_frames() {
    let mut user = User::opening(GRAPH);
    user.click("Play");
    user.click("Pause");
    user.rest();
    user.wait_until(|user| !user.harness.state().is_searching_for_seams());
    let paused_at = time(&user);
    let files = ["timeline", "compiling", "pictures", "costs", "window"];
    for _ in 0..20 {
        user.harness.step();
        for cause in user.harness.ctx.repaint_causes() {
            let is_ours = |name| cause.file.ends_with(&format!("/{name}.rs"));
            assert!(!files.into_iter().any(is_ours), "{cause}");
        }
        assert!(!user.harness.state().is_busy());
    }
    assert_eq!(time(&user), paused_at);
}

#[test]
fn it_goes_with_the_last_node_that_reads_time() {
    let mut user = User::opening(GRAPH);
    user.click("Play");
    user.click("node clock");
    user.press(Default::default(), Key::Delete);
    user.rest();
    assert!(!user.sees("Timeline"));
    user.control(Key::Z);
    assert!(user.sees("Play"));
}

#[test]
fn a_graph_opens_fitted_to_the_room_that_it_leaves() {
    let mut user = User::opening(GRAPH);
    let as_opened = user.find("node clock");
    user.press(Default::default(), Key::F);
    assert_eq!(user.find("node clock"), as_opened);
}

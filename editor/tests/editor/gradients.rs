//! The gradient editor's fields and tools.

use crate::user::User;
use egui::{Key, vec2};
use texgraph::{Image, Value};

const RAMP: &str = r##"Graph(inputs: {
    "Ramp": Gradient(default: [(0, "#f00"), (0.1, "#0f0"), (0.3, "#00f")]),
})"##;

/// The stops as a file writes them.
fn stops(user: &User) -> String {
    let written = user.graph().inputs[0].default_value().to_string();
    written.replace([' ', '"', '\n'], "").replace(",]", "]")
}

/// Saves a picture of 64 by 64 whose linear colours depend on the column and the row.
pub(crate) fn save_picture(user: &User, name: &str, colour: impl Fn(usize, usize) -> [f32; 3]) {
    let plane = |channel: usize| {
        (0..64 * 64)
            .map(|at| colour(at % 64, at / 64)[channel])
            .collect()
    };
    let image = Image::from_planes([64, 64], (0..3).map(plane).collect()).unwrap();
    let path = user.path(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, texgraph::preview::encode_srgb_png(&image)).unwrap();
}

fn sample(user: &mut User, name: &str) {
    user.click("Ramp Picture…");
    user.go_to(&user.path(name));
    user.wait_until(|user| !user.reads("Reading the picture"));
}

#[test]
fn a_stop_is_typed_and_may_pass_its_neighbours() {
    let mut user = User::opening(RAMP);
    user.click("Ramp point 1");
    user.fill("Ramp position field", "0.75");
    user.fill("Ramp stop colour field", "#123456");
    let expected = "[(0.0,#ff0000),(0.3,#0000ff),(0.75,#123456)]";
    assert_eq!(stops(&user), expected);

    user.fill("Ramp position field", "far");
    assert!(user.reads("`position` takes"));
    assert_eq!(stops(&user), expected);
}

#[test]
fn stops_are_reversed_spread_and_replaced_by_a_preset() {
    let mut user = User::opening(RAMP);
    user.click("Ramp Reverse");
    assert_eq!(stops(&user), "[(0.7,#0000ff),(0.9,#00ff00),(1.0,#ff0000)]");
    user.click("Ramp Spread");
    let spread = "[(0.0,#0000ff),(0.5,#00ff00),(1.0,#ff0000)]";
    assert_eq!(stops(&user), spread);
    user.click("Ramp Presets");
    user.click("Greys");
    assert_eq!(stops(&user), "[(0.0,#000000),(1.0,#ffffff)]");
    user.control(Key::Z);
    assert_eq!(stops(&user), spread);
}

#[test]
fn a_line_across_a_picture_becomes_the_gradient() {
    let mut user = User::opening(RAMP);
    // Red, then green, down the left; and blue on the right, which the line never meets.
    save_picture(&user, "flag.png", |x, y| match (x < 32, y < 32) {
        (true, true) => [1.0, 0.0, 0.0],
        (true, false) => [0.0, 1.0, 0.0],
        (false, _) => [0.0, 0.0, 1.0],
    });
    sample(&mut user, "flag.png");
    let picture = user.find("Picture to sample");
    user.drag(
        picture.lerp_inside(vec2(0.25, 0.8)),
        picture.lerp_inside(vec2(0.25, 0.4)),
    );
    user.click("Use");

    let Value::Gradient(stops) = user.graph().inputs[0].default_value() else {
        panic!();
    };
    let (green, red) = ([0.0, 1.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0]);
    let colours: Vec<_> = stops.iter().map(|stop| stop.1).collect();
    assert_eq!(colours, [green, green, red, red]);
    // The border lies three quarters of the way along the line.
    assert!(
        stops[1..3].iter().all(|stop| (stop.0 - 0.75).abs() < 0.011),
        "{stops:?}"
    );
}

#[test]
fn a_pictures_colours_are_taken_from_dark_to_light() {
    let mut user = User::opening(RAMP);
    // A quarter is blue, which is darker than the yellow around it.
    save_picture(&user, "dots.png", |x, _| {
        [[0.0, 0.0, 1.0], [1.0, 1.0, 0.0]][(x % 4).min(1)]
    });
    sample(&mut user, "dots.png");
    user.click("Use");
    let Value::Gradient(stops) = user.graph().inputs[0].default_value() else {
        panic!();
    };
    let is_blue = |stop: &&(f32, [f32; 4])| stop.1 == [0.0, 0.0, 1.0, 1.0];
    let last_blue = stops.iter().rfind(is_blue).unwrap().0;
    assert!((last_blue - 0.25).abs() < 0.011, "{stops:?}");
    assert_eq!(stops[0].0, 0.0);
    assert_eq!(stops.last(), Some(&(1.0, [1.0, 1.0, 0.0, 1.0])));
}

#[test]
fn a_damaged_picture_changes_nothing() {
    let mut user = User::opening(RAMP);
    std::fs::write(user.path("bad.png"), "not a picture").unwrap();
    sample(&mut user, "bad.png");
    assert!(user.reads("bad.png") && !user.sees("Use"));
    assert_eq!(user.text(), RAMP);
}

//! The badge on a node that keeps the graph from tiling.

use crate::user::User;
use egui::Key;
use egui_kittest::kittest::Queryable;

const GRAPH: &str = r#"Graph(
    nodes: {
        "noise": (type: "noise/perlin", at: (0, 0)),
        "turned": (type: "space/transform", wires: {"in": "noise"}, values: {"rotation": 30}, at: (300, 0)),
    },
    outputs: {"height": "turned"},
)"#;

const WARNING: &str = "`turned` does not tile along x and y";

fn wait_for_the_search(user: &mut User) {
    user.wait_until(|user| !user.harness.state().is_searching_for_seams());
}

#[test]
fn a_seam_gets_a_badge_which_follows_the_edits() {
    let mut user = User::opening(GRAPH);
    assert!(
        !user.reads(WARNING),
        "it did not wait for the graph to settle"
    );
    wait_for_the_search(&mut user);
    assert!(user.reads(WARNING));
    assert!(user.sees("warning on turned"));

    user.click("node turned");
    user.fill("rotation field", "90");
    wait_for_the_search(&mut user);
    assert!(!user.reads(WARNING));
    assert!(!user.sees("warning on turned"));

    user.control(Key::Z);
    wait_for_the_search(&mut user);
    assert!(user.reads(WARNING));
}

#[test]
fn a_long_message_ends_before_the_inspector() {
    let mut user = User::opening(&GRAPH.replace("turned", &"turned_".repeat(8)));
    wait_for_the_search(&mut user);
    let mut entries = user.harness.get_all_by_label_contains("does not tile");
    let entry = entries.next().unwrap().rect();
    assert!(entry.right() < user.find("Graph section").left());
}

#[test]
fn a_graph_that_is_left_alone_is_searched_once() {
    let mut user = User::opening(GRAPH);
    wait_for_the_search(&mut user);
    for _ in 0..60 {
        user.harness.step();
        assert!(!user.harness.state().is_searching_for_seams());
    }
    let causes = user.harness.ctx.repaint_causes();
    assert!(causes.iter().all(|cause| !cause.file.ends_with("seams.rs")));
}

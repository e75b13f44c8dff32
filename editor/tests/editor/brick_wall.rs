//! An afternoon with the largest kind of file that the editor is for.

use crate::user::{User, images};
use egui::{Key, Modifiers};
use texgraph::Graph;

const BRICK_WALL: &str = include_str!("../../../examples/brick_wall.ron");

/// The ids that lead through two instances to a node with an expression, and that expression's
/// port.
fn expression_two_levels_down(file: &Graph) -> [String; 4] {
    let instances = |graph: &Graph| {
        let nodes = graph.nodes.iter();
        nodes
            .filter_map(|(id, node)| Some((id.to_string(), file.subgraphs.get(&node.type_name)?)))
            .collect::<Vec<_>>()
    };
    for (outer, graph) in instances(file) {
        for (inner, graph) in instances(graph) {
            for (id, node) in &graph.nodes {
                if let Some(port) = node.values.keys().find_map(|key| key.strip_prefix('=')) {
                    return [outer, inner, id.to_string(), port.into()];
                }
            }
        }
    }
    panic!("the brick wall has no expression two levels down");
}

#[test]
fn dragging_a_slider_changes_the_picture_and_is_one_step() {
    let mut user = User::opening(BRICK_WALL);
    let before = user.picture();
    assert_eq!(
        user.text(),
        BRICK_WALL,
        "laying a file out must not change it"
    );

    let slider = user.find("Wear slider");
    user.drag(
        slider.left_center() + egui::Vec2::X * 10.0,
        slider.right_center(),
    );
    let wear = user.graph().input("Wear").cloned().unwrap();
    assert_eq!(
        wear.default.unwrap().as_number(),
        wear.slider
            .map(|range| range[1])
            .or(wear.max.unwrap().as_number())
    );
    assert_ne!(user.picture(), before);

    user.control(Key::Z);
    assert_eq!(user.text(), BRICK_WALL);
    assert_eq!(user.picture(), before);
}

#[test]
fn an_expression_broken_two_levels_down_badges_the_outermost_node() {
    let mut user = User::opening(BRICK_WALL);
    let [outer, inner, node, port] = expression_two_levels_down(&user.graph());
    user.double_click(&format!("node {outer}"));
    user.double_click(&format!("node {inner}"));
    user.click(&format!("node {node}"));
    user.fill(&format!("{port} field"), "=Nonsense * 2");
    assert!(user.sees(&format!("error on {node}")));

    user.click(&outer);
    assert!(user.sees(&format!("error on {inner}")));
    user.click("graph.ron");
    assert!(user.sees(&format!("error on {outer}")));

    user.click("node Inputs");
    assert!(!user.sees("Node name field"));
    let problem = {
        use egui_kittest::kittest::Queryable;
        user.harness
            .get_all_by_label_contains(&format!("{outer} › {inner} › {node}"))
            .next()
            .unwrap()
            .rect()
    };
    user.click_at(problem.center());
    let selected =
        egui_kittest::kittest::Queryable::get_by_label(&user.harness, "Node name field").value();
    assert_eq!(selected.as_ref(), Some(&outer));

    user.control(Key::Z);
    assert!(!user.reads("error on"));
    assert_eq!(user.text(), BRICK_WALL);
    user.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z);
    assert!(user.sees(&format!("error on {outer}")));
}

#[test]
fn grouping_saving_and_reopening_keeps_the_images_and_the_comments() {
    let mut user = User::opening(BRICK_WALL);
    let before = user.picture();
    user.control(Key::A);
    user.control(Key::G);
    user.enter("everything");
    assert_eq!(
        user.graph()
            .nodes
            .values()
            .map(|node| node.type_name.as_str())
            .collect::<Vec<_>>(),
        ["everything"]
    );
    assert_eq!(user.on_disk(), BRICK_WALL);

    user.control(Key::S);
    assert_eq!(user.on_disk(), user.text());
    assert_eq!(user.on_disk().lines().next(), BRICK_WALL.lines().next());
    assert_eq!(images(&user.on_disk()), images(BRICK_WALL));

    user.control(Key::N);
    assert!(user.graph().nodes.is_empty());
    user.control(Key::O);
    let path = user.path("graph.ron");
    user.go_to(&path);
    assert_eq!(user.picture(), before);

    user.click("node everything");
    user.click("Ungroup");
    assert!(user.graph().nodes.len() > 1);
    assert_eq!(user.picture(), before);
}

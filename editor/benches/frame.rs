//! How long a frame takes on the window's thread, with 500 nodes on the canvas and a slider moving.
//!
//! ```sh
//! cargo bench -p texgraph-editor --bench frame
//! ```
//!
//! A frame is egui's pass over the whole editor, with the edit that the slider makes, and the
//! tessellation of its shapes. Nothing is rasterised. Frames come 60 times a second, so that the
//! threads which compile and render compete for the processor as they would in a window.

use egui::{Context, Event, Modifiers, PointerButton, Pos2, RawInput, Rect, vec2};
use std::time::{Duration, Instant};
use texgraph::{Graph, Kind, Node, Port, Session, Value};
use texgraph_editor::Editor;

const ROWS: usize = 20;
const COLUMNS: usize = 25;
const FRAMES: usize = 240;
const PERIOD: Duration = Duration::from_micros(16_667);
const SCREEN: egui::Vec2 = vec2(1920.0, 1080.0);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("large.ron");
    std::fs::write(&path, large_graph().to_ron())?;
    let mut editor = Editor::new(Session::default());
    editor.ignore_projects();
    editor.open(&path)?;
    let mut window = Window {
        editor,
        context: Context::default(),
        opened: Instant::now(),
    };

    println!("{} nodes, {FRAMES} frames of a drag:", ROWS * COLUMNS);
    println!("| View | Median | 95th percentile | Longest |");
    println!("|---|---|---|---|");
    for (view, zoom) in [("Whole graph", 1.0), ("×2", 2.0), ("×4", 2.0), ("×8", 2.0)] {
        let middle = (SCREEN / 2.0).to_pos2();
        window.frame(vec![Event::PointerMoved(middle)]);
        window.frame(vec![Event::Zoom(zoom)]);
        window.settle();
        let mut times = window.drag_slider()?;
        times.sort();
        let [median, high, longest] = [FRAMES / 2, FRAMES * 95 / 100, FRAMES - 1]
            .map(|rank| times[rank].as_secs_f64() * 1000.0);
        println!("| {view} | {median:.1} ms | {high:.1} ms | {longest:.1} ms |");
    }
    Ok(())
}

/// Rows of filters that start at noises and are blended into each other. Every node but the noises
/// depends on the input `Amount`.
fn large_graph() -> Graph {
    let mut graph = Graph::default();
    let mut amount = Port::new("Amount", Kind::Float);
    amount.default = Some(Value::Float(0.25));
    amount.slider = Some([0.0, 0.5]);
    graph.inputs.push(amount);

    let id = |row: usize, column: usize| format!("n{}_{column}", row % ROWS);
    for row in 0..ROWS {
        let noise = Node::new("noise/perlin").with_value("seed", row as i64 + 1);
        graph.nodes.insert(id(row, 0).into(), noise);
        for column in 1..COLUMNS {
            let node = match column % 3 {
                1 => Node::new("color/levels").with_value("=in_low", "Amount * 0.1"),
                2 => Node::new("color/invert"),
                _ => Node::new("color/blend")
                    .with_wire("top", id(row + 1, column - 1))
                    .with_value("opacity", 0.3),
            };
            let node = node.with_wire("in", id(row, column - 1));
            graph.nodes.insert(id(row, column).into(), node);
        }
    }
    for (row, output) in ["base_color", "roughness", "height"]
        .into_iter()
        .enumerate()
    {
        let source = id(row, COLUMNS - 1);
        graph.outputs.insert(output.into(), source.into());
    }
    graph
}

struct Window {
    editor: Editor,
    context: Context,
    opened: Instant,
}

impl Window {
    fn pass(&mut self, events: Vec<Event>) -> egui::FullOutput {
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, SCREEN)),
            time: Some(self.opened.elapsed().as_secs_f64()),
            events,
            ..RawInput::default()
        };
        let mut output = self.context.run_ui(input, |ui| self.editor.show(ui));
        output.textures_delta.clear();
        output
    }

    /// Gives how long it took, and then waits until the next is due.
    fn frame(&mut self, events: Vec<Event>) -> Duration {
        let started = Instant::now();
        let output = self.pass(events);
        let meshes = self
            .context
            .tessellate(output.shapes, output.pixels_per_point);
        drop(std::hint::black_box(meshes));
        let time = started.elapsed();
        std::thread::sleep(PERIOD.saturating_sub(time));
        time
    }

    /// Waits until every thumbnail is on its card.
    fn settle(&mut self) {
        self.frame(Vec::new());
        while self.editor.is_busy() {
            self.frame(Vec::new());
        }
    }

    /// Asks as a screen reader would, for one frame that is not timed.
    fn find(&mut self, label: &str) -> Option<Rect> {
        self.context.enable_accesskit();
        let tree = self.pass(Vec::new()).platform_output.accesskit_update;
        self.context.disable_accesskit();
        let mut nodes = tree?.nodes.into_iter();
        let (_, node) = nodes.find(|(_, node)| node.label() == Some(label))?;
        let bounds = node.bounds()?;
        let corner = |x: f64, y: f64| Pos2::new(x as f32, y as f32);
        Some(Rect::from_min_max(
            corner(bounds.x0, bounds.y0),
            corner(bounds.x1, bounds.y1),
        ))
    }

    fn amount(&self) -> Option<Value> {
        let graph = self.editor.document().graph();
        graph.input("Amount")?.default.clone()
    }

    /// Sweeps the slider to and fro, and gives the times of the press, of the frames in which it
    /// changed the graph, and of the release.
    fn drag_slider(&mut self) -> Result<Vec<Duration>, &'static str> {
        let slider = self.find("Amount slider").ok_or("there is no slider")?;
        let button = |pressed| Event::PointerButton {
            pos: slider.center(),
            button: PointerButton::Primary,
            pressed,
            modifiers: Modifiers::NONE,
        };
        self.frame(vec![Event::PointerMoved(slider.center())]);
        let mut times = vec![self.frame(vec![button(true)])];
        for step in 1..=4 * FRAMES {
            let swing = (step as f32 * 0.13).sin() * slider.width() * 0.4;
            let pointer = slider.center() + vec2(swing, 0.0);
            let before = self.amount();
            let time = self.frame(vec![Event::PointerMoved(pointer)]);
            if self.amount() != before {
                times.push(time);
            }
            if times.len() + 1 == FRAMES {
                times.push(self.frame(vec![button(false)]));
                return Ok(times);
            }
        }
        Err("the slider does not change the graph")
    }
}

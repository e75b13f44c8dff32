//! Working on while a compilation takes its time.

use crate::user::User;
use egui::{Key, Modifiers, PointerButton, pos2, vec2};
use egui_kittest::kittest::Queryable;
use std::path::Path;
use std::sync::{Arc, Mutex, RwLock};
use std::thread::ThreadId;
use texgraph::{Config, DiskFiles, Files};

const GRAPH: &str = r#"Graph(
    nodes: {
        "noise": (type: "noise/perlin", at: (0, 0)),
        "soft": (type: "filter/blur", wires: {"in": "noise"}, at: (200, 0)),
        "slow": (type: "source/bitmap", values: {"file": "slow.png"}, at: (0, 350)),
    },
    outputs: {"base_color": "soft"},
)"#;

/// The disk, on which another thread's reading of a picture waits while the gate is locked.
#[derive(Clone)]
struct SlowDisk {
    gate: Arc<RwLock<()>>,
    windows_thread: ThreadId,
    reads_by_window: Arc<Mutex<usize>>,
}

impl Files for SlowDisk {
    fn read(&self, path: &Path, limit: usize) -> std::io::Result<Vec<u8>> {
        if path.ends_with("slow.png") {
            if std::thread::current().id() == self.windows_thread {
                *self.reads_by_window.lock().unwrap() += 1;
            } else {
                drop(self.gate.read());
            }
        }
        DiskFiles.read(path, limit)
    }
}

fn impatient_user() -> (User, SlowDisk) {
    let disk = SlowDisk {
        gate: Arc::default(),
        windows_thread: std::thread::current().id(),
        reads_by_window: Arc::default(),
    };
    let mut user = User::opening_with(GRAPH, Config::default().files(disk.clone()), None);
    user.rest();
    user.waits_for_compiling = false;
    *disk.reads_by_window.lock().unwrap() = 0;
    (user, disk)
}

#[test]
fn a_slider_follows_the_pointer_and_the_last_value_wins() {
    let (mut user, disk) = impatient_user();
    let before = user.picture();
    user.click("node soft");
    let gate = disk.gate.write().unwrap();

    let slider = user.find("radius slider");
    user.harness.hover_at(slider.left_center());
    user.button(slider.center(), PointerButton::Primary, true);
    let mut last = 0.0;
    for across in [0.6, 0.7, 0.8] {
        user.harness.hover_at(slider.lerp_inside(vec2(across, 0.5)));
        user.look();
        let written: f32 = user.value("soft", "radius").unwrap().parse().unwrap();
        let shown = user.harness.get_by_label("radius field").value().unwrap();
        assert_eq!(shown.parse(), Ok(written));
        assert!(written > last);
        last = written;
    }
    let end = slider.lerp_inside(vec2(0.8, 0.5));
    user.button(end, PointerButton::Primary, false);
    user.wait_until(|user| user.sees("Compiling…"));

    drop(gate);
    let after = user.picture();
    assert!(!user.sees("Compiling…"));
    assert_ne!(after, before);
    let mut fresh = User::opening(&user.text());
    fresh.click("node soft");
    assert_eq!(after, fresh.picture());
    assert_eq!(*disk.reads_by_window.lock().unwrap(), 0);
}

#[test]
fn new_and_renamed_nodes_have_their_pins_and_refusals_come_at_once() {
    let (mut user, disk) = impatient_user();
    let _gate = disk.gate.write().unwrap();

    let clear = pos2(user.find("node soft").left(), user.find("node slow").top());
    user.harness.hover_at(clear);
    user.press(Modifiers::NONE, Key::Space);
    user.enter("color/levels");
    assert!(user.sees("input in of levels") && user.sees("output out of levels"));
    assert!(user.sees("in_low slider"));

    user.fill("Node name field", "noise");
    assert!(user.graph().nodes.contains_key("levels"));
    assert!(user.reads("already"));
    user.fill("Node name field", "tone");
    assert!(user.sees("input in of tone") && !user.sees("node levels"));
    user.drag_onto("output out of soft", "input in of tone");
    assert_eq!(user.graph().nodes["tone"].wires["in"], "soft");
}

#[test]
fn a_new_group_can_be_entered_before_it_is_compiled() {
    let (mut user, disk) = impatient_user();
    user.click("node soft");
    let gate = disk.gate.write().unwrap();
    user.control(Key::G);
    user.press(Modifiers::NONE, Key::Enter);
    user.double_click("node group");
    assert!(user.sees("input in of soft") && !user.sees("node noise"));

    drop(gate);
    user.rest();
    assert!(user.sees("input in of soft") && !user.sees("node noise"));
}

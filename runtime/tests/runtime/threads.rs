//! Running with no threads.

use crate::{bake, noise, pass, plan_for};
use rayon::prelude::*;
use std::sync::Arc;
use texgraph_compiler::Algorithm;
use texgraph_images::Image;
use texgraph_runtime::{Runtime, RuntimeOptions};

/// The images of a fused pass and of several whole-image steps.
fn bake_some(runtime: &Runtime) -> Vec<Arc<Image>> {
    let size = [131, 67];
    let plans = [
        pass(size, "value = sin(value * amount);", 7.0),
        plan_for(&Algorithm::Blur { sigma: 5.0 }, size, 1, &[0]),
        plan_for(&Algorithm::Distance { range: 9.0 }, size, 1, &[0]),
        plan_for(&Algorithm::Regions { seed: 1 }, size, 1, &[0]),
    ];
    let picture = noise(size, 1, 1);
    let images = plans.iter().flat_map(|plan| bake(runtime, plan, &picture));
    images.collect()
}

#[test]
fn with_no_threads_the_bits_are_the_same() {
    let alone = bake_some(&Runtime::new(RuntimeOptions::default().no_threads()));
    assert!(alone == bake_some(&Runtime::new(RuntimeOptions::default().threads(3))));
}

#[test]
fn with_no_threads_the_caller_works_and_is_left_outside_any_pool() {
    let runtime = Runtime::new(RuntimeOptions::default().no_threads());
    let caller = std::thread::current().id();
    let is_caller = |_| runtime.install(|| std::thread::current().id() == caller);
    assert!(runtime.install(|| (0..1000).into_par_iter().all(is_caller)));
    assert_eq!(rayon::current_thread_index(), None);

    // A panic reaches the caller, as it does from a worker.
    let panicking = std::panic::AssertUnwindSafe(|| runtime.install(|| panic!("on purpose")));
    assert!(std::panic::catch_unwind::<_, ()>(panicking).is_err());
    assert_eq!(rayon::current_thread_index(), None);
}

/// These count a process's threads, so each runs in a process of its own.
#[cfg(target_os = "linux")]
mod in_own_process {
    use super::*;
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    const NOBODY: u32 = 65_534;

    fn thread_count() -> usize {
        std::fs::read_dir("/proc/self/task").unwrap().count()
    }

    /// Runs one of the ignored tests below, after a shell command.
    fn run(name: &str, setup: &str, user: Option<u32>) {
        let mut command = Command::new("bash");
        // Another user may be unable to reach the program by its path, so it is passed open.
        let program = std::fs::File::open(std::env::current_exe().unwrap()).unwrap();
        command.stdin(program);
        command.args([
            "-c",
            &format!(r#"{setup}; exec /proc/self/fd/0 "$@""#),
            "test",
        ]);
        command.args(["--ignored", "--exact", "--test-threads=1"]);
        command.arg(format!("threads::in_own_process::{name}"));
        if let Some(user) = user {
            command.uid(user);
        }
        let output = command.output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("1 passed"), "{output:?}");
    }

    #[test]
    fn with_no_threads_none_is_started() {
        run("asking_for_none", "true", None);
    }

    #[test]
    fn a_limit_on_threads_is_no_error() {
        // The limit does not bind the superuser.
        let is_root = std::fs::metadata("/proc/self").unwrap().uid() == 0;
        run("under_a_limit", "ulimit -u 1", is_root.then_some(NOBODY));
    }

    #[test]
    #[ignore = "another test runs it as a process of its own"]
    fn asking_for_none() {
        let before = thread_count();
        let runtime = Runtime::new(RuntimeOptions::default().no_threads());
        bake_some(&runtime);
        assert_eq!(thread_count(), before);
    }

    #[test]
    #[ignore = "another test runs it as a process of its own"]
    fn under_a_limit() {
        if std::thread::Builder::new().spawn(|| ()).is_ok() {
            eprintln!("skipped: this system does not enforce the limit");
            return;
        }
        let limited = bake_some(&Runtime::new(RuntimeOptions::default()));
        assert!(limited == bake_some(&Runtime::new(RuntimeOptions::default().no_threads())));
    }
}

//! A bake that is fully cached loads no driver.
#![cfg(target_os = "linux")]

use crate::command::{Sandbox, report};
use texgraph::Backend;
use texgraph_tests::backends;

const GRAPH: &str =
    r#"Graph(size: (16, 16), nodes: {"n": (type: "noise/perlin")}, outputs: {"a": "n"})"#;

/// Whether a bake on the GPU started the Vulkan loader, and how many passes it ran.
fn bake(sandbox: &Sandbox, seed: &str, variables: &[(&str, &str)]) -> (bool, u64) {
    let mut command = sandbox.command(&["bake", "g.ron", "--json", "--seed", seed]);
    command.env("TEXGRAPH_BACKEND", "gpu");
    command.env("VK_LOADER_DEBUG", "all");
    command.env("XDG_DATA_HOME", sandbox.path("data"));
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let (status, report) = report(&output);
    assert_eq!(status, 0, "{report}");
    assert_eq!(report["graphs"][0]["backend"], "gpu");
    let has_loaded = String::from_utf8_lossy(&output.stderr).contains("icd");
    (
        has_loaded,
        report["graphs"][0]["passes_run"].as_u64().unwrap(),
    )
}

#[test]
fn a_driver_is_loaded_only_to_compute_or_when_the_installation_has_changed() {
    if !backends().contains(&Backend::Gpu) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", GRAPH);
    assert_eq!(bake(&sandbox, "1", &[]), (true, 1));
    let first = sandbox.read("out/g_a.png");
    assert_eq!(bake(&sandbox, "1", &[]), (false, 0));
    assert_eq!(bake(&sandbox, "2", &[]), (true, 1));
    assert_eq!(bake(&sandbox, "1", &[]), (false, 0));
    assert!(sandbox.read("out/g_a.png") == first);

    // The adapter is looked for again, and turns out to be the same.
    assert_eq!(bake(&sandbox, "1", &[("WGPU_UNKNOWN", "1")]), (true, 0));
    for manifest in ["{}", "{ }"] {
        sandbox.write("data/vulkan/icd.d/other.json", manifest);
        assert_eq!(bake(&sandbox, "1", &[]), (true, 0));
        assert_eq!(bake(&sandbox, "1", &[]), (false, 0));
    }

    // With no driver left, what the GPU once made is not passed off as its work.
    let mut command = sandbox.command(&["bake", "g.ron", "--json", "--seed", "1"]);
    command.env("TEXGRAPH_BACKEND", "gpu");
    for variable in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"] {
        command.env(variable, sandbox.path("none.json"));
    }
    assert_eq!(report(&command.output().unwrap()).0, 1);
}

//! `texgraph info`: a graph's inputs, outputs, pictures and cost.

use super::costs::say_costs;
use super::describe::say_inputs;
use super::{Context, output_targets};
use crate::arguments::OneGraph;
use crate::report::{Report, count, mebibytes};
use serde_json::json;
use texgraph::json::{self, Json};
use texgraph::plan::peak_memory_of_bake;
use texgraph::{Compiled, Export, Progress, Session, Severity};

pub(super) fn run(context: &mut Context, arguments: &OneGraph) -> Option<()> {
    context.report.declare(&[
        "project",
        "doc",
        "size",
        "inputs",
        "variants",
        "outputs",
        "materials",
        "pictures",
        "flat_nodes",
        "passes",
        "peak_memory",
        "costs",
    ]);
    let compiled = compile_without_mesh_maps(context, arguments)?;
    let report = &mut context.report;

    let [width, height] = compiled.size();
    report.say(&format!("{}: {width}x{height}", arguments.file.display()));
    report.set("size", json!([width, height]));
    let doc = compiled.graph().doc.as_str();
    for line in doc.lines() {
        report.say(line);
    }
    report.set("doc", doc.into());

    if let Some(project) = context.session.project() {
        let path = project.path().to_string_lossy();
        report.say(&format!("\nproject\n  {path}"));
        report.set("project", path.into());
    }
    describe_inputs(report, &compiled);
    describe_variants(report, &compiled);
    describe_outputs(report, &compiled);
    describe_materials(report, &compiled);

    let pictures = compiled.pictures_needed();
    if !pictures.is_empty() {
        report.say(&format!("\npictures\n  {}", pictures.join("\n  ")));
    }
    report.set("pictures", pictures.into());
    report.set("flat_nodes", compiled.flat_node_count().into());
    if !compiled.has_errors() {
        describe_cost(report, &context.session, &compiled);
    }
    Some(())
}

/// Whoever asks which mesh maps a graph needs cannot be expected to have supplied them. Blank ones
/// stand in, and the errors that this mends are reported as warnings.
fn compile_without_mesh_maps(context: &mut Context, arguments: &OneGraph) -> Option<Compiled> {
    let (graph, options) = context.open(arguments)?;
    let as_given = context.session.compile(graph, &options);
    let mut missing = as_given.mesh_maps_needed();
    missing.retain(|name| !arguments.settings.supplies(name));
    if missing.is_empty() || arguments.settings.mesh().is_some() {
        context.report.add_all(as_given.diagnostics());
        return Some(as_given);
    }

    let options = options.blank_pictures(&missing);
    let with_blanks = context.session.compile(as_given.graph().clone(), &options);
    let mut mended = Vec::new();
    for diagnostic in as_given.diagnostics() {
        if !with_blanks.diagnostics().contains(diagnostic) {
            mended.push(diagnostic.clone().with_severity(Severity::Warning));
        }
    }
    context.report.add_all(&mended);
    context.report.add_all(with_blanks.diagnostics());
    Some(with_blanks)
}

fn describe_inputs(report: &mut Report, compiled: &Compiled) {
    let ports = &compiled.graph().inputs;
    say_inputs(report, ports);
    let mut entries = Vec::new();
    for port in ports {
        let value = compiled.input(&port.name).and_then(|input| input.value);
        let mut entry = json::port(port);
        entry["value"] = value.map_or(Json::Null, |value| json::port_value(port, &value));
        entries.push(entry);
    }
    report.set("inputs", entries.into());
}

fn describe_variants(report: &mut Report, compiled: &Compiled) {
    let graph = compiled.graph();
    if !graph.variants.is_empty() {
        report.say("\nvariants");
    }
    let values = &json::graph(graph)["variants"];
    let mut entries = Vec::new();
    for (name, written) in &graph.variants {
        let pairs = written.iter();
        let pairs: Vec<String> = pairs
            .map(|(input, value)| format!("{input}={value}"))
            .collect();
        report.say(format!("  {name:16} {}", pairs.join(", ")).trim_end());
        entries.push(json!({"name": name.as_str(), "values": values[name.as_str()]}));
    }
    report.set("variants", entries.into());
}

fn describe_outputs(report: &mut Report, compiled: &Compiled) {
    report.say("\noutputs");
    let mut entries = Vec::new();
    for (name, target) in compiled.outputs().iter().zip(output_targets(compiled)) {
        let kind = compiled.kind(&target).map(|kind| kind.to_string());
        let shown = kind.as_deref().unwrap_or("cannot be made");
        report.say(&format!("  {name:16} {shown}"));
        entries.push(json!({"name": name.as_str(), "kind": kind}));
    }
    report.set("outputs", entries.into());
}

fn describe_materials(report: &mut Report, compiled: &Compiled) {
    let materials = &compiled.graph().materials;
    if !materials.is_empty() {
        report.say("\nmaterials");
    }
    let mut entries = Vec::new();
    for (name, material) in materials {
        let mut maps = serde_json::Map::new();
        for (role, output) in &material.maps {
            maps.insert(role.to_string(), output.as_str().into());
        }
        let roles: Vec<&str> = material.maps.keys().map(|role| role.as_str()).collect();
        let mut line = format!("  {name:16} {}", roles.join(", "));
        if !material.tiles.is_empty() {
            line += &format!(" on the tiles {:?}", material.tiles);
        }
        report.say(&line);
        entries.push(json!({"name": name.as_str(), "maps": maps, "tiles": material.tiles}));
    }
    report.set("materials", entries.into());
}

fn describe_cost(report: &mut Report, session: &Session, compiled: &Compiled) {
    let costs = compiled.estimate_costs().nodes();
    say_costs(
        report,
        "\ncostliest nodes, roughly (`bake --profile` measures them)",
        &costs,
    );
    report.set("costs", json::node_costs(&costs));

    let plan = compiled.plan();
    let bake = session.start_bake(compiled, &Export::new("", "map"), Progress::default());
    // A graph that cannot be baked as it is, such as one with no outputs, still has a plan.
    let peak_bytes = bake
        .peak_memory()
        .unwrap_or_else(|_| peak_memory_of_bake(&plan));
    let nodes = count(compiled.flat_node_count(), "node");
    let passes = count(plan.steps.len(), "pass");
    let peak = mebibytes(peak_bytes);
    report.say(&format!(
        "\n{nodes} in {passes}, with {peak} of images and files at the peak"
    ));
    report.set("passes", plan.steps.len().into());
    report.set("peak_memory", peak_bytes.into());
}

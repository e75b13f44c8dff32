//! `texgraph sample`: each output's statistics, and chosen texels.

use super::{Context, output_targets};
use crate::arguments::OneGraph;
use crate::report::Report;
use serde_json::{Map, Value, json};
use texgraph::{Code, Diagnostic, Image};

pub(super) fn run(context: &mut Context, arguments: &OneGraph, texels: &[[u32; 2]]) -> Option<()> {
    context.report.declare(&["size", "outputs"]);
    let compiled = context.compile(arguments)?;
    let [width, height] = compiled.size();
    if let Some([x, y]) = texels.iter().find(|[x, y]| *x >= width || *y >= height) {
        let message = format!("the texel {x},{y} is outside the {width}x{height} image");
        let error = Diagnostic::error(Code::OUT_OF_RANGE, message);
        return context
            .report
            .fail(error.with_help("columns and rows count from 0"));
    }
    let targets = output_targets(&compiled);
    let rendered = context.render(&compiled, &targets)?;

    let report = &mut context.report;
    let mut outputs = Map::new();
    for (position, name) in compiled.outputs().iter().enumerate() {
        let image = report.accept(rendered.image(position))?;
        let kind = compiled.kind(&targets[position])?.to_string();
        report.say(&format!("{name}: {kind}, {width}x{height}"));

        let [min, mean, max] = statistics(&image);
        say_channels(report, "min", &min);
        say_channels(report, "mean", &mean);
        say_channels(report, "max", &max);
        let mut at = Vec::new();
        for &[x, y] in texels {
            if let Some(texel) = image.texel(x, y) {
                let channels = texel[..image.channels()].to_vec();
                say_channels(report, &format!("{x},{y}"), &channels);
                at.push(channels);
            }
        }
        let entry = json!({"kind": kind, "min": min, "mean": mean, "max": max, "at": at});
        outputs.insert(name.to_string(), entry);
    }
    report.set("size", json!([width, height]));
    report.set("outputs", Value::Object(outputs));
    Some(())
}

fn say_channels(report: &Report, label: &str, channels: &[f32]) {
    let numbers: Vec<String> = channels.iter().map(f32::to_string).collect();
    report.say(&format!("  {label:9} {}", numbers.join("  ")));
}

/// Each channel's least, mean and greatest value. A NaN shows in the mean alone.
fn statistics(image: &Image) -> [Vec<f32>; 3] {
    let mut min = Vec::new();
    let mut mean = Vec::new();
    let mut max = Vec::new();
    for plane in image.planes() {
        let sum: f64 = plane.iter().copied().map(f64::from).sum();
        min.push(plane.iter().copied().fold(f32::NAN, f32::min));
        mean.push((sum / plane.len() as f64) as f32);
        max.push(plane.iter().copied().fold(f32::NAN, f32::max));
    }
    [min, mean, max]
}

//! `texgraph sample`.

use super::{Context, output_targets};
use crate::arguments::OneGraph;
use serde_json::{Map, Value, json};
use texgraph::{Code, Diagnostic, Image};

pub(super) fn run(context: &mut Context, graph: &OneGraph, texels: &[[u32; 2]]) -> Option<()> {
    context.report.declare(&["size", "outputs"]);
    let compiled = context.compile(graph)?;
    let [width, height] = compiled.size();
    if let Some([x, y]) = texels.iter().find(|[x, y]| *x >= width || *y >= height) {
        let error = Diagnostic::error(
            Code::OUT_OF_RANGE,
            format!("the texel {x},{y} is outside the {width}x{height} image"),
        );
        return context
            .report
            .accept(Err(error.with_help("columns and rows count from 0")));
    }
    let targets = output_targets(&compiled);
    let rendered = context.render(&compiled, &targets)?;
    let mut outputs = Map::new();
    for (position, name) in compiled.outputs().iter().enumerate() {
        let (image, kind) = (
            context.report.accept(rendered.image(position))?,
            compiled.kind(&targets[position])?,
        );
        let [min, mean, max] = statistics(&image);
        let at: Vec<Vec<f32>> = texels
            .iter()
            .filter_map(|&[x, y]| Some(image.texel(x, y)?[..image.channels()].to_vec()))
            .collect();
        context
            .report
            .say(&format!("{name}: {kind}, {width}x{height}"));
        let labels = ["min", "mean", "max"]
            .map(String::from)
            .into_iter()
            .chain(texels.iter().map(|[x, y]| format!("{x},{y}")));
        for (label, values) in labels.zip([&min, &mean, &max].into_iter().chain(&at)) {
            context.report.say(&format!(
                "  {label:9} {}",
                values
                    .iter()
                    .map(f32::to_string)
                    .collect::<Vec<_>>()
                    .join("  ")
            ));
        }
        outputs.insert(
            name.to_string(),
            json!({"kind": kind.to_string(), "min": min, "mean": mean, "max": max, "at": at}),
        );
    }
    context.report.set("size", json!([width, height]));
    context.report.set("outputs", Value::Object(outputs));
    Some(())
}

/// Each channel's least, mean and greatest value. A NaN shows in the mean alone.
fn statistics(image: &Image) -> [Vec<f32>; 3] {
    let each = |measure: fn(&[f32]) -> f32| image.planes().map(measure).collect();
    [
        each(|plane| plane.iter().copied().fold(f32::NAN, f32::min)),
        each(|plane| {
            (plane.iter().copied().map(f64::from).sum::<f64>() / plane.len() as f64) as f32
        }),
        each(|plane| plane.iter().copied().fold(f32::NAN, f32::max)),
    ]
}

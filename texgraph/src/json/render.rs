//! The calls that compute or plan images: `render`, `preview`, `costs` and `plan`.

use super::documents::GraphSource;
use super::options::JsonOptions;
use super::reply::Contents;
use super::request::{bad_request, named};
use super::{Failure, Json, Reply, node_costs};
use crate::preview::{PreviewShape, encode_srgb_png};
use crate::{Compiled, Diagnostic, Options, Progress, Rendered, Session, Target};
use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Render {
    pub(super) graph: GraphSource,
    #[serde(default)]
    pub(super) options: JsonOptions,
    /// By default, the outputs.
    targets: Option<Vec<JsonTarget>>,
    #[serde(default)]
    encoding: Encoding,
    /// Whether a broken graph gives the images that it can, in place of a failure.
    #[serde(default)]
    partial: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonTarget {
    output: Option<String>,
    node: Option<Vec<String>>,
    port: Option<String>,
    map: Option<String>,
    preset: Option<String>,
    /// Left, top, width and height.
    rectangle: Option<[u32; 4]>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Encoding {
    #[default]
    F32,
    Rgba8,
}

/// A target, with what the reply says of it.
struct Wanted {
    name: String,
    target: Target,
    size: [u32; 2],
}

impl Render {
    pub(super) fn run(
        &self,
        session: &Session,
        compiled: &Compiled,
        progress: &Progress,
    ) -> Result<Reply, Failure> {
        if !self.partial {
            refuse_errors(compiled.diagnostics())?;
        }
        let wanted: Vec<Wanted> = match &self.targets {
            Some(targets) => {
                let read = targets.iter().map(|target| target.read(compiled));
                read.collect::<Result<_, _>>()?
            }
            None => outputs(compiled),
        };
        let rendered = render(session, compiled, &wanted, progress)?;
        let diagnostics = [compiled.diagnostics(), rendered.diagnostics()].concat();
        if !self.partial {
            refuse_errors(&diagnostics)?;
        }

        let mut reply = Reply::default();
        let mut images = Vec::new();
        for (position, wanted) in wanted.iter().enumerate() {
            let mut image = json!({
                "name": wanted.name,
                "size": wanted.size,
                "kind": rendered.kind(position).map(|kind| kind.to_string()),
                "key": compiled.key(&wanted.target),
                "channels": null,
                "buffer": null,
                "error": null,
            });
            match self.fetch(&rendered, position) {
                Ok((channels, contents)) => {
                    image["channels"] = channels.into();
                    image["buffer"] = reply.attach(contents).into();
                }
                Err(error) if self.partial => image["error"] = json!(error),
                Err(error) => return Err(error.into()),
            }
            images.push(image);
        }
        reply.json = json!({
            "images": images,
            "diagnostics": diagnostics,
            "backend": rendered.backend().name(),
            "passes_run": rendered.stats().passes_run,
            "notes": rendered.notes(),
        });
        Ok(reply)
    }

    /// A target's number of channels, and its texels.
    fn fetch(&self, rendered: &Rendered, target: usize) -> Result<(usize, Contents), Diagnostic> {
        Ok(match self.encoding {
            Encoding::Rgba8 => (4, Contents::Bytes(rendered.rgba8(target)?)),
            Encoding::F32 => {
                let image = rendered.image(target)?;
                (image.channels(), Contents::Floats(image))
            }
        })
    }
}

impl JsonTarget {
    fn read(&self, compiled: &Compiled) -> Result<Wanted, Diagnostic> {
        let (name, target) = match (
            &self.output,
            &self.node,
            &self.port,
            &self.map,
            &self.preset,
        ) {
            (Some(output), None, None, None, None) => (output.clone(), Target::output(output)),
            (None, Some(path), None, None, None) => (path.join("/"), Target::node(path)),
            (None, Some(path), Some(port), None, None) => {
                let name = format!("{}.{port}", path.join("/"));
                (name, Target::node(path).port(port))
            }
            (None, None, None, Some(map), Some(preset)) => {
                (map.clone(), Target::map(named(preset)?, map))
            }
            _ => {
                return Err(bad_request(
                    "a target is an `output`, a `node` with any `port`, or a `map` with its `preset`",
                ));
            }
        };
        let size = compiled.size();
        let mut wanted = Wanted { name, target, size };
        if let Some([left, top, width, height]) = self.rectangle {
            wanted.size = [width, height];
            wanted.target = wanted.target.rectangle([left, top], wanted.size);
        }
        Ok(wanted)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Preview {
    pub(super) graph: GraphSource,
    #[serde(default)]
    pub(super) options: JsonOptions,
    /// With none, both shapes are shown above the maps.
    shape: Option<Shape>,
    side: Option<u32>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Sphere,
    Plane,
}

impl Preview {
    const DEFAULT_SIDE: u32 = 512;

    pub(super) fn run(
        &self,
        session: &Session,
        compiled: &Compiled,
        progress: &Progress,
    ) -> Result<Reply, Failure> {
        refuse_errors(compiled.diagnostics())?;
        let rendered = render(session, compiled, &outputs(compiled), progress)?;
        refuse_errors(rendered.diagnostics())?;
        let side = self.side.unwrap_or(Self::DEFAULT_SIDE);
        let picture = match self.shape {
            Some(Shape::Sphere) => rendered.lit(PreviewShape::Sphere, side),
            Some(Shape::Plane) => rendered.lit(PreviewShape::Plane, side),
            None => rendered.preview(),
        }?;
        let mut reply = Reply::default();
        let buffer = reply.attach(Contents::Bytes(encode_srgb_png(&picture)));
        reply.json = json!({
            "buffer": buffer,
            "size": picture.size(),
            "diagnostics": compiled.diagnostics(),
        });
        Ok(reply)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Costs {
    pub(super) graph: GraphSource,
    #[serde(default)]
    pub(super) options: JsonOptions,
    #[serde(default)]
    inside: Vec<String>,
    /// Whether to time the nodes, in place of an estimate.
    #[serde(default)]
    measure: bool,
}

impl Costs {
    pub(super) fn run(
        &self,
        session: &Session,
        compiled: &Compiled,
        progress: &Progress,
    ) -> Result<Json, Failure> {
        let costs = if self.measure {
            refuse_errors(compiled.diagnostics())?;
            session.profile(compiled, progress.clone())?
        } else {
            compiled.estimate_costs()
        };
        Ok(json!({"nodes": node_costs(&costs.within(&self.inside))}))
    }
}

/// The reply to `plan`, with the texels of each picture that the plan reads.
pub(super) fn plan(session: &mut Session, compiled: &Compiled, options: &Options) -> Reply {
    let mut reply = Reply::default();
    let mut pictures = serde_json::Map::new();
    let plan = session.export_plan(compiled, options);
    // What is drawn has no path, so only the plan names it.
    let listed = plan.pictures.iter().map(|need| need.reference.as_str());
    let references: IndexSet<&str> = compiled
        .pictures_needed()
        .into_iter()
        .chain(listed)
        .collect();
    for reference in references {
        let Some(picture) = compiled.picture(reference) else {
            continue;
        };
        let image = picture.image();
        let entry: Json = json!({
            "size": image.size(),
            "channels": image.channels(),
            "linear": picture.is_linear(),
            "buffer": reply.attach(Contents::Floats(image.clone())),
        });
        pictures.insert(reference.into(), entry);
    }
    reply.json = json!({
        "plan": plan,
        "pictures": pictures,
        "diagnostics": compiled.diagnostics(),
    });
    reply
}

fn outputs(compiled: &Compiled) -> Vec<Wanted> {
    let mut wanted = Vec::new();
    for name in compiled.outputs() {
        wanted.push(Wanted {
            name: name.to_string(),
            target: Target::output(name.as_str()),
            size: compiled.size(),
        });
    }
    wanted
}

fn render(
    session: &Session,
    compiled: &Compiled,
    wanted: &[Wanted],
    progress: &Progress,
) -> Result<Rendered, Diagnostic> {
    let targets: Vec<Target> = wanted.iter().map(|one| one.target.clone()).collect();
    let render = session.start_render(compiled, &targets, progress.clone());
    render.finish()
}

pub(super) fn refuse_errors(diagnostics: &[Diagnostic]) -> Result<(), Failure> {
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Failure(diagnostics.to_vec()));
    }
    Ok(())
}

//! Keeping the thumbnails and the preview up to date, off the window's thread.
//!
//! Pictures are made in two passes, with at most one of each running:
//!
//! - The *quick* pass makes the thumbnails that are stale and a draft of the preview, from the
//!   small compilation. It is never cancelled, so pictures keep arriving during a drag. Changes
//!   that come while it runs are taken up together by the next one.
//! - The *fine* pass makes the preview at full size, once the graph has been still for a moment.
//!   It is cancelled when a quick pass finds that another preview is wanted.
//!
//! What is stale is decided by keys and not by edits, so moving or renaming a node renders no new
//! preview. A result is shown only if it is still wanted: thumbnails must be of the instance on the
//! canvas, and a fine preview must have the [`Identity`] that was last asked for.

use crate::task::Task;
use crate::workspace::Workspace;
use egui::{Color32, ColorImage, Context, TextureHandle, TextureOptions};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use texgraph::Key;
use texgraph::preview::PreviewShape;
use texgraph::{Compiled, Diagnostic, Name, Progress, Rendered, Target};

/// How many seconds a graph must be still before the fine pass starts.
const SETTLING_TIME: f64 = 0.15;
const DRAFT_SIDE: u32 = 160;

/// What the preview should show.
#[derive(Clone, PartialEq)]
pub(crate) enum Subject {
    /// The outputs on a shape, in a picture of this side.
    Lit(PreviewShape, u32),
    Flat(Target),
}

/// What the window asks to see. When it changes, some pictures may be stale.
#[derive(PartialEq)]
struct Request {
    revision: u64,
    instance: Vec<Name>,
    subject: Subject,
}

/// Everything that a preview's pixels depend on.
#[derive(Clone, PartialEq)]
struct Identity {
    subject: Subject,
    images: Vec<KeyedImage>,
}

/// An image to make, for the output or the node of this name.
#[derive(Clone, PartialEq)]
struct KeyedImage {
    name: Name,
    target: Target,
    key: Key,
}

#[derive(Default)]
pub(crate) struct Pictures {
    /// By the node's id, for the instance on the canvas.
    thumbnails: HashMap<Name, (Key, TextureHandle)>,
    preview: Option<(Arc<ColorImage>, TextureHandle)>,
    /// What the last quick pass was started for.
    request: Option<Request>,
    /// The preview that it found to be wanted. `None` if there can be none.
    wanted: Option<Identity>,
    /// Whether a fine pass has yet to start for `wanted`.
    needs_fine: bool,
    changed_at: f64,
    quick: Option<Task<QuickPictures>>,
    fine: Option<Task<(Identity, ColorImage)>>,
}

struct QuickPictures {
    instance: Vec<Name>,
    thumbnails: Vec<(KeyedImage, ColorImage)>,
    draft: Option<ColorImage>,
}

impl Pictures {
    pub(crate) fn thumbnail(&self, id: &str) -> Option<&TextureHandle> {
        self.thumbnails.get(id).map(|(_, texture)| texture)
    }

    pub(crate) fn preview(&self) -> Option<&(Arc<ColorImage>, TextureHandle)> {
        self.preview.as_ref()
    }

    pub(crate) fn is_busy(&self, workspace: &Workspace) -> bool {
        let revision = self.request.as_ref().map(|request| request.revision);
        let is_stale = revision != Some(workspace.revision);
        is_stale || self.quick.is_some() || self.fine.is_some() || self.needs_fine
    }

    /// Takes up the passes that have ended and starts those that are due. Called once a frame.
    pub(crate) fn update(
        &mut self,
        context: &Context,
        workspace: &mut Workspace,
        subject: Subject,
    ) {
        self.receive_quick(context, workspace);
        self.receive_fine(context, workspace);

        let now = context.input(|input| input.time);
        let request = Request {
            revision: workspace.revision,
            instance: workspace.instance.clone(),
            subject,
        };
        if self.request.as_ref() != Some(&request) {
            self.changed_at = now;
            if self.quick.is_none() {
                self.start_quick(context, workspace, request);
            }
        }

        if !self.needs_fine {
            return;
        }
        if now - self.changed_at < SETTLING_TIME {
            context.request_repaint_after(Duration::from_secs_f64(SETTLING_TIME));
        } else if self.quick.is_none() && self.fine.is_none() {
            self.start_fine(context, workspace);
        }
    }

    fn start_quick(&mut self, context: &Context, workspace: &Workspace, request: Request) {
        if self
            .request
            .as_ref()
            .is_some_and(|last| last.instance != request.instance)
        {
            self.thumbnails.clear();
        }
        let stale = self.stale_thumbnails(workspace);
        let draft = self.want_preview(Identity::of(&request.subject, &workspace.compiled));
        self.request = Some(request);
        if stale.is_empty() && draft.is_none() {
            return;
        }

        // One render makes both: the draft's images, and then the thumbnails.
        let mut targets = draft.as_ref().map(Identity::targets).unwrap_or_default();
        let first_thumbnail = targets.len();
        targets.extend(stale.iter().map(|image| image.target.clone()));
        let progress = Progress::default();
        let render = workspace
            .session
            .start_render(&workspace.small, &targets, progress.clone());
        let size = workspace.small.size();
        let instance = workspace.instance.clone();
        self.quick = Some(Task::start(context, progress, move || {
            let rendered = render.finish()?;
            let mut thumbnails = Vec::new();
            for (position, image) in (first_thumbnail..).zip(stale) {
                if let Ok(picture) = flat(&rendered, position, size) {
                    thumbnails.push((image, picture));
                }
            }
            let draft = draft.and_then(|draft| draft.draw(&rendered, size, DRAFT_SIDE).ok());
            Ok(QuickPictures {
                instance,
                thumbnails,
                draft,
            })
        }));
    }

    /// Drops the thumbnails of nodes that are gone or broken, and lists those to make. A stale one
    /// stays on show until its successor arrives.
    fn stale_thumbnails(&mut self, workspace: &Workspace) -> Vec<KeyedImage> {
        let graph = workspace.graph();
        self.thumbnails.retain(|id, _| graph.nodes.contains_key(id));
        let mut stale = Vec::new();
        for id in graph.nodes.keys() {
            let target = Target::node(workspace.path_to(id));
            let Some(key) = workspace.small.key(&target) else {
                self.thumbnails.remove(id);
                continue;
            };
            if self
                .thumbnails
                .get(id)
                .is_none_or(|(shown, _)| *shown != key)
            {
                stale.push(KeyedImage {
                    name: id.clone(),
                    target,
                    key,
                });
            }
        }
        stale
    }

    /// Notes which preview is wanted, and gives it back if it is a new one, which needs a draft.
    fn want_preview(&mut self, wanted: Option<Identity>) -> Option<Identity> {
        if wanted == self.wanted {
            return None;
        }
        if let Some(fine) = &self.fine {
            fine.progress.cancel();
        }
        if wanted.is_none() {
            self.preview = None;
        }
        self.needs_fine = wanted.is_some();
        self.wanted = wanted.clone();
        wanted
    }

    fn start_fine(&mut self, context: &Context, workspace: &Workspace) {
        self.needs_fine = false;
        let Some(wanted) = self.wanted.clone() else {
            return;
        };
        let compiled = &workspace.compiled;
        let progress = Progress::default();
        let render = workspace
            .session
            .start_render(compiled, &wanted.targets(), progress.clone());
        let size = compiled.size();
        self.fine = Some(Task::start(context, progress, move || {
            let picture = wanted.draw(&render.finish()?, size, u32::MAX)?;
            Ok((wanted, picture))
        }));
    }

    fn receive_quick(&mut self, context: &Context, workspace: &mut Workspace) {
        let Some(result) = Task::finished(&mut self.quick) else {
            return;
        };
        let Some(quick) = workspace.report(result) else {
            return;
        };
        if quick.instance == workspace.instance {
            for (image, picture) in quick.thumbnails {
                let options = mipmapped(TextureOptions::LINEAR);
                let texture = context.load_texture("thumbnail", picture, options);
                self.thumbnails.insert(image.name, (image.key, texture));
            }
        }
        if let Some(draft) = quick.draft {
            self.set_preview(context, draft);
        }
    }

    fn receive_fine(&mut self, context: &Context, workspace: &mut Workspace) {
        // A cancelled pass ends in an error that is no news to the user.
        let was_cancelled = self
            .fine
            .as_ref()
            .is_some_and(|task| task.progress.is_cancelled());
        if let Some(result) = Task::finished(&mut self.fine)
            && !was_cancelled
            && let Some((identity, picture)) = workspace.report(result)
            && self.wanted == Some(identity)
        {
            self.set_preview(context, picture);
        }
    }

    fn set_preview(&mut self, context: &Context, picture: ColorImage) {
        let picture = Arc::new(picture);
        let options = mipmapped(TextureOptions::LINEAR_REPEAT);
        let texture = context.load_texture("preview", picture.clone(), options);
        self.preview = Some((picture, texture));
    }
}

impl Identity {
    /// `None` if nothing of the subject can be made.
    fn of(subject: &Subject, compiled: &Compiled) -> Option<Self> {
        let mut images = Vec::new();
        let mut add = |name: Name, target: Target| {
            if let Some(key) = compiled.key(&target) {
                images.push(KeyedImage { name, target, key });
            }
        };
        match subject {
            Subject::Lit(..) => {
                for name in compiled.outputs() {
                    add(name.clone(), Target::output(name.as_str()));
                }
            }
            Subject::Flat(target) => add(Name::from(""), target.clone()),
        }
        let subject = subject.clone();
        (!images.is_empty()).then_some(Self { subject, images })
    }

    fn targets(&self) -> Vec<Target> {
        self.images
            .iter()
            .map(|image| image.target.clone())
            .collect()
    }

    /// Its images are the first of `rendered`, and the only outputs there.
    fn draw(
        &self,
        rendered: &Rendered,
        size: [u32; 2],
        longest_side: u32,
    ) -> Result<ColorImage, Diagnostic> {
        let Subject::Lit(shape, side) = self.subject else {
            return flat(rendered, 0, size);
        };
        let picture = rendered.lit(shape, side.min(longest_side))?;
        let [width, height] = picture.size();
        let mut pixels = Vec::new();
        for y in 0..height {
            for x in 0..width {
                let [red, green, blue, _] = picture.texel(x, y).unwrap_or_default();
                pixels.push(Color32::from(egui::Rgba::from_rgb(red, green, blue)));
            }
        }
        Ok(ColorImage::new([width as usize, height as usize], pixels))
    }
}

fn mipmapped(options: TextureOptions) -> TextureOptions {
    options.with_mipmap_mode(Some(egui::TextureFilter::Linear))
}

fn flat(rendered: &Rendered, target: usize, size: [u32; 2]) -> Result<ColorImage, Diagnostic> {
    let mut bytes = rendered.rgba8(target)?;
    // The fourth number of anything but a colour is data, and would only darken the other three.
    if rendered.kind(target) != Some(texgraph::Kind::Color) {
        for alpha in bytes.iter_mut().skip(3).step_by(4) {
            *alpha = u8::MAX;
        }
    }
    Ok(ColorImage::from_rgba_unmultiplied(
        size.map(|side| side as usize),
        &bytes,
    ))
}

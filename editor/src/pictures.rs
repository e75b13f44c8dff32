//! Keeping the thumbnails and the preview up to date, off the window's thread.
//!
//! A quick pass makes the thumbnails and a draft of the preview. It is never cancelled, so that pictures keep arriving
//! during a drag. A fine pass follows once the graph is still, and the next change cancels it.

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

/// Everything that a preview's pixels depend on.
#[derive(Clone, PartialEq)]
struct Identity(Subject, Vec<(Name, Target, Key)>);

#[derive(Default)]
pub(crate) struct Pictures {
    /// By the node's id, for the instance on the canvas.
    thumbnails: HashMap<Name, (Key, TextureHandle)>,
    preview: Option<(Arc<ColorImage>, TextureHandle)>,
    /// The revision, instance and subject that the last quick pass was for.
    asked: Option<(u64, Vec<Name>, Subject)>,
    wanted: Option<Identity>,
    needs_fine: bool,
    changed_at: f64,
    quick: Option<Task<Quick>>,
    fine: Option<Task<(Identity, ColorImage)>>,
}

struct Quick {
    instance: Vec<Name>,
    thumbnails: Vec<(Name, Key, ColorImage)>,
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
        let is_stale = self
            .asked
            .as_ref()
            .is_none_or(|asked| asked.0 != workspace.revision);
        is_stale || self.quick.is_some() || self.fine.is_some() || self.needs_fine
    }

    pub(crate) fn update(
        &mut self,
        context: &Context,
        workspace: &mut Workspace,
        subject: Subject,
    ) {
        self.receive(context, workspace);
        let (now, asked) = (
            context.input(|input| input.time),
            (workspace.revision, workspace.instance.clone(), subject),
        );
        if self.asked.as_ref() != Some(&asked) {
            self.changed_at = now;
            if self.quick.is_none() {
                if self
                    .asked
                    .as_ref()
                    .is_some_and(|before| before.1 != asked.1)
                {
                    self.thumbnails.clear();
                }
                self.start_quick(context, workspace, &asked.2);
                self.asked = Some(asked);
            }
        }
        let Some(wanted) = self.wanted.clone().filter(|_| self.needs_fine) else {
            return;
        };
        if now - self.changed_at < SETTLING_TIME {
            context.request_repaint_after(Duration::from_secs_f64(SETTLING_TIME));
        } else if self.quick.is_none() && self.fine.is_none() {
            let progress = Progress::default();
            let targets: Vec<Target> = wanted
                .1
                .iter()
                .map(|(_, target, _)| target.clone())
                .collect();
            let render =
                workspace
                    .session
                    .start_render(&workspace.compiled, &targets, progress.clone());
            let size = workspace.compiled.size();
            self.needs_fine = false;
            self.fine = Some(Task::start(context, progress, move || {
                let picture = wanted.draw(&render.finish()?, size, u32::MAX)?;
                Ok((wanted, picture))
            }));
        }
    }

    fn receive(&mut self, context: &Context, workspace: &mut Workspace) {
        if let Some(quick) =
            Task::finished(&mut self.quick).and_then(|result| workspace.report(result))
        {
            for (id, key, picture) in quick
                .thumbnails
                .into_iter()
                .filter(|_| quick.instance == workspace.instance)
            {
                self.thumbnails.insert(
                    id,
                    (
                        key,
                        context.load_texture(
                            "thumbnail",
                            picture,
                            mipmapped(TextureOptions::LINEAR),
                        ),
                    ),
                );
            }
            if let Some(draft) = quick.draft {
                self.show(context, draft);
            }
        }
        let was_cancelled = self
            .fine
            .as_ref()
            .is_some_and(|task| task.progress.is_cancelled());
        if let Some(result) = Task::finished(&mut self.fine).filter(|_| !was_cancelled)
            && let Some((identity, picture)) = workspace.report(result)
            && self.wanted == Some(identity)
        {
            self.show(context, picture);
        }
    }

    fn show(&mut self, context: &Context, picture: ColorImage) {
        let options = mipmapped(TextureOptions::LINEAR_REPEAT);
        let picture = Arc::new(picture);
        self.preview = Some((
            picture.clone(),
            context.load_texture("preview", picture, options),
        ));
    }

    fn start_quick(&mut self, context: &Context, workspace: &Workspace, subject: &Subject) {
        let (graph, small) = (workspace.graph(), &workspace.small);
        self.thumbnails.retain(|id, _| graph.nodes.contains_key(id));
        let mut stale = Vec::new();
        for id in graph.nodes.keys() {
            let target = Target::node(workspace.path_to(id));
            match small.key(&target) {
                None => drop(self.thumbnails.remove(id)),
                Some(key)
                    if self
                        .thumbnails
                        .get(id)
                        .is_some_and(|(shown, _)| *shown == key) => {}
                Some(key) => stale.push((id.clone(), target, key)),
            }
        }
        let wanted = Identity::of(subject, &workspace.compiled);
        let draft = wanted.clone().filter(|_| wanted != self.wanted);
        if wanted != self.wanted {
            self.fine.iter().for_each(|task| task.progress.cancel());
            self.preview = self.preview.take().filter(|_| wanted.is_some());
            (self.needs_fine, self.wanted) = (wanted.is_some(), wanted);
        }
        if stale.is_empty() && draft.is_none() {
            return;
        }
        let for_draft = draft.as_ref().map_or(&[][..], |draft| &draft.1);
        let targets: Vec<Target> = for_draft
            .iter()
            .chain(&stale)
            .map(|(_, target, _)| target.clone())
            .collect();
        let (progress, first) = (Progress::default(), for_draft.len());
        let render = workspace
            .session
            .start_render(small, &targets, progress.clone());
        let (size, instance) = (small.size(), workspace.instance.clone());
        self.quick = Some(Task::start(context, progress, move || {
            let rendered = render.finish()?;
            let thumbnail =
                |(index, (id, _, key))| Some((id, key, flat(&rendered, first + index, size).ok()?));
            let thumbnails = stale
                .into_iter()
                .enumerate()
                .filter_map(thumbnail)
                .collect();
            let draft = draft.and_then(|draft| draft.draw(&rendered, size, DRAFT_SIDE).ok());
            Ok(Quick {
                instance,
                thumbnails,
                draft,
            })
        }));
    }
}

impl Identity {
    /// `None` if nothing of the subject can be made.
    fn of(subject: &Subject, compiled: &Compiled) -> Option<Self> {
        let targets = match subject {
            Subject::Lit(..) => compiled
                .outputs()
                .iter()
                .map(|name| (name.clone(), Target::output(&**name)))
                .collect(),
            Subject::Flat(target) => vec![(Name::from(""), target.clone())],
        };
        let keyed =
            |(name, target): (Name, Target)| compiled.key(&target).map(|key| (name, target, key));
        let images: Vec<_> = targets.into_iter().filter_map(keyed).collect();
        (!images.is_empty()).then(|| Self(subject.clone(), images))
    }

    /// Its images are the first of `rendered`, and the only outputs there.
    fn draw(
        &self,
        rendered: &Rendered,
        size: [u32; 2],
        longest_side: u32,
    ) -> Result<ColorImage, Diagnostic> {
        let Subject::Lit(shape, side) = self.0 else {
            return flat(rendered, 0, size);
        };
        let picture = rendered.lit(shape, side.min(longest_side))?;
        let [width, height] = picture.size();
        let texels = (0..height)
            .flat_map(|y| (0..width).map(move |x| (x, y)))
            .filter_map(|(x, y)| picture.texel(x, y));
        let pixels = texels
            .map(|[red, green, blue, _]| Color32::from(egui::Rgba::from_rgb(red, green, blue)));
        Ok(ColorImage::new(
            [width as usize, height as usize],
            pixels.collect(),
        ))
    }
}

fn mipmapped(options: TextureOptions) -> TextureOptions {
    options.with_mipmap_mode(Some(egui::TextureFilter::Linear))
}

fn flat(rendered: &Rendered, target: usize, size: [u32; 2]) -> Result<ColorImage, Diagnostic> {
    let mut bytes = rendered.rgba8(target)?;
    // The fourth number of anything but a colour is data, and would only darken the other three.
    if rendered.kind(target) != Some(texgraph::Kind::Color) {
        bytes
            .iter_mut()
            .skip(3)
            .step_by(4)
            .for_each(|alpha| *alpha = u8::MAX);
    }
    Ok(ColorImage::from_rgba_unmultiplied(
        size.map(|side| side as usize),
        &bytes,
    ))
}

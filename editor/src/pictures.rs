//! Keeping the thumbnails up to date, off the window's thread.
//!
//! After each compilation every thumbnail must be *checked*: its image's key is compared with that of
//! the one on show, and it is rendered only if they differ. So moving a node renders nothing. A stale
//! thumbnail stays until its successor arrives.
//!
//! They are checked in passes, one at a time. Those that the canvas has just asked for go first, and
//! an edit cancels their pass only once the graph is still, so that they keep arriving during a drag.
//! The rest wait until the graph is still, and give way as soon as one in view needs checking.

use crate::costs::Costs;
use crate::drawable::Drawable;
use crate::gpu::Gpu;
use crate::task::Task;
use crate::workspace::Workspace;
use egui::{Context, TextureOptions};
use std::cell::Cell;
use std::collections::HashMap;
use texgraph::{Code, Compiled, Diagnostic, Key, Name, Progress, Session, Target};

/// The most that one pass renders, so that the first of a large graph's come soon.
const MOST_PER_PASS: usize = 64;

/// How long a graph must be still before the thumbnails that are out of view are checked.
const SECONDS_TO_SETTLE: f64 = 0.3;

#[derive(Default)]
pub(crate) struct Pictures {
    /// By the node's id, for `instance`.
    thumbnails: HashMap<Name, Thumbnail>,
    instance: Vec<Name>,
    /// The number of the compilation that they should show, and when it came.
    compilation: u64,
    compiled_at: f64,
    /// Whether every thumbnail has been checked against it.
    is_complete: bool,
    pass: Option<Task<Vec<Checked>>>,
    running: Running,
    /// Of the same instance.
    pub(crate) costs: Costs,
}

#[derive(Default)]
struct Thumbnail {
    /// `None` if it could not be made.
    picture: Option<Drawable>,
    identity: Option<Identity>,
    /// The number of the compilation that it was last checked against.
    checked: u64,
    /// Whether the canvas has asked for it in this frame.
    is_in_view: Cell<bool>,
}

/// All that a thumbnail's pixels depend on.
#[derive(Clone, Copy, PartialEq)]
struct Identity {
    key: Key,
    is_color: bool,
}

/// What the pass that is running was started for.
#[derive(Default)]
struct Running {
    compilation: u64,
    is_for_view: bool,
    ids: Vec<Name>,
}

/// All that a pass needs on its own thread.
struct Pass {
    context: Context,
    session: Session,
    gpu: Option<Gpu>,
    small: Compiled,
    instance: Vec<Name>,
    /// The nodes to check, the most urgent first, with what each shows now.
    shown: Vec<(Name, Option<Identity>)>,
}

struct Checked {
    id: Name,
    identity: Option<Identity>,
    /// What takes the place of its picture, if that was stale.
    successor: Option<Drawn>,
}

type Drawn = Result<Drawable, Diagnostic>;

impl Pictures {
    /// A node's thumbnail. Asking for it puts it among those that are made first.
    pub(crate) fn thumbnail(&self, id: &str) -> Option<&Drawable> {
        let thumbnail = self.thumbnails.get(id)?;
        thumbnail.is_in_view.set(true);
        thumbnail.picture.as_ref()
    }

    pub(crate) fn is_busy(&self, workspace: &Workspace) -> bool {
        let is_current =
            self.compilation == workspace.compilations && self.instance == workspace.instance;
        !(is_current && self.is_complete)
    }

    /// Takes up a pass that has ended and starts one that is due. Called after the canvas is drawn.
    pub(crate) fn update(&mut self, context: &Context, workspace: &mut Workspace) {
        self.follow(context, workspace);
        if let Some(result) = Task::finished(&mut self.pass) {
            self.receive(result, workspace);
            context.request_repaint();
        }

        let mut in_view = Vec::new();
        let mut out_of_view = Vec::new();
        for (id, thumbnail) in &self.thumbnails {
            match thumbnail.is_in_view.take() {
                _ if thumbnail.checked == self.compilation => {}
                true => in_view.push(id.clone()),
                false => out_of_view.push(id.clone()),
            }
        }
        self.is_complete = in_view.is_empty() && out_of_view.is_empty();
        if self.is_complete {
            return;
        }

        let unsettled = self.compiled_at + SECONDS_TO_SETTLE - context.input(|input| input.time);
        let is_still = unsettled <= 0.0;
        if !is_still {
            context.request_repaint_after_secs(unsettled as f32);
        }
        let is_for_view = !in_view.is_empty();
        if let Some(pass) = &self.pass {
            let is_in_the_way = is_for_view && !self.running.is_for_view;
            let is_outdated = self.running.compilation != self.compilation;
            if is_in_the_way || is_outdated && is_still {
                pass.progress.cancel();
            }
        } else if is_for_view {
            self.start(context, workspace, in_view, is_for_view);
        } else if is_still {
            self.start(context, workspace, out_of_view, is_for_view);
        }
    }

    /// Keeps an entry for each node on the canvas, and no other.
    fn follow(&mut self, context: &Context, workspace: &Workspace) {
        if self.instance != workspace.instance {
            *self = Self::default();
            self.instance = workspace.instance.clone();
        }
        if self.compilation == workspace.compilations {
            return;
        }
        self.compilation = workspace.compilations;
        self.compiled_at = context.input(|input| input.time);
        let graph = workspace.graph();
        self.thumbnails.retain(|id, _| graph.nodes.contains_key(id));
        for id in graph.nodes.keys() {
            if !self.thumbnails.contains_key(id) {
                self.thumbnails.insert(id.clone(), Thumbnail::default());
                // The next frame says whether it is in view.
                context.request_repaint();
            }
        }
    }

    fn start(
        &mut self,
        context: &Context,
        workspace: &Workspace,
        mut ids: Vec<Name>,
        is_for_view: bool,
    ) {
        // Among equals the file's order counts, so that a drag asks for the same shaders each time.
        let graph = workspace.graph();
        ids.sort_by_cached_key(|id| (self.thumbnails[id].checked, graph.nodes.get_index_of(id)));
        let with_identity = |id: &Name| (id.clone(), self.thumbnails[id].identity);
        let pass = Pass {
            context: context.clone(),
            session: workspace.session.sibling(),
            gpu: workspace.gpu.clone(),
            small: workspace.small.clone(),
            instance: self.instance.clone(),
            shown: ids.iter().map(with_identity).collect(),
        };
        self.pass = Some(Task::start(context, move |progress| pass.run(progress)));
        self.running = Running {
            compilation: self.compilation,
            is_for_view,
            ids,
        };
    }

    fn receive(&mut self, result: Result<Vec<Checked>, Diagnostic>, workspace: &mut Workspace) {
        let running = std::mem::take(&mut self.running);
        let all_checked = match result {
            Ok(all_checked) => all_checked,
            Err(error) if error.code() == Code::CANCELLED => return,
            Err(error) => {
                workspace.report::<()>(Err(error));
                running.ids.into_iter().map(Checked::broken).collect()
            }
        };
        for checked in all_checked {
            let Some(thumbnail) = self.thumbnails.get_mut(&checked.id) else {
                continue;
            };
            thumbnail.checked = running.compilation;
            thumbnail.identity = checked.identity;
            if let Some(successor) = checked.successor {
                thumbnail.picture = workspace.report(successor);
            } else if checked.identity.is_none() {
                thumbnail.picture = None;
            }
        }
    }
}

impl Checked {
    fn broken(id: Name) -> Self {
        Self {
            id,
            identity: None,
            successor: None,
        }
    }
}

impl Pass {
    /// Checks nodes until it has enough to render. The others are left for the next pass.
    fn run(self, progress: Progress) -> Result<Vec<Checked>, Diagnostic> {
        let mut all_checked = Vec::new();
        let mut stale = Vec::new();
        let mut targets = Vec::new();
        for (id, shown) in self.shown.iter().cloned() {
            let target = Target::node(self.instance.iter().chain([&id]));
            let identity = self.small.key(&target).map(|key| Identity {
                key,
                is_color: self.small.is_color(&target),
            });
            let checked = Checked {
                id,
                identity,
                successor: None,
            };
            if identity.is_none() || identity == shown {
                all_checked.push(checked);
                continue;
            }
            stale.push(checked);
            targets.push(target);
            if targets.len() == MOST_PER_PASS {
                break;
            }
        }
        for (mut checked, picture) in stale.into_iter().zip(self.draw(&targets, &progress)?) {
            checked.successor = Some(picture);
            all_checked.push(checked);
        }
        Ok(all_checked)
    }

    /// Each target's picture, or why it has none. It fails only if it is cancelled.
    fn draw(&self, targets: &[Target], progress: &Progress) -> Result<Vec<Drawn>, Diagnostic> {
        if targets.is_empty() {
            return Ok(Vec::new());
        }
        let render = self
            .session
            .start_render(&self.small, targets, progress.clone());
        match render.finish() {
            Ok(rendered) => {
                let gpu = self.gpu.as_ref();
                let options = TextureOptions::LINEAR;
                let draw = |target| Drawable::new(&self.context, gpu, &rendered, target, options);
                Ok((0..targets.len()).map(draw).collect())
            }
            Err(error) if progress.is_cancelled() => Err(error),
            Err(error) if targets.len() == 1 => Ok(vec![Err(error)]),
            // One node that fails as it runs stops a whole render, so the others are tried without it.
            Err(_) => {
                let (first, second) = targets.split_at(targets.len() / 2);
                let mut pictures = self.draw(first, progress)?;
                pictures.extend(self.draw(second, progress)?);
                Ok(pictures)
            }
        }
    }
}

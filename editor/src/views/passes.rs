//! Keeping what a view shows up to date, off the window's thread.
//!
//! A view says each frame what it wants, as an [`Order`]. That holds the keys of its images, so
//! moving or renaming a node renders nothing. A new order is met in two passes, one at a time:
//!
//! - The *draft* comes from the small compilation. It is never cancelled, so pictures keep arriving
//!   during a drag.
//! - The *full* pass starts once the order has stood for a moment, and the next order cancels it.
//!
//! While full passes keep up with the frames, as they may on a GPU, they take the drafts' place.

use crate::task::Task;
use crate::workspace::Workspace;
use egui::Context;
use texgraph::{Compiled, Diagnostic, Key, Progress, Render, Target};

/// A full pass that ends within so many seconds keeps up.
const PATIENCE: f64 = 0.07;

/// What a pass does on its own thread.
pub(super) type Work<T> = Box<dyn FnOnce() -> Result<T, Diagnostic> + Send>;

/// All that a result depends on.
pub(super) trait Order: PartialEq {
    type Made: Send + 'static;
    const HAS_DRAFT: bool = true;
    /// How many seconds it must stand before its full pass starts.
    const SETTLING_TIME: f64 = 0.15;

    fn work(&self, pass: Pass) -> Work<Self::Made>;
}

/// What a pass starts from.
pub(super) struct Pass<'a> {
    pub(super) context: &'a Context,
    pub(super) workspace: &'a Workspace,
    pub(super) quality: Quality,
    pub(super) progress: Progress,
}

impl Pass<'_> {
    pub(super) fn compiled(&self) -> &Compiled {
        match self.quality {
            Quality::Draft => &self.workspace.small,
            Quality::Full => &self.workspace.compiled,
        }
    }

    pub(super) fn start_render<'a>(
        &self,
        images: impl IntoIterator<Item = &'a KeyedTarget>,
    ) -> Render {
        let targets: Vec<_> = images.into_iter().map(|it| it.target.clone()).collect();
        let session = &self.workspace.session;
        session.start_render(self.compiled(), &targets, self.progress.clone())
    }
}

/// An image that can be made.
#[derive(Clone, PartialEq)]
pub(super) struct KeyedTarget {
    pub(super) target: Target,
    key: Key,
    is_color: bool,
}

impl KeyedTarget {
    pub(super) fn new(target: Target, compiled: &Compiled) -> Option<Self> {
        Some(Self {
            key: compiled.key(&target)?,
            is_color: compiled.is_color(&target),
            target,
        })
    }
}

pub(super) struct Passes<O: Order> {
    /// The latest result. It stays until its successor arrives, or nothing is wanted.
    pub(super) made: Option<O::Made>,
    /// Why the latest pass failed, if it did.
    pub(super) error: Option<Diagnostic>,
    /// Whether a slow full pass must wait, since another is computing images that it can reuse.
    pub(super) is_held_back: bool,
    wanted: Option<O>,
    wanted_since: f64,
    /// The pass that has yet to start for `wanted`.
    due: Option<Quality>,
    running: Option<Task<O::Made>>,
    running_quality: Quality,
    running_since: f64,
    keeps_up: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quality {
    Draft,
    Full,
}

impl<O: Order> Default for Passes<O> {
    fn default() -> Self {
        Self {
            made: None,
            error: None,
            is_held_back: false,
            wanted: None,
            wanted_since: 0.0,
            due: None,
            running: None,
            running_quality: Quality::Draft,
            running_since: 0.0,
            keeps_up: false,
        }
    }
}

impl<O: Order> Passes<O> {
    pub(super) fn is_busy(&self) -> bool {
        self.due.is_some() || self.running.is_some()
    }

    /// Takes up a pass that has ended, and starts one that is due. Called once a frame.
    pub(super) fn update(&mut self, context: &Context, workspace: &Workspace, wanted: Option<O>) {
        let now = context.input(|input| input.time);
        if wanted != self.wanted {
            match wanted {
                Some(_) if O::HAS_DRAFT => self.due = Some(Quality::Draft),
                Some(_) => self.due = Some(Quality::Full),
                None => *self = Self::default(),
            }
            self.wanted = wanted;
            self.wanted_since = now;
            context.request_repaint();
        }

        if self.running.is_some() && self.running_quality == Quality::Full {
            self.keeps_up &= now - self.running_since <= PATIENCE;
            if self.due.is_some() && self.keeps_up {
                context.request_repaint_after_secs(PATIENCE as f32);
            } else if self.due.is_some() {
                self.running = None;
            }
        }
        self.receive(context, now);
        if self.running.is_none() {
            self.start_what_is_due(context, workspace, now);
        }
    }

    fn receive(&mut self, context: &Context, now: f64) {
        let Some(result) = Task::finished(&mut self.running) else {
            return;
        };
        if self.running_quality == Quality::Full {
            self.keeps_up = O::HAS_DRAFT && now - self.running_since <= PATIENCE;
        }
        self.error = result.as_ref().err().cloned();
        self.made = result.ok();
        context.request_repaint();
    }

    fn start_what_is_due(&mut self, context: &Context, workspace: &Workspace, now: f64) {
        let (Some(due), Some(wanted)) = (self.due, &self.wanted) else {
            return;
        };
        let unsettled_for = self.wanted_since + O::SETTLING_TIME - now;
        let quality = if self.keeps_up { Quality::Full } else { due };
        if due == Quality::Full && unsettled_for > 0.0 {
            context.request_repaint_after_secs(unsettled_for as f32);
            return;
        }

        if due == Quality::Full && self.is_held_back {
            return;
        }

        let progress = Progress::default();
        let work = wanted.work(Pass {
            context,
            workspace,
            quality,
            progress: progress.clone(),
        });
        self.running = Some(Task::start_with(context, progress, work));
        self.running_quality = quality;
        self.running_since = now;
        self.due = (quality == Quality::Draft).then_some(Quality::Full);
    }
}

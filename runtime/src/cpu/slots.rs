//! Decides where the planes of a chain's images lie while it runs.
//!
//! # Method
//!
//! One walk over the passes, like a register allocator's. A plane of a transient image gets a band's
//! worth of scratch space, and any other gets a whole plane. Either is free again after its last
//! reader, or for that reader's own results if it has loaded each texel before it stores any.
//!
//! So a chain writes over the images that it has spent. That spares the system mapping and clearing
//! new pages, which takes longer than most passes.

use super::fused::BuiltPass;
use crate::chain::Chain;
use crate::tape::{Link, Plane, Slot, Tape};
use std::collections::{HashMap, HashSet};

/// The slots of one chain.
#[derive(Default)]
pub(super) struct Slots {
    /// Those of each resource that has any at this point of the walk.
    held: HashMap<usize, Vec<Slot>>,
    /// Those that hold a result of the chain, and so stay taken when it is released.
    lasting: HashSet<Slot>,
    free_whole: Vec<Slot>,
    free_scratch: Vec<Slot>,
    /// How many whole planes there are, starting with those of spent images.
    pub(super) whole_count: usize,
    /// For each write in turn, its slots, unless it is transient.
    pub(super) results: Vec<Option<Vec<Slot>>>,
}

impl Slots {
    /// Takes the next whole planes to be those of a spent image.
    pub(super) fn add_spent(&mut self, resource: usize, channels: usize) {
        let first = self.whole_count;
        self.whole_count += channels;
        let slots = (first..self.whole_count).map(Slot::Whole);
        self.held.insert(resource, slots.collect());
    }

    /// Binds each pass of a chain to slots, and to the `shared` images that have none.
    pub(super) fn link<'a>(
        &mut self,
        chain: Chain<'_>,
        passes: &'a [BuiltPass],
        shared: &HashMap<usize, Vec<Plane<'a>>>,
    ) -> Vec<Link<'a>> {
        let mut links = Vec::new();
        let mut scratch_count = 0;
        for (position, (step, pass)) in chain.steps.iter().zip(passes).enumerate() {
            let tape = &pass.tape;
            let sources = self.sources(&step.reads, shared);

            // Free what the pass may write over, and take slots for what it writes.
            let mut free_later = Vec::new();
            for slot in self.release(&step.releases) {
                let mut planes = sources.iter().enumerate();
                if planes.all(|(plane, source)| !source.is(slot) || tape.may_overwrite(plane)) {
                    self.free(slot);
                } else {
                    free_later.push(slot);
                }
            }
            let mut targets = Vec::new();
            for (write, &count) in step.writes.iter().zip(&pass.channels) {
                let slots: Vec<Slot>;
                if chain.is_transient(position, write) {
                    let take = |_| self.take_scratch(&mut scratch_count);
                    slots = (0..count).map(take).collect();
                    self.results.push(None);
                } else {
                    slots = (0..count).map(|_| self.take_whole()).collect();
                    self.lasting.extend(&slots);
                    self.results.push(Some(slots.clone()));
                }
                targets.extend(&slots);
                self.held.insert(write.resource, slots);
            }
            for slot in free_later {
                self.free(slot);
            }
            links.push(bind(tape, &sources, targets));
        }
        links
    }

    fn sources<'a>(
        &self,
        reads: &[usize],
        shared: &HashMap<usize, Vec<Plane<'a>>>,
    ) -> Vec<Source<'a>> {
        let mut sources = Vec::new();
        for resource in reads {
            match self.held.get(resource) {
                Some(slots) => sources.extend(slots.iter().copied().map(Source::Slot)),
                None => sources.extend(shared[resource].iter().copied().map(Source::Shared)),
            }
        }
        sources
    }

    /// The slots that nothing needs once these resources are released.
    fn release(&mut self, resources: &[usize]) -> Vec<Slot> {
        let held = resources.iter().filter_map(|key| self.held.remove(key));
        let mut slots: Vec<Slot> = held.flatten().collect();
        slots.retain(|slot| !self.lasting.contains(slot));
        slots
    }

    fn free(&mut self, slot: Slot) {
        match slot {
            Slot::Whole(_) => self.free_whole.push(slot),
            Slot::Scratch(_) => self.free_scratch.push(slot),
        }
    }

    fn take_whole(&mut self) -> Slot {
        self.free_whole.pop().unwrap_or_else(|| {
            self.whole_count += 1;
            Slot::Whole(self.whole_count - 1)
        })
    }

    fn take_scratch(&mut self, count: &mut usize) -> Slot {
        self.free_scratch.pop().unwrap_or_else(|| {
            *count += 1;
            Slot::Scratch(*count - 1)
        })
    }
}

/// A plane that a pass reads.
#[derive(Clone, Copy)]
enum Source<'a> {
    Shared(Plane<'a>),
    Slot(Slot),
}

impl Source<'_> {
    fn is(self, slot: Slot) -> bool {
        matches!(self, Self::Slot(own) if own == slot)
    }
}

/// A pass's link. The slots that it only reads follow those that it writes.
fn bind<'a>(tape: &'a Tape, sources: &[Source<'a>], mut targets: Vec<Slot>) -> Link<'a> {
    let mut planes = Vec::new();
    for &source in sources {
        planes.push(match source {
            Source::Shared(plane) => plane,
            Source::Slot(slot) => {
                let position = targets.iter().position(|&target| target == slot);
                Plane::InTarget(position.unwrap_or_else(|| {
                    targets.push(slot);
                    targets.len() - 1
                }))
            }
        });
    }
    Link {
        tape,
        sources: planes,
        targets,
    }
}

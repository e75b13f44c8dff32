//! Gives the work that recurses over a shader a stack that is deep enough.
//!
//! Parsing recurses as deeply as a shader's text nests, which the compiler bounds, and lowering as
//! deeply as its blocks and calls do. An ordinary shader runs on the caller's thread, and only a
//! deeply nested one gets a thread with a larger stack. The sizes here were measured as the
//! compiler's were.

use super::TapeError;
use naga::{Block, Statement, TypeInner};
use std::panic::{AssertUnwindSafe, catch_unwind};
use texgraph_compiler::stack::{FLAT, thread_stack};

/// What lowering takes for a block, or for the body of a function that it inlines.
const LOWERED_BLOCK: usize = 7 << 10;
/// What it takes for each array or structure around a part of a constant.
const LOWERED_COMPOSITE: usize = 11 << 10;

/// Runs work that needs this many bytes of stack.
pub(super) fn run<T: Send>(
    need: usize,
    work: impl FnOnce() -> Result<T, TapeError> + Send,
) -> Result<T, TapeError> {
    let outcome = match thread_stack(need) {
        None => catch_unwind(AssertUnwindSafe(work)),
        Some(stack) => on_new_thread(stack, work)?,
    };
    outcome.unwrap_or_else(|_| Err(TapeError::unsupported("the shader could not be translated")))
}

fn on_new_thread<T: Send>(
    stack: usize,
    work: impl FnOnce() -> T + Send,
) -> Result<std::thread::Result<T>, TapeError> {
    if !crate::memory::has_room_for_thread(stack) {
        return Err(TapeError::NoThread(format!(
            "the memory limit leaves no room for its stack of {} MiB",
            stack >> 20
        )));
    }
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(stack);
        match builder.spawn_scoped(scope, work) {
            Ok(thread) => Ok(thread.join()),
            Err(error) => Err(TapeError::NoThread(error.to_string())),
        }
    })
}

/// The most stack that it takes to lower a module.
pub(super) fn need_to_lower(module: &naga::Module) -> usize {
    // naga keeps functions after those that they call.
    let mut depths = Vec::new();
    for (_, function) in module.functions.iter() {
        depths.push(inlined_depth(&function.body, &depths));
    }
    let mains = module.entry_points.iter();
    let depth = mains.map(|main| inlined_depth(&main.function.body, &depths));
    let blocks = LOWERED_BLOCK.saturating_mul(depth.max().unwrap_or(0));
    let constants = LOWERED_COMPOSITE.saturating_mul(type_depth(module));
    FLAT.saturating_add(blocks).saturating_add(constants)
}

/// How deeply a module's arrays and structures nest.
fn type_depth(module: &naga::Module) -> usize {
    let mut depths = Vec::new();
    for (_, ty) in module.types.iter() {
        let inner = match &ty.inner {
            TypeInner::Array { base, .. } => Some(depths[base.index()]),
            TypeInner::Struct { members, .. } => {
                members.iter().map(|member| depths[member.ty.index()]).max()
            }
            _ => None,
        };
        depths.push(inner.map_or(0, |depth| depth + 1));
    }
    depths.into_iter().max().unwrap_or(0)
}

/// How deeply blocks nest in a function's body, given the same for each function that it may call.
fn inlined_depth(body: &Block, callees: &[usize]) -> usize {
    let mut deepest = 0;
    let mut pending = vec![(body, 1)];
    while let Some((block, depth)) = pending.pop() {
        deepest = deepest.max(depth);
        for statement in block {
            if let Statement::Call { function, .. } = statement {
                deepest = deepest.max(depth + callees[function.index()]);
            }
            let inner = super::lower::inner_blocks(statement);
            pending.extend(inner.into_iter().map(|block| (block, depth + 1)));
        }
    }
    deepest
}

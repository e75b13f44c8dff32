//! End-to-end tests, through the `texgraph` crate and the command line alone.

mod alpha;
mod back_ends;
mod baking;
mod cache;
mod cases;
mod color_or_data;
mod command;
mod commands;
mod diagnostics;
mod editing;
mod engines;
mod expressions;
mod files;
mod flattening;
mod frozen;
mod frozen_commands;
mod kernels;
mod library;
mod library_docs;
mod library_subject;
mod library_values;
mod limits;
mod manual;
mod materialx;
mod materialx_nodes;
mod native_nodes;
mod overwriting;
mod pictures;
mod planning;
mod random_graphs;
mod resolvers;
mod shared_maths;
#[cfg(unix)]
mod signals;
mod watching;
mod whole_range;

//! `texgraph bake`: the graphs that are named, each as the flags say.

use super::request::Request;
use super::{Context, batch, watch};
use crate::arguments::Bake;
use serde_json::json;
use std::process::ExitCode;

pub(super) fn run(context: Context, arguments: &Bake) -> ExitCode {
    watch::run_rounds(context, arguments.watch, |context| {
        context.report.set("graphs", json!([]));
        context.load_tokens(arguments.settings.tokens.as_deref())?;
        let mut requests = Vec::new();
        for file in &arguments.files {
            requests.push(Request::of_flags(
                context,
                file,
                &arguments.destination,
                &arguments.settings,
            ));
        }
        batch::bake(context, &requests, arguments.profile).map(drop)
    })
}

//! Edits, each an object whose `op` names a method of [`Edit`].

use super::graph::{names, read_input};
use super::request::{bad_request, read_variant};
use super::{Json, value};
use crate::{Code, Diagnostic, Edit, Ron};
use serde::{Deserialize, Deserializer};
use serde_json::Map;
use std::collections::BTreeMap;
use std::path::PathBuf;
use texgraph_graph_model::MAX_SIDE;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Operation {
    Enter {
        subgraph: Option<String>,
    },
    AddNode(NewNode),
    RemoveNode {
        node: String,
    },
    RenameNode {
        node: String,
        to: String,
    },
    SetNode(NodeFields),
    Connect {
        source: String,
        node: String,
        port: String,
    },
    Disconnect {
        node: String,
        port: String,
    },
    SetValue {
        node: String,
        key: String,
        value: Json,
    },
    RemoveValue {
        node: String,
        key: String,
    },
    ResetPort {
        node: String,
        port: String,
    },
    AddInput {
        input: Json,
    },
    SetInput {
        input: Json,
    },
    RemoveInput {
        name: String,
    },
    RenameInput {
        name: String,
        to: String,
    },
    Expose {
        node: String,
        port: String,
        name: String,
    },
    SetOutput {
        name: String,
        source: String,
    },
    RemoveOutput {
        name: String,
    },
    RenameOutput {
        name: String,
        to: String,
    },
    SetGraph(GraphFields),
    Group {
        nodes: Vec<String>,
        name: String,
    },
    Ungroup {
        node: String,
    },
    Paste {
        text: String,
    },
    Publish {
        subgraph: String,
        folder: PathBuf,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewNode {
    #[serde(rename = "type")]
    type_name: String,
    id: Option<String>,
    at: Option<[f32; 2]>,
    #[serde(default)]
    values: Map<String, Json>,
    #[serde(default)]
    wires: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NodeFields {
    node: String,
    at: Option<[f32; 2]>,
    bypass: Option<bool>,
    doc: Option<String>,
    #[serde(default, deserialize_with = "even_if_null")]
    meta: Option<Json>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GraphFields {
    size: Option<[u32; 2]>,
    seed: Option<i64>,
    doc: Option<String>,
    #[serde(default, deserialize_with = "even_if_null")]
    meta: Option<Json>,
}

/// A `meta` of `null` removes it, while one that is left out keeps it.
fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}

/// Makes one edit, and gives the ids or the path that it made, if any.
pub(super) fn apply(edit: &mut Edit, mut json: Json) -> Result<Json, Diagnostic> {
    let name = json.as_object_mut().and_then(|fields| fields.remove("op"));
    let Some(Json::String(name)) = name else {
        return Err(bad_request("an edit is an object with an `op`"));
    };
    match read_variant(&name, json, "edit")? {
        Operation::Enter { subgraph } => {
            edit.enter(subgraph.as_deref())?;
        }
        Operation::AddNode(node) => return add_node(edit, node),
        Operation::RemoveNode { node } => edit.remove_node(&node)?,
        Operation::RenameNode { node, to } => edit.rename_node(&node, &to)?,
        Operation::SetNode(fields) => set_node(edit, fields)?,
        Operation::Connect { source, node, port } => edit.connect(&source, &node, &port)?,
        Operation::Disconnect { node, port } => edit.disconnect(&node, &port)?,
        Operation::SetValue { node, key, value } => {
            edit.set_value(&node, &key, value::read(&value)?)?;
        }
        Operation::RemoveValue { node, key } => edit.remove_value(&node, &key)?,
        Operation::ResetPort { node, port } => edit.reset_port(&node, &port)?,
        Operation::AddInput { input } => edit.add_input(read_input(&input)?)?,
        Operation::SetInput { input } => set_input(edit, &input)?,
        Operation::RemoveInput { name } => edit.remove_input(&name)?,
        Operation::RenameInput { name, to } => edit.rename_input(&name, &to)?,
        Operation::Expose { node, port, name } => edit.expose(&node, &port, &name)?,
        Operation::SetOutput { name, source } => edit.set_output(&name, &source)?,
        Operation::RemoveOutput { name } => edit.remove_output(&name)?,
        Operation::RenameOutput { name, to } => edit.rename_output(&name, &to)?,
        Operation::SetGraph(fields) => set_graph(edit, fields)?,
        Operation::Group { nodes, name } => return Ok(edit.group(&nodes, &name)?.as_str().into()),
        Operation::Ungroup { node } => return Ok(names(&edit.ungroup(&node)?)),
        Operation::Paste { text } => return Ok(names(&edit.paste(&text)?)),
        Operation::Publish { subgraph, folder } => {
            return Ok(edit.publish(&subgraph, folder)?.to_string_lossy().into());
        }
    }
    Ok(Json::Null)
}

fn add_node(edit: &mut Edit, node: NewNode) -> Result<Json, Diagnostic> {
    let mut id = edit.add_node(&node.type_name)?.to_string();
    if let Some(wanted) = node.id {
        edit.rename_node(&id, &wanted)?;
        id = wanted;
    }
    edit.node_mut(&id)?.at = node.at;
    for (key, json) in &node.values {
        edit.set_value(&id, key, value::read(json)?)?;
    }
    for (port, source) in &node.wires {
        edit.connect(source, &id, port)?;
    }
    Ok(id.into())
}

fn set_node(edit: &mut Edit, fields: NodeFields) -> Result<(), Diagnostic> {
    let node = edit.node_mut(&fields.node)?;
    node.at = fields.at.or(node.at);
    node.bypass = fields.bypass.unwrap_or(node.bypass);
    if let Some(doc) = fields.doc {
        node.doc = doc;
    }
    set_meta(&mut node.meta, fields.meta)
}

fn set_graph(edit: &mut Edit, fields: GraphFields) -> Result<(), Diagnostic> {
    let graph = edit.graph_mut();
    graph.size = fields.size.unwrap_or(graph.size);
    if !graph.size.iter().all(|side| (1..=MAX_SIDE).contains(side)) {
        let message = format!("each side of an image is from 1 to {MAX_SIDE} texels");
        return Err(Diagnostic::error(Code::LIMIT, message));
    }
    graph.seed = fields.seed.unwrap_or(graph.seed);
    if let Some(doc) = fields.doc {
        graph.doc = doc;
    }
    set_meta(&mut graph.meta, fields.meta)
}

fn set_meta(meta: &mut Option<Ron>, given: Option<Json>) -> Result<(), Diagnostic> {
    match given {
        Some(Json::Null) => *meta = None,
        Some(json) => *meta = Some(value::read(&json)?),
        None => {}
    }
    Ok(())
}

/// Replaces the declaration of the input that has the same name.
fn set_input(edit: &mut Edit, json: &Json) -> Result<(), Diagnostic> {
    let port = read_input(json)?;
    let mut inputs = edit.graph_mut().inputs.iter_mut();
    let Some(input) = inputs.find(|input| input.name == port.name) else {
        let message = format!("there is no input `{}`", port.name);
        return Err(Diagnostic::error(Code::REFUSED_EDIT, message));
    };
    *input = port;
    Ok(())
}

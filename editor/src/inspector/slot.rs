//! Where a control's value is kept.

use super::controls::Change;
use super::files::FileRequest;
use super::rows::refusal;
use crate::commands::Command;
use crate::workspace::Workspace;
use texgraph::{Diagnostic, Edit, Kind, Name, Node, Port, PortList, Ron, RonData, Value};

/// What starts the keys of the shipped resolvers: an expression, a random range and a token.
const PREFIXES: [&str; 3] = ["=", "~", "@"];
/// What starts the key that feeds a port from a picture.
pub(super) const PICTURE_PREFIX: &str = "pic:";

/// A port, and the place in the file where its value is written.
#[derive(Clone, PartialEq)]
pub(super) struct Slot {
    pub(super) port: Port,
    pub(super) place: Place,
}

#[derive(Clone, PartialEq)]
pub(super) enum Place {
    /// A node's `values`, with the resolvers' keys that speak for the port there.
    Node {
        id: Name,
        keys: Vec<Name>,
    },
    /// The default of one of the graph's inputs.
    Default,
    /// The default of an input of this kernel.
    KernelDefault(Name),
    Variant(Name),
}

impl Slot {
    pub(super) fn on_node(workspace: &Workspace, id: &Name, node: &Node, port: &Port) -> Self {
        let place = Place::Node {
            id: id.clone(),
            keys: workspace.session.keys_of(node, port),
        };
        let port = port.clone();
        Self { port, place }
    }

    /// The resolvers' keys that speak for the port.
    pub(super) fn keys(&self) -> &[Name] {
        match &self.place {
            Place::Node { keys, .. } => keys,
            _ => &[],
        }
    }

    /// Does what the user asked of the control.
    pub(super) fn apply(
        &self,
        change: Option<Change>,
        workspace: &mut Workspace,
        commands: &mut Vec<Command>,
    ) {
        let mut ask = |request| commands.push(Command::ChooseFile(Box::new(request)));
        match change {
            Some(Change::Moved(value)) => _ = workspace.adjust(|edit| self.set(edit, value)),
            Some(Change::Typed(text)) => {
                _ = workspace.change(|edit| self.set_typed(edit, text.trim()))
            }
            Some(Change::Browse(kind)) => ask(FileRequest::path(kind, self.clone())),
            Some(Change::Sample) => ask(FileRequest::gradient(self.clone())),
            None => {}
        }
    }

    /// Sets a plain value.
    pub(super) fn set(&self, edit: &mut Edit, written: Ron) -> Result<(), Diagnostic> {
        let name = &self.port.name;
        let within_range = || Ok::<_, Diagnostic>(self.port.clamp(self.port.read(&written)?).0);
        match &self.place {
            Place::Node { .. } => self.set_key(edit, name, written),
            Place::Variant(variant) => {
                let written = self.port.write(&within_range()?);
                edit.variant_mut(variant)?.insert(name.clone(), written);
                Ok(())
            }
            _ => self.set_default(edit, Some(within_range()?)),
        }
    }

    /// Takes the value away.
    pub(super) fn reset(&self, edit: &mut Edit) -> Result<(), Diagnostic> {
        match &self.place {
            Place::Node { id, .. } => edit.reset_port(id, &self.port.name),
            Place::Variant(variant) => {
                edit.variant_mut(variant)?.shift_remove(&self.port.name);
                Ok(())
            }
            _ => self.set_default(edit, None),
        }
    }

    fn set_default(&self, edit: &mut Edit, default: Option<Value>) -> Result<(), Diagnostic> {
        let list = match &self.place {
            Place::KernelDefault(kernel) => PortList::KernelInputs(kernel),
            _ => PortList::Inputs,
        };
        let port = edit.port_mut(list, &self.port.name)?;
        port.default = default;
        port.defaults_to_uv = false;
        Ok(())
    }

    /// Sets a file's path: the value of a `Text`, or on any other port the key for a picture.
    pub(super) fn set_path(&self, edit: &mut Edit, path: &str) -> Result<(), Diagnostic> {
        let (Place::Node { id, .. }, false) = (&self.place, self.port.kind == Kind::Text) else {
            return self.set(edit, path.into());
        };
        let key = format!("{PICTURE_PREFIX}{}", self.port.name);
        // The key may also say what kind the picture is read as.
        let written = match edit.node_mut(id)?.values.get(&*key).and_then(Ron::as_items) {
            Some([_, kind]) => RonData::Tuple(None, vec![path.into(), kind.clone()]).into(),
            _ => path.into(),
        };
        self.set_key(edit, &key, written)
    }

    /// Sets what the user has typed. On a node, that may ask for a resolver.
    pub(super) fn set_typed(&self, edit: &mut Edit, text: &str) -> Result<(), Diagnostic> {
        let port = &self.port;
        if text.is_empty() {
            return self.reset(edit);
        }
        let value = Ron::from_typed(text, port.kind);
        let Place::Node { keys, .. } = &self.place else {
            if text.starts_with('=') && port.kind != Kind::Text {
                let error = refusal("an input takes a plain value".into());
                return Err(error.with_help("expressions go on the ports of nodes"));
            }
            return self.set(edit, value);
        };

        let own = keys
            .iter()
            .map(|key| (self.prefix_of(key), key.to_string()));
        let shipped = PREFIXES.map(|prefix| (prefix, format!("{prefix}{}", port.name)));
        let mut keys = own.chain(shipped);
        match keys.find_map(|(prefix, key)| Some((prefix, key, text.strip_prefix(prefix)?.trim())))
        {
            Some(("=" | "@", key, rest)) => self.set_key(edit, &key, rest.into()),
            Some((_, key, rest)) => self.set_key(edit, &key, Ron::from_typed(rest, Kind::Any)),
            None => {
                // A seed may also be a list, which is no value of any kind.
                if port.name != "seed" || value.as_items().is_none() {
                    port.read(&value)?;
                }
                self.set(edit, value)
            }
        }
    }

    /// What a key has before the port's name, which stands before its value in the field.
    pub(super) fn prefix_of<'a>(&self, key: &'a str) -> &'a str {
        key.strip_suffix(self.port.name.as_str())
            .filter(|prefix| !prefix.is_empty())
            .unwrap_or(key)
    }

    /// Sets a node's typed value or one key, and removes any other key that would compete with it.
    fn set_key(&self, edit: &mut Edit, key: &str, value: Ron) -> Result<(), Diagnostic> {
        let Place::Node { id, keys } = &self.place else {
            return Err(refusal(format!("only a node can have the key `{key}`")));
        };
        for other in keys.iter().filter(|other| **other != key) {
            edit.remove_value(id, other)?;
        }
        edit.set_value(id, key, value)
    }
}

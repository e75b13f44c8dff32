//! The declarations of ports, such as `Float(default: 0.5, min: 0)`.

use super::reader::Reader;
use super::{is_record, record_name};
use crate::rules;
use crate::{Code, Diagnostic, Kind, Name, Port, Ron, Unit, Value};

/// The fields of any port, and then those that only a kernel's may have.
const FIELDS: &[&str] = &[
    "default",
    "min",
    "max",
    "slider",
    "options",
    "constant",
    "unit",
    "doc",
    "group",
    "shown_if",
    "meta",
    "gather",
    "reach",
    "pyramid",
    "premultiply",
    "srgb",
    "used",
    "keeps_alpha",
];
const KERNEL_ONLY_FIELDS: usize = 7;

/// What a port is declared in.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Graph,
    Kernel,
}

impl Owner {
    fn port_fields(self) -> &'static [&'static str] {
        match self {
            Self::Graph => &FIELDS[..FIELDS.len() - KERNEL_ONLY_FIELDS],
            Self::Kernel => FIELDS,
        }
    }
}

impl Reader {
    pub(super) fn inputs(&mut self, map: &Ron, owner: Owner) -> Vec<Port> {
        let ports = self.ports(map, owner);
        // The port stays, so that what reads it adds no more errors.
        for port in &ports {
            if let Some(error) = rules::check_input_name(port) {
                self.report(port.name.span(), error);
            }
        }
        ports
    }

    pub(super) fn ports(&mut self, map: &Ron, owner: Owner) -> Vec<Port> {
        let ports = self.map_with_names(map, |reader, name, tree| {
            Some(reader.port(name, tree, owner))
        });
        ports.into_values().collect()
    }

    fn port(&mut self, name: &Name, tree: &Ron, owner: Owner) -> Port {
        let Some(kind) = self.kind(tree) else {
            return Port::new(name.clone(), Kind::Any);
        };
        let mut port = Port::new(name.clone(), kind);
        let mut default = None;
        for (field, value) in self.fields(tree, "port", owner.port_fields()) {
            match field {
                "default" => default = Some(value),
                "min" => port.min = self.bound(&port, value),
                "max" => port.max = self.bound(&port, value),
                "slider" => port.slider = self.pair(value),
                "options" => port.options = self.names(value),
                "constant" => port.constant = self.flag(value),
                "unit" => port.unit = self.unit(value),
                "doc" => port.doc = self.string(value),
                "group" => port.group = self.string(value),
                "shown_if" => port.shown_if = self.text(value),
                "meta" => port.meta = self.any(value),
                "gather" => port.gather = self.flag(value),
                "reach" => port.reach = self.text(value),
                "pyramid" => port.pyramid = self.text(value),
                "premultiply" => port.premultiply = self.text(value),
                "srgb" => port.srgb = self.text(value),
                "used" => port.used = self.text(value),
                "keeps_alpha" => port.keeps_alpha = self.flag(value),
                _ => {}
            }
        }

        self.check_range(&mut port, tree);
        // Another error, such as a misspelt `options`, is the likelier cause.
        if let Some(error) = rules::check_options(&port)
            && self.diagnostics.is_empty()
        {
            self.report(tree.span(), error);
        }
        // The default is read last, since it depends on the options and the range.
        if let Some(default) = default {
            self.set_default(&mut port, default);
        }
        port
    }

    /// The kind that names a port's record.
    fn kind(&mut self, tree: &Ron) -> Option<Kind> {
        let written = record_name(tree).unwrap_or_default();
        let kind = Kind::ALL.iter().find(|kind| kind.to_string() == written);
        if let Some(&kind) = kind
            && is_record(tree, written)
        {
            return Some(kind);
        }
        let message = format!(
            "expected a kind, such as `Float(default: 0.5)`, but found {}",
            tree.describe()
        );
        let kinds = Kind::ALL.iter().map(Kind::to_string);
        let error = Diagnostic::error(Code::SYNTAX, message).with_suggestion(written, kinds);
        self.report(tree.span(), error);
        None
    }

    fn unit(&mut self, value: &Ron) -> Option<Unit> {
        let read = |value: &Ron| match value.key_text()? {
            "Length" => Some(Unit::Length),
            "Angle" => Some(Unit::Angle),
            _ => None,
        };
        self.expect(value, "`Length` or `Angle`", read)
    }

    /// A `min` or a `max`. It is not converted to the port's kind, since one number may bound every
    /// channel.
    fn bound(&mut self, port: &Port, value: &Ron) -> Option<Value> {
        let kind = match port.kind {
            Kind::Int => Kind::Int,
            _ => Kind::Any,
        };
        self.value(&Port::new(port.name.clone(), kind), value)
    }

    /// Reports a range that runs backwards, and removes it.
    fn check_range(&mut self, port: &mut Port, tree: &Ron) {
        if let Some(error) = rules::check_range(port) {
            self.report(tree.span(), error);
            port.min = None;
            port.max = None;
        }
    }

    fn set_default(&mut self, port: &mut Port, value: &Ron) {
        if value.key_text() == Some("Uv") && matches!(port.kind, Kind::Vec2 | Kind::Any) {
            port.defaults_to_uv = true;
            return;
        }
        port.default = self.value(port, value);
        // It is kept as it is written, and clamped where it is used.
        if let Some(default) = &port.default
            && let (_, Some(warning)) = port.clamp(default.clone())
        {
            self.report(value.span(), warning.on_port(&port.name));
        }
    }

    fn value(&mut self, port: &Port, value: &Ron) -> Option<Value> {
        match port.read(value) {
            Ok(value) => Some(value),
            Err(error) => {
                self.report(value.span(), error.on_port(&port.name));
                None
            }
        }
    }
}

//! The two steps of reading a picture: filtering it, and leaving its colour space.

use crate::literal::decoding;
use crate::scope::Scope;
use crate::standard::Names;
use crate::value::{Shape, Stop, Text, Value, fault, is_color};
use std::io::ErrorKind;
use texgraph_graph_model::{Code, Diagnostic, Name};

const KERNEL: &str = "materialx/picture";

fn text<'a>(names: &'a Names, name: &str) -> Option<&'a Text> {
    if let Some(Value::Text(text)) = names.get(name) {
        Some(text).filter(|text| !text.text.is_empty())
    } else {
        None
    }
}

impl Scope<'_, '_> {
    /// A picture that is there but cannot be read is left for the compiler to report.
    fn is_missing(&self, file: &Text) -> bool {
        let absent = [
            ErrorKind::NotFound,
            ErrorKind::NotADirectory,
            ErrorKind::InvalidFilename,
        ];
        self.importer
            .files
            .read(&file.text.to_path(), 0)
            .is_err_and(|error| absent.contains(&error.kind()))
    }

    /// The picture `file` at `texcoord`, or `default` if there is none.
    pub(crate) fn picture(
        &mut self,
        id: &Name,
        shape: Shape,
        names: &Names,
    ) -> Result<Value, Stop> {
        let default = names["default"].clone();
        let Some(file) = text(names, "file") else {
            return Ok(default);
        };
        let (path, span) = (file.text.to_path(), file.text.span());
        let is_set = ["<UDIM>", "<UVTILE>", "frame}"]
            .iter()
            .any(|mark| file.text.contains(mark));
        if is_set || text(names, "layer").is_some() {
            let message = format!(
                "`{id}` reads a layer, a set of tiles or a sequence, and only single pictures are imported"
            );
            return fault(Code::UNSUPPORTED, span, message);
        }
        if self.is_missing(file) {
            let message = format!(
                "there is no picture `{}`, so the node's default stands in",
                path.display()
            );
            let warning = Diagnostic::warning(Code::MISSING_IMAGE, message).with_help(
                "a path is relative to the document that it is written in, after any `fileprefix`",
            );
            let is_first = self.missed.insert(span.clone());
            return Ok(if is_first {
                self.stand_in(id, default, warning.at(span.clone()))
            } else {
                default
            });
        }
        let mut inputs = Names::from([
            ("border".into(), default),
            ("texcoord".into(), names["texcoord"].clone()),
        ]);
        inputs.insert("file".into(), Value::Text(file.clone()));
        for port in ["uaddressmode", "vaddressmode", "filtertype"] {
            let Some(written) = text(names, port) else {
                continue;
            };
            let option = match written.text.as_str() {
                "periodic" | "repeat" | "useMetadata" if port != "filtertype" => continue,
                "linear" | "cubic" if port == "filtertype" => continue,
                "black" => "constant",
                other => other,
            };
            let text = Name::new(option, written.text.span().clone());
            inputs.insert(
                port.into(),
                Value::Text(Text {
                    text,
                    ..Text::default()
                }),
            );
        }
        Ok(self.kernel(id, KERNEL, shape, &inputs)?[0].clone())
    }

    /// `in` in linear Rec. 709, if it is a colour that came from the picture `file`.
    pub(crate) fn decode(
        &mut self,
        id: &Name,
        type_name: &str,
        names: &Names,
    ) -> Result<Value, Stop> {
        let file = text(names, "file").filter(|file| is_color(type_name) && !self.is_missing(file));
        match decoding(
            file.and_then(|file| file.color_space.as_ref()),
            if type_name == "color4" { 4 } else { 3 },
        )? {
            Some(code) => self.expression(id, &code, Shape::of(type_name), names),
            None => Ok(names["in"].clone()),
        }
    }
}

//! The two steps of reading a picture: filtering it, and leaving its colour space.

use crate::color_space::to_linear_code;
use crate::scope::Scope;
use crate::value::{Failure, Names, Shape, Text, Value, fail, is_color};
use std::io::ErrorKind;
use texgraph_graph_model::{Code, Diagnostic, Name};

const KERNEL: &str = "materialx/picture";

/// What marks a file name as that of a set of tiles or a sequence of frames.
const SET_MARKERS: [&str; 3] = ["<UDIM>", "<UVTILE>", "frame}"];

impl Scope<'_, '_> {
    /// The picture `file` at `texcoord`, or `default` if there is none.
    pub(crate) fn picture(
        &mut self,
        id: &Name,
        shape: Shape,
        names: &Names,
    ) -> Result<Value, Failure> {
        let default = names["default"].clone();
        let Some(file) = text(names, "file") else {
            return Ok(default);
        };
        let is_set = SET_MARKERS.iter().any(|marker| file.text.contains(marker));
        if is_set || text(names, "layer").is_some() {
            let message = format!(
                "`{id}` reads a layer, a set of tiles or a sequence, and only single pictures are \
                 imported"
            );
            return fail(Code::UNSUPPORTED, file.text.span(), message);
        }
        if self.is_missing(file) {
            return Ok(self.missing_picture(id, file, default));
        }

        let mut inputs = Names::from([
            ("border".into(), default),
            ("texcoord".into(), names["texcoord"].clone()),
            ("file".into(), Value::Text(file.clone())),
        ]);
        for port in ["uaddressmode", "vaddressmode", "filtertype"] {
            if let Some(written) = text(names, port)
                && let Some(choice) = kernel_choice(port, &written.text)
            {
                let choice = Name::new(choice, written.text.span().clone());
                inputs.insert(port.into(), Value::string(choice));
            }
        }
        let outputs = self.kernel(id, KERNEL, shape, &inputs)?;
        Ok(outputs[0].clone())
    }

    /// `in` in linear Rec. 709, if it is a colour that came from the picture `file`.
    pub(crate) fn decode(
        &mut self,
        id: &Name,
        type_name: &str,
        names: &Names,
    ) -> Result<Value, Failure> {
        let shape = Shape::of(type_name);
        if is_color(type_name)
            && let Some(file) = text(names, "file")
            && !self.is_missing(file)
            && let Some(space) = &file.color_space
            && let Some(code) = to_linear_code(space, shape)?
        {
            return self.expression(id, &code, shape, names);
        }
        Ok(names["in"].clone())
    }

    /// A picture that is there but cannot be read is left for the compiler to report.
    fn is_missing(&self, file: &Text) -> bool {
        use ErrorKind::{InvalidFilename, NotADirectory, NotFound};

        let most_bytes = 0;
        let read = self.import.files.read(&file.text.to_path(), most_bytes);
        read.is_err_and(|error| matches!(error.kind(), NotFound | NotADirectory | InvalidFilename))
    }

    /// The default that stands in for a picture. Only the first use of a file name has a warning.
    fn missing_picture(&mut self, id: &Name, file: &Text, default: Value) -> Value {
        let span = file.text.span();
        let is_first_use = self.missing_pictures.insert(span.clone());
        if !is_first_use {
            return default;
        }
        let message = format!(
            "there is no picture `{}`, so the node's default stands in",
            file.text.to_path().display()
        );
        let help = "a path is relative to the document that it is written in, after any \
                    `fileprefix`";
        let warning = Diagnostic::warning(Code::MISSING_IMAGE, message).with_help(help);
        self.stand_in(id, default, warning.at(span.clone()))
    }
}

/// The string or file name of this name, unless it is empty.
fn text<'a>(names: &'a Names, name: &str) -> Option<&'a Text> {
    match names.get(name) {
        Some(Value::Text(text)) if !text.text.is_empty() => Some(text),
        _ => None,
    }
}

/// The kernel's name for an address mode or a filter. `None` where its default is right.
fn kernel_choice<'a>(port: &str, written: &'a str) -> Option<&'a str> {
    let is_filter = port == "filtertype";
    match written {
        "periodic" | "repeat" | "useMetadata" if !is_filter => None,
        "linear" | "cubic" if is_filter => None,
        "black" => Some("constant"),
        other => Some(other),
    }
}

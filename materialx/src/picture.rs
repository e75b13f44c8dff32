//! The two steps of reading a picture: filtering it, and leaving its colour space.

use crate::color_space::ColorSpace;
use crate::scope::Scope;
use crate::tiles::SetId;
use crate::value::{Failure, Names, Shape, Text, Value, fail, is_color};
use texgraph_graph_model::{Code, Diagnostic, Name, is_tile_set};

const KERNEL: &str = "materialx/picture";

/// Where a picture is.
struct Found {
    path: Name,
    /// If the path is that of a set of tiles.
    set: Option<SetId>,
}

impl Scope<'_, '_> {
    /// The picture `file` at `texcoord`, or `default` if there is none.
    pub(crate) fn picture(
        &mut self,
        id: &Name,
        type_name: &str,
        names: &Names,
    ) -> Result<Value, Failure> {
        let default = names["default"].clone();
        let Some(file) = text(names, "file") else {
            return Ok(default);
        };
        if file.text.contains("frame}") {
            let message = format!("`{id}` reads a sequence of frames, which is not imported");
            return fail(Code::UNSUPPORTED, file.text.span(), message);
        }
        let Some(Found { mut path, set }) = self.find_picture(file) else {
            return Ok(self.missing_picture(id, file, default));
        };
        if let Some(layer) = text(names, "layer") {
            path = self.with_layer(path, &layer.text);
        }

        let is_filtered = self.import.filters_pictures;
        let has_gamma = space_of(file, type_name)?.is_some_and(ColorSpace::has_gamma);
        let flag = |is_set: bool| Value::constant(Shape::SCALAR, &[f32::from(is_set)]);
        let mut inputs = Names::from([
            ("border".into(), default),
            ("texcoord".into(), names["texcoord"].clone()),
            ("file".into(), Value::string(path.clone())),
            ("levels".into(), Value::string(path)),
            ("filtered".into(), flag(is_filtered)),
            ("has_gamma".into(), flag(is_filtered && has_gamma)),
        ]);
        for port in ["uaddressmode", "vaddressmode", "filtertype"] {
            if let Some(written) = text(names, port)
                && let Some(choice) = kernel_choice(port, &written.text)
            {
                let choice = Name::new(choice, written.text.span().clone());
                inputs.insert(port.into(), Value::string(choice));
            }
        }
        let shape = Shape::of(type_name);
        match set {
            Some(set) => self.read_set(id, set, shape, inputs),
            None => self.read_file(id, shape, inputs),
        }
    }

    /// Adds the one node that reads a file.
    pub(crate) fn read_file(
        &mut self,
        id: &Name,
        shape: Shape,
        mut inputs: Names,
    ) -> Result<Value, Failure> {
        inputs.insert("places".into(), inputs["texcoord"].clone());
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
        if let Some(file) = text(names, "file")
            && self.find_picture(file).is_some()
            && let Some(space) = space_of(file, type_name)?
            && let Some(code) = space.to_linear_code(shape)
        {
            return self.expression(id, &code, shape, names);
        }
        Ok(names["in"].clone())
    }

    /// The path of one layer of a file. Converters write `0` for a file's only layer.
    fn with_layer(&mut self, path: Name, layer: &Name) -> Name {
        if layer == "0" {
            return path;
        }
        if path.to_ascii_lowercase().ends_with(".exr") {
            return Name::new(format!("{path}#{layer}"), path.span().clone());
        }
        let message = format!("only an EXR has layers, so all of `{path}` is read, not `{layer}`");
        self.warn(Diagnostic::warning(Code::UNKNOWN_NAME, message).at(layer.span().clone()));
        path
    }

    fn find_picture(&mut self, file: &Text) -> Option<Found> {
        if !is_tile_set(&file.text) {
            let path = self.import.search.find(&file.text)?;
            return Some(Found { path, set: None });
        }
        let set = self.import.find_set(&file.text)?;
        Some(Found {
            path: self.import.set(set).path.clone(),
            set: Some(set),
        })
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
        let help = "after any `fileprefix`, a path is relative to the document that it is \
                    written in, or to a folder of the search path";
        let warning = Diagnostic::warning(Code::MISSING_IMAGE, message).with_help(help);
        self.stand_in(id, default, warning.at(span.clone()))
    }
}

/// Lets USD's `sourceColorSpace` decide the colour space of the `file` beside it.
pub(crate) fn obey_source_color_space(given: &mut Names) {
    let space = text(given, "sourceColorSpace").map(|space| space.text.clone());
    if let Some(space) = space.filter(|space| space != "auto")
        && let Some(Value::Text(file)) = given.get_mut("file")
    {
        file.color_space = Some(space);
    }
}

/// The space that a picture has to leave, if it is read as a colour.
fn space_of(file: &Text, type_name: &str) -> Result<Option<ColorSpace>, Failure> {
    let name = file.color_space.as_ref().filter(|_| is_color(type_name));
    name.map(ColorSpace::named).transpose()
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

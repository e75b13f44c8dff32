//! Values as they are written: numbers in their units and colour spaces, and file names with their
//! tokens.

use crate::color_space::ColorSpace;
use crate::connection::type_of;
use crate::scope::Scope;
use crate::value::{Failure, Shape, Text, Value, fail, is_color};
use crate::xml::Element;
use texgraph_graph_model::{Code, IndexMap, Name};

/// The text that each `[token]` stands for.
pub(crate) type Tokens = IndexMap<String, String>;

/// Tokens could otherwise make a short file name enormous.
const MAX_PATH_BYTES: usize = 4096;

/// Each unit in metres or degrees.
const UNITS: [(&str, f64); 12] = [
    ("nanometer", 1e-9),
    ("micron", 1e-6),
    ("millimeter", 1e-3),
    ("centimeter", 0.01),
    ("inch", 0.0254),
    ("foot", 0.3048),
    ("yard", 0.9144),
    ("meter", 1.0),
    ("kilometer", 1000.0),
    ("mile", 1609.344),
    ("degree", 1.0),
    ("radian", 180.0 / std::f64::consts::PI),
];

impl<'a> Scope<'a, '_> {
    /// The `value` of an input, if it has one.
    ///
    /// A definition's `declared` input may give it a type, and say which unit it is wanted in.
    pub(crate) fn literal(
        &self,
        input: Element<'a>,
        declared: Option<Element>,
        tokens: &Tokens,
    ) -> Result<Option<Value>, Failure> {
        let Some(written) = input.attribute("value") else {
            return Ok(None);
        };
        let name = input.name();
        let Some(type_name) = type_of(input, declared) else {
            return fail(
                Code::SYNTAX,
                &input.span(),
                format!("`{name}` has no `type`"),
            );
        };
        let shape = Shape::of(type_name);
        let count = match shape {
            Shape::Numbers(channels) => channels,
            Shape::Matrix(size) => size * size,
            Shape::Text if type_name == "filename" => {
                return self.file_name(input, written, tokens).map(Some);
            }
            Shape::Text => return Ok(Some(Value::string(written.clone()))),
            Shape::Other => {
                let message = format!("`{name}` is a `{type_name}`, which a flat bake cannot use");
                return fail(Code::UNSUPPORTED, written.span(), message);
            }
        };
        let parsed = parse_typed(written.trim(), type_name);
        let Some(mut numbers) = parsed.filter(|numbers| numbers.len() == count) else {
            let message = format!("`{written}` is not a value of type `{type_name}`");
            return fail(Code::WRONG_KIND, written.span(), message);
        };

        // Leave its unit and its colour space.
        if let Some(unit) = input.attribute("unit") {
            let mut scale = self.unit_scale(unit)?;
            if let Some(wanted) = declared.and_then(|declared| declared.attribute("unit")) {
                scale /= self.unit_scale(wanted)?;
            }
            for number in &mut numbers {
                *number = (f64::from(*number) * scale) as f32;
            }
        }
        if is_color(type_name)
            && let Some(space) = input.inherited("colorspace")
        {
            numbers = ColorSpace::named(space)?.to_linear(numbers);
        }
        if !numbers.iter().all(|number| number.is_finite()) {
            let message = format!("`{written}` is not finite once it is converted");
            return fail(Code::NOT_FINITE, written.span(), message);
        }
        Ok(Some(Value::constant(shape, &numbers)))
    }

    /// The size of a standard unit, or of one that the document defines.
    fn unit_scale(&self, unit: &Name) -> Result<f64, Failure> {
        if let Some(&(_, scale)) = UNITS.iter().find(|(name, _)| unit == name) {
            return Ok(scale);
        }
        if let Some(&scale) = self.import.units.get(unit.as_str()) {
            return Ok(scale);
        }
        let message = format!("there is no unit `{unit}`");
        fail(Code::UNKNOWN_NAME, unit.span(), message)
    }

    /// A file name with its prefix added and its tokens filled in. Unknown tokens stay as they are.
    fn file_name(
        &self,
        input: Element<'a>,
        written: &Name,
        tokens: &Tokens,
    ) -> Result<Value, Failure> {
        let span = written.span();
        let mut path = input
            .inherited("fileprefix")
            .map_or("", Name::as_str)
            .to_owned();
        let mut pieces = written.split('[');
        path.push_str(pieces.next().unwrap_or_default());
        for piece in pieces {
            if let Some((name, rest)) = piece.split_once(']')
                && let Some(text) = self.token(input, name, tokens)
            {
                path.push_str(text);
                path.push_str(rest);
            } else {
                path.push('[');
                path.push_str(piece);
            }
            if path.len().max(written.len()) > MAX_PATH_BYTES {
                let message = format!("a file name has at most {MAX_PATH_BYTES} bytes");
                return fail(Code::LIMIT, span, message);
            }
        }
        Ok(Value::Text(Text {
            text: Name::new(path, span.clone()),
            folder: Name::new("", span.clone()).to_path(),
            color_space: input.inherited("colorspace").cloned(),
            has_own_space: input.attribute("colorspace").is_some(),
        }))
    }

    /// The text of a token, from the nearest element around `input` that has it.
    fn token<'t>(&self, input: Element, name: &str, of_instance: &'t Tokens) -> Option<&'t str>
    where
        'a: 't,
    {
        for element in input.ancestry() {
            // An instance's tokens replace those that its graph and its definition declare.
            let is_declarer = matches!(element.tag().as_str(), "nodegraph" | "nodedef");
            if is_declarer && let Some(text) = of_instance.get(name) {
                return Some(text);
            }
            if let Some(token) = self.import.catalog.token(element, name) {
                let passed_on = of_instance.get(token.text("interfacename"));
                return Some(passed_on.map_or(token.text("value"), String::as_str));
            }
        }
        None
    }
}

/// The numbers in a value of this type, however many there are.
fn parse_typed(text: &str, type_name: &str) -> Option<Vec<f32>> {
    match type_name {
        "boolean" => match text {
            "true" | "1" => Some(vec![1.0]),
            "false" | "0" => Some(vec![0.0]),
            _ => None,
        },
        "integer" => {
            let numbers = parse_numbers(text)?;
            let are_whole = numbers.iter().all(|number| number.fract() == 0.0);
            are_whole.then_some(numbers)
        }
        _ => parse_numbers(text),
    }
}

/// Finite numbers between commas or spaces.
pub(crate) fn parse_numbers(text: &str) -> Option<Vec<f32>> {
    text.split(|c: char| c == ',' || c.is_whitespace())
        .filter(|word| !word.is_empty())
        .map(parse_number)
        .collect()
}

fn parse_number(word: &str) -> Option<f32> {
    // MaterialX stops at a second point, and some published documents have one.
    let end = match word.match_indices('.').nth(1) {
        Some((second_point, _)) => second_point,
        None => word.len(),
    };
    word[..end]
        .parse()
        .ok()
        .filter(|number: &f32| number.is_finite())
}

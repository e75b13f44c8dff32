//! Values as they are written: numbers in their units and colour spaces, and file names with their tokens.

use crate::instance::Catalog;
use crate::scope::Scope;
use crate::value::{Shape, Stop, Text, Value, fault, is_color};
use crate::xml::Element;
use texgraph_expr::{self as expr, Expr, Functions};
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

/// An expression that takes `in` from a colour space to linear Rec. 709, or `None` if there is nothing to do.
pub(crate) fn decoding(space: Option<&Name>, channels: usize) -> Result<Option<String>, Stop> {
    const SRGB: &str = texgraph_maths::srgb::TO_LINEAR_EXPRESSION;
    const GAMMA_22: &str = "pow(max(c, 0), 2.2)";
    const AP1: &str = "mat3(1.705051, -0.13025642, -0.024003357, -0.6217921, 1.1408048, -0.12896897, -0.083258872, -0.010548319, 1.1529723) * ";
    const ADOBE: &str = "mat3(1.3983557, 0, 0, -0.39835574, 1, -0.04292899, 0, 0, 1.042929) * ";
    const P3: &str = "mat3(1.2249303, -0.04205868, -0.01964128, -0.22492968, 1.042059, -0.07864794, 0, 0, 1.0982893) * ";
    let Some(space) = space else { return Ok(None) };
    let (primaries, curve) = match space.trim_end_matches("_scene") {
        "lin_rec709" | "raw" | "Raw" | "none" | "data" => return Ok(None),
        "srgb_texture" | "srgb_rec709" => ("", SRGB),
        "g18_rec709" | "gamma18" => ("", "pow(max(c, 0), 1.8)"),
        "g22_rec709" | "gamma22" => ("", GAMMA_22),
        "rec709_display" | "g24_rec709" | "gamma24" => ("", "pow(max(c, 0), 2.4)"),
        "acescg" | "lin_ap1" => (AP1, "c"),
        "g22_ap1" => (AP1, GAMMA_22),
        "lin_adobergb" => (ADOBE, "c"),
        "adobergb" | "g22_adobergb" => (ADOBE, "pow(max(c, 0), 563 / 256)"),
        "lin_displayp3" | "lin_p3d65" => (P3, "c"),
        "srgb_displayp3" | "srgb_p3d65" => (P3, SRGB),
        _ => {
            return fault(
                Code::UNSUPPORTED,
                space.span(),
                format!("the colour space `{space}` is not known"),
            );
        }
    };
    Ok(Some(match channels {
        4 => format!("let c = in.rgb; vec4({primaries}{curve}, in.a)"),
        _ => format!("let c = in; {primaries}{curve}"),
    }))
}

pub(crate) fn parse_numbers(text: &str) -> Option<Vec<f32>> {
    let words = text
        .split(|c: char| c == ',' || c.is_whitespace())
        .filter(|word| !word.is_empty());
    // MaterialX stops at a second point, and some published documents have one.
    let words = words.map(|word| {
        word.match_indices('.')
            .nth(1)
            .map_or(word, |(at, _)| &word[..at])
    });
    words
        .map(|word| word.parse().ok().filter(|number: &f32| number.is_finite()))
        .collect()
}

impl Scope<'_, '_> {
    /// The `value` of an input, if it has one. A definition's `declared` input may say which unit it wants.
    pub(crate) fn literal(
        &self,
        input: Element,
        declared: Option<Element>,
        tokens: &Tokens,
    ) -> Result<Option<Value>, Stop> {
        let Some(written) = input.attribute("value") else {
            return Ok(None);
        };
        let type_name = input
            .attribute("type")
            .or(declared.and_then(|input| input.attribute("type")));
        let type_name = type_name.map_or("", Name::as_str);
        let shape = Shape::of(type_name);
        let count = match shape {
            Shape::Numbers(channels) => channels,
            Shape::Matrix(size) => size * size,
            Shape::Text if type_name == "filename" => {
                return file_name(&self.importer.catalog, input, written, tokens).map(Some);
            }
            Shape::Text => {
                return Ok(Some(Value::Text(Text {
                    text: written.clone(),
                    ..Text::default()
                })));
            }
            Shape::Other if type_name.is_empty() => {
                return fault(
                    Code::SYNTAX,
                    &input.span(),
                    format!("`{}` has no `type`", input.name()),
                );
            }
            Shape::Other => {
                let message = format!(
                    "`{}` is a `{type_name}`, which a flat bake cannot use",
                    input.name()
                );
                return fault(Code::UNSUPPORTED, written.span(), message);
            }
        };
        let numbers = match (type_name, written.trim()) {
            ("boolean", "true" | "1") => Some(vec![1.0]),
            ("boolean", "false" | "0") => Some(vec![0.0]),
            ("boolean", _) => None,
            ("integer", text) => parse_numbers(text)
                .filter(|numbers| numbers.iter().all(|number| number.fract() == 0.0)),
            (_, text) => parse_numbers(text),
        };
        let Some(mut numbers) = numbers.filter(|numbers| numbers.len() == count) else {
            return fault(
                Code::WRONG_KIND,
                written.span(),
                format!("`{written}` is not a value of type `{type_name}`"),
            );
        };
        if let Some(unit) = input.attribute("unit") {
            let wanted = declared.and_then(|input| input.attribute("unit"));
            let scale = self.unit(unit)? / wanted.map_or(Ok(1.0), |unit| self.unit(unit))?;
            numbers
                .iter_mut()
                .for_each(|number| *number = (f64::from(*number) * scale) as f32);
        }
        if let Some(code) = decoding(
            input
                .inherited("colorspace")
                .filter(|_| is_color(type_name)),
            count,
        )? {
            let color = match numbers[..] {
                [red, green, blue, alpha] => expr::Value::Vec4([red, green, blue, alpha]),
                _ => expr::Value::Vec3([numbers[0], numbers[1], numbers[2]]),
            };
            let linear = Expr::parse(&code)
                .ok()
                .and_then(|code| code.eval(&Functions::default(), |_| Some(color)).ok());
            numbers = linear.map_or(vec![f32::NAN], |linear| linear.as_slice().into());
        }
        if !numbers.iter().all(|number| number.is_finite()) {
            return fault(
                Code::NOT_FINITE,
                written.span(),
                format!("`{written}` is not finite once it is converted"),
            );
        }
        Ok(Some(Value::constant(shape, &numbers)))
    }

    fn unit(&self, unit: &Name) -> Result<f64, Stop> {
        let standard = UNITS
            .iter()
            .find(|(name, _)| unit == name)
            .map(|&(_, scale)| scale);
        let scale = standard.or(self.importer.units.get(unit.as_str()).copied());
        scale.map_or_else(
            || {
                fault(
                    Code::UNKNOWN_NAME,
                    unit.span(),
                    format!("there is no unit `{unit}`"),
                )
            },
            Ok,
        )
    }
}

/// Adds the prefix and fills in the tokens. Those of an instance replace those of its definition.
fn file_name(
    catalog: &Catalog,
    input: Element,
    written: &Name,
    tokens: &Tokens,
) -> Result<Value, Stop> {
    let token = |name: &str| {
        input.ancestry().find_map(|element| {
            let of_instance = || {
                tokens
                    .get(name)
                    .filter(|_| matches!(element.tag().as_str(), "nodegraph" | "nodedef"))
            };
            let own = catalog.token(element, name);
            let passed = own.and_then(|token| tokens.get(token.text("interfacename")));
            of_instance()
                .or(passed)
                .map(String::as_str)
                .or(own.map(|token| token.text("value")))
        })
    };
    let mut pieces = written.split('[');
    let mut path = format!(
        "{}{}",
        input.inherited("fileprefix").map_or("", Name::as_str),
        pieces.next().unwrap_or("")
    );
    for piece in pieces {
        match piece
            .split_once(']')
            .and_then(|(name, rest)| Some([token(name)?, rest]))
        {
            Some(parts) => path.extend(parts),
            None => path.extend(["[", piece]),
        }
        if path.len().max(written.len()) > MAX_PATH_BYTES {
            return fault(
                Code::LIMIT,
                written.span(),
                format!("a file name has at most {MAX_PATH_BYTES} bytes"),
            );
        }
    }
    Ok(Value::Text(Text {
        text: Name::new(path, written.span().clone()),
        folder: Name::new("", written.span().clone()).to_path(),
        color_space: input.inherited("colorspace").cloned(),
        has_own_space: input.attribute("colorspace").is_some(),
    }))
}

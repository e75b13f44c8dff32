//! The one rule by which typed values, wired constants and resolvers' answers become a port's
//! value.
//!
//! It has three steps. [`Port::read`] makes a value of what a file says, and goes on to
//! [`Port::convert`], which changes a value's kind to the port's. [`Port::clamp`] then brings it
//! into the port's range. A constant from a wire or a resolver starts at the second step.

use crate::colour::parse_hex;
use crate::{Code, Diagnostic, Kind, Name, Port, Ron, RonData, Value};
use std::sync::Arc;

/// A pass's uniforms must hold every stop of a gradient or point of a curve.
const MAX_STOPS: usize = 256;
/// The position of alpha among a colour's channels.
const ALPHA: usize = 3;

// Reading.
impl Port {
    /// Reads a value as it is typed in a file, and converts it to this port's kind.
    pub fn read(&self, written: &Ron) -> Result<Value, Diagnostic> {
        let value = match self.kind {
            Kind::Gradient => read_gradient(written),
            Kind::Curve => read_curve(written),
            _ => self.read_plain(written),
        };
        value
            .and_then(|value| self.convert(value))
            .map_err(|error| error.at(written.span().clone()))
    }

    /// Reads a value of any kind but a gradient or a curve.
    fn read_plain(&self, written: &Ron) -> Result<Value, Diagnostic> {
        let value = match written.data() {
            &RonData::Integer(number) => Some(Value::Int(number)),
            &RonData::Float(number) => Some(self.read_float(number)?),
            &RonData::Bool(value) => Some(Value::Bool(value)),
            RonData::Text(_) => written.as_name().map(Value::Text),
            RonData::Word(_) if self.kind == Kind::Choice => written.as_name().map(Value::Text),
            RonData::List(items) | RonData::Tuple(None, items) => read_vector(items),
            RonData::Tuple(Some(name), items) if &**name == "Color" => read_colour(items),
            _ => None,
        };
        // A vector on a number's port is refused here, since the help that `convert` gives is for a
        // wire, and names a node to insert.
        let takes_one_number = self.kind.as_read() == Kind::Float;
        match value {
            Some(value) if !takes_one_number || value.channels().len() <= 1 => Ok(value),
            _ => Err(self.refuse(&written.describe())),
        }
    }

    /// A computed number is rounded on a port of whole numbers, but a typed fraction is a mistake.
    fn read_float(&self, number: f64) -> Result<Value, Diagnostic> {
        let takes_whole_number = matches!(self.kind, Kind::Int | Kind::Choice);
        if !takes_whole_number || !number.is_finite() {
            return Ok(Value::Float(number as f32));
        }
        if number.fract() != 0.0 {
            let message = format!("`{}` takes a whole number, not {number}", self.name);
            let help = format!("write {}", number.round());
            return Err(Diagnostic::error(Code::WRONG_KIND, message).with_help(help));
        }
        Ok(Value::Int(number as i64))
    }

    /// The error for something typed that this port cannot take, with an example that it can.
    fn refuse(&self, given: &str) -> Diagnostic {
        let example = match self.kind {
            Kind::Vec2 => "`(1, 0.5)`",
            Kind::Vec3 => "`(1, 0.5, 0)`",
            Kind::Vec4 => "`(1, 0.5, 0, 1)`",
            Kind::Color => "`\"#9c4a32\"` or `(1, 0.5, 0)`",
            Kind::Int => "`8`",
            Kind::Bool => "`true` or `false`",
            Kind::Choice => &format!("one of {}", self.options.join(", ")),
            Kind::Text => "a string in quotes",
            _ => "`0.5`",
        };
        let message = format!("`{}` takes {}, not {given}", self.name, describe(self.kind));
        Diagnostic::error(Code::WRONG_KIND, message).with_help(format!("write it like {example}"))
    }
}

/// Two to four numbers.
fn read_vector(items: &[Ron]) -> Option<Value> {
    let mut numbers = Vec::with_capacity(items.len());
    for item in items {
        numbers.push(item.as_number()? as f32);
    }
    if numbers.len() < 2 {
        return None;
    }
    Value::from_numbers(&numbers)
}

/// The three or four numbers of `Color(..)`.
fn read_colour(items: &[Ron]) -> Option<Value> {
    match read_vector(items)? {
        Value::Vec2(_) => None,
        vector => Some(Value::Color(four_channels(&vector))),
    }
}

fn read_gradient(written: &Ron) -> Result<Value, Diagnostic> {
    let example = "[(0.0, \"#000\"), (1.0, \"#fff\")]";
    let pairs = read_pairs(written, Kind::Color, example)?;
    let stops = pairs
        .iter()
        .map(|(at, colour)| (*at, four_channels(colour)));
    Ok(Value::Gradient(stops.collect()))
}

fn read_curve(written: &Ron) -> Result<Value, Diagnostic> {
    let pairs = read_pairs(written, Kind::Float, "[(0, 0), (1, 1)]")?;
    let points = pairs.iter().map(|(x, y)| [*x, y.channels()[0]]);
    Ok(Value::Curve(points.collect()))
}

/// A list of pairs of a position and a value of some kind.
fn read_pairs(written: &Ron, kind: Kind, example: &str) -> Result<Vec<(f32, Value)>, Diagnostic> {
    let malformed = |part: &Ron| {
        let message = format!("expected a list of pairs, but found {}", part.describe());
        Diagnostic::error(Code::WRONG_KIND, message)
            .with_help(format!("write it like `{example}`"))
            .at(part.span().clone())
    };
    let position_port = Port::new("position", Kind::Float);
    let value_port = Port::new("point", kind);
    let mut pairs = Vec::new();
    for pair in written.as_items().ok_or_else(|| malformed(written))? {
        let Some([position, value]) = pair.as_items() else {
            return Err(malformed(pair));
        };
        let position = position_port.read(position)?.channels()[0];
        pairs.push((position, value_port.read(value)?));
    }
    Ok(pairs)
}

// Converting.
impl Port {
    /// Converts a constant to this port's kind.
    pub fn convert(&self, value: Value) -> Result<Value, Diagnostic> {
        if !value.is_finite() {
            let message = format!("`{}` is given {value}, which is not finite", self.name);
            let help = "look for a division by zero, or a root or logarithm of a negative number";
            return Err(Diagnostic::error(Code::NOT_FINITE, message).with_help(help));
        }
        if let Value::Text(text) = &value
            && self.kind != Kind::Text
        {
            return self.convert_text(text);
        }
        if !value.kind().converts_to(self.kind) {
            return Err(wrong_kind(&self.name, value.kind(), self.kind));
        }

        // An `Int` may have more digits than an `f32` holds, so it is not converted by way of one.
        if self.kind == Kind::Int && value.kind() == Kind::Int {
            return Ok(value);
        }
        if let Some(number) = value.as_number() {
            return Ok(self.convert_number(number));
        }
        Ok(match (self.kind, value) {
            (Kind::Vec3, Value::Color([red, green, blue, _])) => Value::Vec3([red, green, blue]),
            (Kind::Vec4, value) => Value::Vec4(four_channels(&value)),
            (Kind::Color, value) => Value::Color(four_channels(&value)),
            (_, Value::Gradient(stops)) => Value::Gradient(sort_stops(stops, |stop| stop.0)?),
            (_, Value::Curve(points)) => Value::Curve(sort_stops(points, |point| point[0])?),
            (_, value) => value,
        })
    }

    fn convert_number(&self, number: f32) -> Value {
        match self.kind {
            Kind::Choice if number.round() >= 0.0 => Value::Choice(number.round() as u32),
            // A negative choice stays an `Int` until `clamp`, which reports it.
            Kind::Int | Kind::Choice => Value::Int(number.round() as i64),
            Kind::Bool => Value::Bool(number != 0.0),
            Kind::Vec2 => Value::Vec2([number; 2]),
            Kind::Vec3 => Value::Vec3([number; 3]),
            Kind::Color => Value::Color([number, number, number, 1.0]),
            _ => Value::Float(number),
        }
    }

    /// On a port that is not for text, a string is an option's name or a colour.
    fn convert_text(&self, text: &str) -> Result<Value, Diagnostic> {
        if self.kind == Kind::Choice {
            return self.find_option(text);
        }
        match parse_hex(text) {
            Some(colour) => self.convert(Value::Color(colour)),
            None => Err(self.refuse_text(text)),
        }
    }

    /// Case, spaces and underscores do not count in an option's name.
    fn find_option(&self, name: &str) -> Result<Value, Diagnostic> {
        let plain = |name: &str| name.to_lowercase().replace(['_', ' '], "");
        let wanted = plain(name);
        let is_wanted = |option: &Name| plain(option) == wanted;
        if let Some(index) = self.options.iter().position(is_wanted) {
            return Ok(Value::Choice(index as u32));
        }
        let message = format!("`{}` has no option `{name}`", self.name);
        Err(Diagnostic::error(Code::WRONG_KIND, message).with_suggestion(name, &self.options))
    }

    /// The error for a string that means nothing here, with help for what it was likely meant as.
    fn refuse_text(&self, text: &str) -> Diagnostic {
        if text.starts_with('#') {
            return Diagnostic::error(Code::WRONG_KIND, format!("`{text}` is not a colour"))
                .with_help("write `#rgb`, `#rrggbb` or `#rrggbbaa`");
        }
        let error = self.refuse("a string");
        let takes_colour = matches!(self.kind, Kind::Color | Kind::Any);
        // Three digits, as in "100", are more likely a number.
        let lacks_only_hash = text.len() >= 6 && parse_hex(&format!("#{text}")).is_some();
        if text.starts_with('$') {
            error.with_help(format!("to read the input `{text}`, move this to `wires`"))
        } else if takes_colour && lacks_only_hash {
            error.with_help(format!("a colour starts with `#`, as in `\"#{text}\"`"))
        } else if self.kind.as_read().may_vary() && self.kind != Kind::Color {
            error.with_help(format!(
                "write a value without quotes, or an expression under the key `\"={}\"`",
                self.name
            ))
        } else {
            error
        }
    }
}

/// Three or four channels as four, with an alpha of 1 if there is none.
fn four_channels(value: &Value) -> [f32; 4] {
    std::array::from_fn(|channel| value.channels().get(channel).copied().unwrap_or(1.0))
}

/// Puts a gradient's stops or a curve's points in rising order, and refuses too many.
fn sort_stops<T: Clone>(
    mut stops: Arc<[T]>,
    position: impl Fn(&T) -> f32,
) -> Result<Arc<[T]>, Diagnostic> {
    if stops.len() > MAX_STOPS {
        let message = format!("a gradient or a curve has at most {MAX_STOPS} points");
        return Err(Diagnostic::error(Code::LIMIT, message));
    }
    // Stops that are already in order stay shared.
    if !stops.is_sorted_by_key(&position) {
        Arc::make_mut(&mut stops).sort_by(|a, b| position(a).total_cmp(&position(b)));
    }
    Ok(stops)
}

// Clamping.
impl Port {
    /// Brings a converted value into this port's range, with a warning if that changes it.
    pub fn clamp(&self, value: Value) -> (Value, Option<Diagnostic>) {
        let kind = value.kind();
        let clamped = match value {
            // This is how `convert` leaves a negative choice.
            Value::Int(_) if self.kind == Kind::Choice => Value::Choice(0),
            Value::Choice(index) => {
                let last = self.options.len().saturating_sub(1);
                Value::Choice(index.min(last as u32))
            }
            _ if self.min.is_none() && self.max.is_none() => return (value, None),
            Value::Int(number) => Value::Int(self.clamp_integer(number)),
            Value::Float(number) => Value::Float(self.clamp_channel(kind, 0, number)),
            Value::Vec2(numbers) => Value::Vec2(self.clamp_channels(kind, numbers)),
            Value::Vec3(numbers) => Value::Vec3(self.clamp_channels(kind, numbers)),
            Value::Vec4(numbers) => Value::Vec4(self.clamp_channels(kind, numbers)),
            Value::Color(numbers) => Value::Color(self.clamp_channels(kind, numbers)),
            _ => return (value, None),
        };
        let warning = (clamped != value).then(|| self.out_of_range(&value, &clamped));
        (clamped, warning)
    }

    /// A number that is within the range keeps all its digits.
    fn clamp_integer(&self, number: i64) -> i64 {
        let approximate = number as f32;
        let clamped = self.clamp_channel(Kind::Int, 0, approximate);
        if clamped > approximate {
            clamped.ceil() as i64
        } else if clamped < approximate {
            clamped.floor() as i64
        } else {
            number
        }
    }

    fn clamp_channels<const N: usize>(&self, kind: Kind, numbers: [f32; N]) -> [f32; N] {
        std::array::from_fn(|channel| self.clamp_channel(kind, channel, numbers[channel]))
    }

    fn clamp_channel(&self, kind: Kind, channel: usize, mut number: f32) -> f32 {
        if let Some(min) = bound_of_channel(self.min.as_ref(), kind, channel)
            && number < min
        {
            number = min;
        }
        if let Some(max) = bound_of_channel(self.max.as_ref(), kind, channel)
            && number > max
        {
            number = max;
        }
        number
    }

    fn out_of_range(&self, value: &Value, clamped: &Value) -> Diagnostic {
        let name = &self.name;
        let used = self.write(clamped);
        let message = format!("{value} is outside the range of `{name}`, so {used} is used");
        let help = match (&self.min, &self.max) {
            (Some(min), Some(max)) => format!("it runs from {min} to {max}"),
            (Some(min), None) => format!("it is at least {min}"),
            (None, Some(max)) => format!("it is at most {max}"),
            (None, None) => format!("its {} options count from 0", self.options.len()),
        };
        Diagnostic::warning(Code::OUT_OF_RANGE, message).with_help(help)
    }
}

/// What a `min` or a `max` says of one channel. One number bounds all but a colour's alpha.
fn bound_of_channel(bound: Option<&Value>, kind: Kind, channel: usize) -> Option<f32> {
    let bound = bound?;
    match bound.as_number() {
        Some(_) if kind == Kind::Color && channel == ALPHA => None,
        Some(number) => Some(number),
        None => bound.channels().get(channel).copied(),
    }
}

/// The error for a kind that does not convert to a port's, with help that names the node to insert.
pub fn wrong_kind(port: &str, given: Kind, wanted: Kind) -> Diagnostic {
    let message = format!(
        "`{port}` takes {}, but is given {}",
        describe(wanted),
        describe(given)
    );
    let error = Diagnostic::error(Code::WRONG_KIND, message);
    let help = match (given.as_read(), wanted.as_read()) {
        (Kind::Color, Kind::Float) => {
            "insert a `color/luminance` node, or `color/split` for one channel"
        }
        (Kind::Vec2 | Kind::Vec3 | Kind::Vec4, Kind::Float) => {
            "insert a `color/split` node, or an `expr` node such as `v.x` or `length(v)`"
        }
        (Kind::Float, Kind::Vec4) => {
            "give all four numbers, or insert a `color/combine` node or an `expr` such as \
            `vec4(v, v, v, 1)`"
        }
        (given, wanted) if given.may_vary() && wanted.may_vary() => {
            "insert an `expr` node that picks or adds channels, such as `v.xy` or \
            `vec3(v.x, v.y, 0)`"
        }
        _ => return error,
    };
    error.with_help(help)
}

/// A kind as a message names it, such as "a Float".
fn describe(kind: Kind) -> String {
    match kind {
        Kind::Any => "a number, a vector or a Color".into(),
        Kind::Int => "an Int".into(),
        _ => format!("a {kind}"),
    }
}

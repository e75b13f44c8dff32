//! The one rule by which typed values, wired constants and resolvers' answers become a port's value.

use crate::value::parse_hex;
use crate::{Code, Diagnostic, Kind, Port, Ron, RonData, Value};

/// A pass's uniforms must hold every stop of a gradient or point of a curve.
const MAX_STOPS: usize = 256;

impl Port {
    /// Reads a value as it is typed in a file, and converts it to this port's kind.
    pub fn read(&self, written: &Ron) -> Result<Value, Diagnostic> {
        let value = match self.kind {
            Kind::Gradient => stops(written, "[(0.0, \"#000\"), (1.0, \"#fff\")]", Kind::Color)
                .map(|stops| {
                    Value::Gradient(
                        stops
                            .into_iter()
                            .map(|(at, colour)| (at, four(&colour)))
                            .collect(),
                    )
                }),
            Kind::Curve => stops(written, "[(0, 0), (1, 1)]", Kind::Float).map(|points| {
                Value::Curve(
                    points
                        .into_iter()
                        .map(|(x, y)| [x, y.channels()[0]])
                        .collect(),
                )
            }),
            _ => self.read_plain(written),
        };
        value
            .and_then(|value| self.convert(value))
            .map_err(|error| error.at(written.span().clone()))
    }

    fn read_plain(&self, written: &Ron) -> Result<Value, Diagnostic> {
        let numbers = |items: &[Ron]| {
            let numbers: Vec<f32> = items
                .iter()
                .map(|item| Some(item.as_number()? as f32))
                .collect::<Option<_>>()?;
            Value::from_numbers(&numbers).filter(|_| numbers.len() > 1)
        };
        let whole = matches!(self.kind, Kind::Int | Kind::Choice);
        let value = match written.data() {
            &RonData::Integer(number) => Some(Value::Int(number)),
            &RonData::Float(number) if whole && number.is_finite() && number.fract() != 0.0 => {
                let message = format!("`{}` takes a whole number, not {number}", self.name);
                return Err(Diagnostic::error(Code::WRONG_KIND, message)
                    .with_help(format!("write {}", number.round())));
            }
            &RonData::Float(number) if whole && number.is_finite() => {
                Some(Value::Int(number as i64))
            }
            &RonData::Float(number) => Some(Value::Float(number as f32)),
            &RonData::Bool(value) => Some(Value::Bool(value)),
            RonData::Text(_) => written.as_name().map(Value::Text),
            RonData::Word(_) if self.kind == Kind::Choice => written.as_name().map(Value::Text),
            RonData::List(items) | RonData::Tuple(None, items) => numbers(items),
            RonData::Tuple(Some(name), items) if &**name == "Color" => numbers(items)
                .filter(|value| value.kind() != Kind::Vec2)
                .map(|value| Value::Color(four(&value))),
            _ => None,
        };
        // The help for a wire of the wrong kind would name a node to insert.
        let is_one_number = self.kind.as_read() == Kind::Float;
        value
            .filter(|value| !is_one_number || value.channels().len() <= 1)
            .ok_or_else(|| self.refuse(&written.describe()))
    }

    fn refuse(&self, given: &str) -> Diagnostic {
        let example = match self.kind {
            Kind::Vec2 => "`(1, 0.5)`".into(),
            Kind::Vec3 => "`(1, 0.5, 0)`".into(),
            Kind::Vec4 => "`(1, 0.5, 0, 1)`".into(),
            Kind::Color => "`\"#9c4a32\"` or `(1, 0.5, 0)`".into(),
            Kind::Int => "`8`".into(),
            Kind::Bool => "`true` or `false`".into(),
            Kind::Choice => format!("one of {}", self.options.join(", ")),
            Kind::Text => "a string in quotes".into(),
            _ => "`0.5`".to_owned(),
        };
        Diagnostic::error(
            Code::WRONG_KIND,
            format!("`{}` takes {}, not {given}", self.name, article(self.kind)),
        )
        .with_help(format!("write it like {example}"))
    }

    /// Converts a constant to this port's kind.
    pub fn convert(&self, value: Value) -> Result<Value, Diagnostic> {
        if !value.is_finite() {
            return Err(Diagnostic::error(
                Code::NOT_FINITE,
                format!("`{}` is given {value}, which is not finite", self.name),
            )
            .with_help(
                "look for a division by zero, or a root or logarithm of a negative number",
            ));
        }
        if let (Value::Text(text), false) = (&value, self.kind == Kind::Text) {
            return self.convert_text(text);
        }
        if !value.kind().converts_to(self.kind) {
            return Err(wrong_kind(&self.name, value.kind(), self.kind));
        }
        Ok(match (self.kind, value.as_number(), value) {
            (Kind::Int, _, Value::Int(number)) => Value::Int(number),
            // Kept whole until `clamp`, which reports an index that is negative or too large.
            (Kind::Int | Kind::Choice, Some(number), _) => match (self.kind, number.round()) {
                (Kind::Choice, index) if index >= 0.0 => Value::Choice(index as u32),
                (_, number) => Value::Int(number as i64),
            },
            (Kind::Bool, Some(number), _) => Value::Bool(number != 0.0),
            (Kind::Vec2, Some(number), _) => Value::Vec2([number; 2]),
            (Kind::Vec3, Some(number), _) => Value::Vec3([number; 3]),
            (Kind::Color, Some(number), _) => Value::Color([number, number, number, 1.0]),
            (_, Some(number), _) => Value::Float(number),
            (Kind::Vec3, _, Value::Color([red, green, blue, _])) => Value::Vec3([red, green, blue]),
            (Kind::Vec4, _, value) => Value::Vec4(four(&value)),
            (Kind::Color, _, value) => Value::Color(four(&value)),
            (_, _, mut value) => {
                match &mut value {
                    Value::Gradient(stops) => sort(stops, |stop| stop.0)?,
                    Value::Curve(points) => sort(points, |point| point[0])?,
                    _ => {}
                }
                value
            }
        })
    }

    fn convert_text(&self, text: &str) -> Result<Value, Diagnostic> {
        if self.kind == Kind::Choice {
            let plain = |name: &str| name.to_lowercase().replace(['_', ' '], "");
            let index = self
                .options
                .iter()
                .position(|option| plain(option) == plain(text));
            return index
                .map(|index| Value::Choice(index as u32))
                .ok_or_else(|| {
                    Diagnostic::error(
                        Code::WRONG_KIND,
                        format!("`{}` has no option `{text}`", self.name),
                    )
                    .with_suggestion(text, &self.options)
                });
        }
        match parse_hex(text) {
            Some(colour) => self.convert(Value::Color(colour)),
            None if text.starts_with('#') => Err(Diagnostic::error(
                Code::WRONG_KIND,
                format!("`{text}` is not a colour"),
            )
            .with_help("write `#rgb`, `#rrggbb` or `#rrggbbaa`")),
            None if text.starts_with('$') => Err(self
                .refuse("a string")
                .with_help(format!("to read the input `{text}`, move this to `wires`"))),
            None if matches!(self.kind, Kind::Color | Kind::Any)
                && text.len() >= 6
                && parse_hex(&format!("#{text}")).is_some() =>
            {
                Err(self
                    .refuse("a string")
                    .with_help(format!("a colour starts with `#`, as in `\"#{text}\"`")))
            }
            None if self.kind.as_read().may_vary() && self.kind != Kind::Color => {
                Err(self.refuse("a string").with_help(format!(
                    "write a value without quotes, or an expression under the key `\"={}\"`",
                    self.name
                )))
            }
            None => Err(self.refuse("a string")),
        }
    }

    /// Brings a converted value into this port's range, with a warning if that changes it.
    pub fn clamp(&self, value: Value) -> (Value, Option<Diagnostic>) {
        let bound = |bound: &Option<Value>, lane: usize| {
            let bound = bound.as_ref()?;
            let every_lane = bound
                .as_number()
                .filter(|_| value.kind() != Kind::Color || lane < 3);
            every_lane.or_else(|| bound.channels().get(lane).copied())
        };
        let within = |lane: usize, number: f32| {
            let raised = bound(&self.min, lane)
                .filter(|&min| number < min)
                .unwrap_or(number);
            bound(&self.max, lane)
                .filter(|&max| raised > max)
                .unwrap_or(raised)
        };
        let clamped = match value {
            Value::Int(_) if self.kind == Kind::Choice => Value::Choice(0),
            Value::Choice(index) => {
                Value::Choice(index.min(self.options.len().saturating_sub(1) as u32))
            }
            _ if self.min.is_none() && self.max.is_none() => return (value, None),
            Value::Int(number) => match within(0, number as f32) {
                raised if raised > number as f32 => Value::Int(raised.ceil() as i64),
                lowered if lowered < number as f32 => Value::Int(lowered.floor() as i64),
                _ => Value::Int(number),
            },
            Value::Float(number) => Value::Float(within(0, number)),
            Value::Vec2(numbers) => {
                Value::Vec2(std::array::from_fn(|lane| within(lane, numbers[lane])))
            }
            Value::Vec3(numbers) => {
                Value::Vec3(std::array::from_fn(|lane| within(lane, numbers[lane])))
            }
            Value::Vec4(numbers) => {
                Value::Vec4(std::array::from_fn(|lane| within(lane, numbers[lane])))
            }
            Value::Color(numbers) => {
                Value::Color(std::array::from_fn(|lane| within(lane, numbers[lane])))
            }
            _ => return (value, None),
        };
        let warning = (clamped != value).then(|| {
            let message = format!(
                "{value} is outside the range of `{}`, so {} is used",
                self.name,
                self.write(&clamped)
            );
            Diagnostic::warning(Code::OUT_OF_RANGE, message).with_help(
                match (&self.min, &self.max) {
                    (Some(min), Some(max)) => format!("it runs from {min} to {max}"),
                    (Some(min), None) => format!("it is at least {min}"),
                    (None, Some(max)) => format!("it is at most {max}"),
                    (None, None) => format!("its {} options count from 0", self.options.len()),
                },
            )
        });
        (clamped, warning)
    }
}

/// Three or four channels as four, opaque.
fn four(value: &Value) -> [f32; 4] {
    std::array::from_fn(|lane| value.channels().get(lane).copied().unwrap_or(1.0))
}

fn sort<T: Clone>(
    stops: &mut std::sync::Arc<[T]>,
    position: impl Fn(&T) -> f32,
) -> Result<(), Diagnostic> {
    if stops.len() > MAX_STOPS {
        return Err(Diagnostic::error(
            Code::LIMIT,
            format!("a gradient or a curve has at most {MAX_STOPS} points"),
        ));
    }
    if !stops.is_sorted_by_key(&position) {
        std::sync::Arc::make_mut(stops).sort_by(|a, b| position(a).total_cmp(&position(b)));
    }
    Ok(())
}

fn stops(written: &Ron, example: &str, kind: Kind) -> Result<Vec<(f32, Value)>, Diagnostic> {
    let malformed = |part: &Ron| {
        Diagnostic::error(
            Code::WRONG_KIND,
            format!("expected a list of pairs, but found {}", part.describe()),
        )
        .with_help(format!("write it like `{example}`"))
        .at(part.span().clone())
    };
    let (position, value) = (Port::new("position", Kind::Float), Port::new("point", kind));
    let stop = |stop: &Ron| match stop.as_items() {
        Some([at, written]) => Ok((position.read(at)?.channels()[0], value.read(written)?)),
        _ => Err(malformed(stop)),
    };
    written
        .as_items()
        .ok_or_else(|| malformed(written))?
        .iter()
        .map(stop)
        .collect()
}

fn article(kind: Kind) -> String {
    match kind {
        Kind::Any => "a number, a vector or a Color".into(),
        Kind::Int => "an Int".into(),
        _ => format!("a {kind}"),
    }
}

/// The complaint about a kind that does not convert to a port's, with help that names the node to insert.
pub fn wrong_kind(port: &str, given: Kind, wanted: Kind) -> Diagnostic {
    let message = format!(
        "`{port}` takes {}, but is given {}",
        article(wanted),
        article(given)
    );
    let error = Diagnostic::error(Code::WRONG_KIND, message);
    match (given.as_read(), wanted.as_read()) {
        (Kind::Color, Kind::Float) => {
            error.with_help("insert a `color/luminance` node, or `color/split` for one channel")
        }
        (Kind::Vec2 | Kind::Vec3 | Kind::Vec4, Kind::Float) => {
            error.with_help("insert a `color/split` node, or an `expr` node such as `v.x` or `length(v)`")
        }
        (Kind::Float, Kind::Vec4) => error.with_help(
            "give all four numbers, or insert a `color/combine` node or an `expr` such as `vec4(v, v, v, 1)`",
        ),
        (given, wanted) if given.may_vary() && wanted.may_vary() => {
            error.with_help("insert an `expr` node that picks or adds channels, such as `v.xy` or `vec3(v.x, v.y, 0)`")
        }
        _ => error,
    }
}

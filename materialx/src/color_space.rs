//! The colour spaces that are read, each as an expression that leads to linear Rec. 709.

use crate::value::{Failure, Shape, fail};
use texgraph_expr::{self as expr, Expr, Functions};
use texgraph_graph_model::{Code, Name};

// Curves, as expressions that make the colour `c` linear.
const LINEAR: &str = "c";
const SRGB: &str = texgraph_maths::srgb::TO_LINEAR_EXPRESSION;
const GAMMA_18: &str = "pow(max(c, 0), 1.8)";
const GAMMA_22: &str = "pow(max(c, 0), 2.2)";
const GAMMA_24: &str = "pow(max(c, 0), 2.4)";
const ADOBE_GAMMA: &str = "pow(max(c, 0), 563 / 256)";

// Primaries, as the start of a product that takes a linear colour to those of Rec. 709.
const REC_709: &str = "";
const AP1: &str = "mat3(1.705051, -0.13025642, -0.024003357, \
                        -0.6217921, 1.1408048, -0.12896897, \
                        -0.083258872, -0.010548319, 1.1529723) * ";
const ADOBE: &str = "mat3(1.3983557, 0, 0, -0.39835574, 1, -0.04292899, 0, 0, 1.042929) * ";
const P3: &str = "mat3(1.2249303, -0.04205868, -0.01964128, \
                       -0.22492968, 1.042059, -0.07864794, \
                       0, 0, 1.0982893) * ";

/// An expression that converts the colour `in`, or `None` if there is nothing to do.
pub(crate) fn to_linear_code(space: &Name, shape: Shape) -> Result<Option<String>, Failure> {
    let (primaries, curve) = match space.trim_end_matches("_scene") {
        "lin_rec709" | "raw" | "Raw" | "none" | "data" => return Ok(None),
        "srgb_texture" | "srgb_rec709" => (REC_709, SRGB),
        "g18_rec709" | "gamma18" => (REC_709, GAMMA_18),
        "g22_rec709" | "gamma22" => (REC_709, GAMMA_22),
        "rec709_display" | "g24_rec709" | "gamma24" => (REC_709, GAMMA_24),
        "acescg" | "lin_ap1" => (AP1, LINEAR),
        "g22_ap1" => (AP1, GAMMA_22),
        "lin_adobergb" => (ADOBE, LINEAR),
        "adobergb" | "g22_adobergb" => (ADOBE, ADOBE_GAMMA),
        "lin_displayp3" | "lin_p3d65" => (P3, LINEAR),
        "srgb_displayp3" | "srgb_p3d65" => (P3, SRGB),
        _ => {
            let message = format!("the colour space `{space}` is not known");
            return fail(Code::UNSUPPORTED, space.span(), message);
        }
    };
    Ok(Some(match shape {
        Shape::Numbers(4) => format!("let c = in.rgb; vec4({primaries}{curve}, in.a)"),
        _ => format!("let c = in; {primaries}{curve}"),
    }))
}

/// Converts a colour of three or four numbers, by the same expression as a picture's.
///
/// It gives NaN if that cannot be evaluated.
pub(crate) fn to_linear(space: &Name, color: Vec<f32>) -> Result<Vec<f32>, Failure> {
    let Some(code) = to_linear_code(space, Shape::Numbers(color.len()))? else {
        return Ok(color);
    };
    let input = match color[..] {
        [red, green, blue, alpha] => expr::Value::Vec4([red, green, blue, alpha]),
        _ => expr::Value::Vec3([color[0], color[1], color[2]]),
    };
    if let Ok(expression) = Expr::parse(&code)
        && let Ok(linear) = expression.eval(&Functions::default(), |_| Some(input))
    {
        return Ok(linear.as_slice().into());
    }
    Ok(vec![f32::NAN])
}

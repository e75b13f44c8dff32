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
const CAMERA_709: &str = "mix(c / 4.5, pow((max(c, 0) + 0.099) / 1.099, 1 / 0.45), step(0.081, c))";
const ACES_CCT: &str = "mix((c - 0.072905534) / 10.540238, exp2(c * 17.52 - 9.72), \
                            step(0.15525114, c))";

// Primaries, as the start of a product that takes a linear colour to those of Rec. 709.
const REC_709: &str = "";
const AP0: &str = "mat3(2.5216861, -0.2764799, -0.015378065, \
                        -1.134131, 1.372719, -0.15297534, \
                        -0.38755521, -0.096239172, 1.1683534) * ";
const AP1: &str = "mat3(1.705051, -0.13025642, -0.024003357, \
                        -0.6217921, 1.1408048, -0.12896897, \
                        -0.083258872, -0.010548319, 1.1529723) * ";
const ADOBE: &str = "mat3(1.3983557, 0, 0, -0.39835574, 1, -0.04292899, 0, 0, 1.042929) * ";
const P3: &str = "mat3(1.2249303, -0.04205868, -0.01964128, \
                       -0.22492968, 1.042059, -0.07864794, \
                       0, 0, 1.0982893) * ";
const REC_2020: &str = "mat3(1.660491, -0.12455048, -0.018150764, \
                             -0.58764112, 1.1328999, -0.1005789, \
                             -0.072849862, -0.0083494224, 1.1187297) * ";
const XYZ: &str = "mat3(3.2409699, -0.96924365, 0.05563008, \
                        -1.5373832, 1.8759675, -0.20397696, \
                        -0.49861076, 0.041555058, 1.0569715) * ";

/// The words of a name that only say where a configuration files it.
const IDLE_WORDS: [&str; 8] = [
    "utility", "input", "generic", "ocio", "scene", "texture", "tx", "encoded",
];

#[derive(Clone, Copy)]
pub(crate) struct ColorSpace {
    primaries: &'static str,
    curve: &'static str,
}

impl ColorSpace {
    /// Reads a name as MaterialX, the ACES configurations, Maya, Houdini or Blender write it.
    pub(crate) fn named(name: &Name) -> Result<Self, Failure> {
        let (primaries, curve) = match plain_name(name).as_str() {
            "raw" | "none" | "data" | "noncolor" | "noncolourdata" | "lin" | "linrec709"
            | "linsrgb" | "linrec709srgb" | "linbt709" | "linbt709id65" => (REC_709, LINEAR),
            "srgb" | "srgbrec709" | "srgbrec709srgb" | "srgbdisplay" | "srgbrec709display" => {
                (REC_709, SRGB)
            }
            "g18" | "g18rec709" => (REC_709, GAMMA_18),
            "g22" | "g22rec709" | "g22rec709display" => (REC_709, GAMMA_22),
            "g24"
            | "g24rec709"
            | "g24rec709display"
            | "rec709display"
            | "rec1886"
            | "rec1886rec709display" => (REC_709, GAMMA_24),
            "camerarec709" | "rec709camera" | "itu709rec709" => (REC_709, CAMERA_709),
            "acescg" | "acesacescg" | "linacescg" | "linap1" => (AP1, LINEAR),
            "srgbap1" => (AP1, SRGB),
            "g22ap1" => (AP1, GAMMA_22),
            "acescct" | "acesacescct" | "acescctap1" => (AP1, ACES_CCT),
            "aces" | "aces20651" | "acesaces20651" | "linaces" | "linap0" => (AP0, LINEAR),
            "linadobergb" => (ADOBE, LINEAR),
            "adobergb" | "g22adobergb" => (ADOBE, ADOBE_GAMMA),
            "lindisplayp3" | "linp3d65" | "lindcip3d65" => (P3, LINEAR),
            "displayp3" | "displayp3display" | "srgbdisplayp3" | "srgbp3d65"
            | "srgbp3d65display" => (P3, SRGB),
            "linrec2020" | "linbt2020" => (REC_2020, LINEAR),
            "linciexyzd65" | "ciexyzd65" => (XYZ, LINEAR),
            _ => {
                let message = format!("the colour space `{name}` is not known");
                return fail(Code::UNSUPPORTED, name.span(), message);
            }
        };
        Ok(Self { primaries, curve })
    }

    /// Whether its curve is sRGB's, or near enough to it to average light by.
    pub(crate) fn has_gamma(self) -> bool {
        ![LINEAR, ACES_CCT].contains(&self.curve)
    }

    /// An expression that converts the colour `in`, or `None` if there is nothing to do.
    pub(crate) fn to_linear_code(self, shape: Shape) -> Option<String> {
        let Self { primaries, curve } = self;
        match shape {
            _ if primaries == REC_709 && curve == LINEAR => None,
            Shape::Numbers(4) => Some(format!("let c = in.rgb; vec4({primaries}{curve}, in.a)")),
            _ => Some(format!("let c = in; {primaries}{curve}")),
        }
    }

    /// Converts a colour of three or four numbers, by the same expression as a picture's.
    ///
    /// It gives NaN if that cannot be evaluated.
    pub(crate) fn to_linear(self, color: Vec<f32>) -> Vec<f32> {
        let Some(code) = self.to_linear_code(Shape::Numbers(color.len())) else {
            return color;
        };
        let input = expr::Value::from_slice(&color);
        if let Ok(expression) = Expr::parse(&code)
            && let Ok(linear) = expression.eval(&Functions::default(), |_| input)
        {
            return linear.as_slice().into();
        }
        vec![f32::NAN]
    }
}

/// A name without case, punctuation and idle words, and with `linear` and `gamma` shortened.
///
/// So `Utility - Gamma 2.2 - Rec.709 - Texture` and `g22_rec709_tx` are both `g22rec709`.
fn plain_name(name: &str) -> String {
    let lower_case = name.to_lowercase();
    let words = lower_case.split(|c: char| !c.is_alphanumeric());
    let joined: String = words.filter(|word| !IDLE_WORDS.contains(word)).collect();
    joined.replace("linear", "lin").replace("gamma", "g")
}

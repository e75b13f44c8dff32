//! Tells the ports that a node works on from its settings.
//!
//! Nearly any port can take an image, and no declaration says which usually do. So this goes by the
//! look of a port, and by the names that the library gives to such ports.

use texgraph_graph_model::{Kind, Port, Unit};
use texgraph_images::usage_names;

/// Ports that are for images even where they have a default or a range.
const IMAGES: &[&str] = &[
    "in",
    "by",
    "top",
    "r",
    "g",
    "detail",
    "base_color",
    "normal",
    "occlusion",
    "curvature",
];

/// What a port is usually given. A canvas can draw pins for images, and leave settings to an inspector.
///
/// ```
/// use texgraph::{PortRole, Session};
///
/// let blur = Session::default().node_type(&Default::default(), "filter/blur")?;
/// let ports = blur.inputs();
/// let role = |name| PortRole::of(ports.iter().find(|port| port.name == name).unwrap(), ports);
/// assert_eq!([role("in"), role("radius")], [PortRole::Image, PortRole::Setting]);
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PortRole {
    /// An image that the node works on.
    Image,
    /// An image that the node does well without, such as a mask.
    OptionalImage,
    /// A constant, though an image may be allowed to drive it.
    Setting,
}

impl PortRole {
    /// The role of one of a node's `ports`.
    pub fn of(port: &Port, ports: &[Port]) -> Self {
        let name = port.name.as_str();
        if port.needs_constant() {
            Self::Setting
        } else if port.kind == Kind::Any
            || port.gather
            || !looks_like_a_setting(port)
            || IMAGES.contains(&name)
        {
            Self::Image
        } else if is_optional_image(name, ports) {
            Self::OptionalImage
        } else {
            Self::Setting
        }
    }
}

fn looks_like_a_setting(port: &Port) -> bool {
    let has_range = port.min.is_some() || port.max.is_some() || port.slider.is_some();
    let has_default = port.default.is_some() || port.defaults_to_uv;
    // A length with neither is a distance to a shape, which is an image.
    has_range || has_default || port.unit == Some(Unit::Angle)
}

fn is_optional_image(name: &str, ports: &[Port]) -> bool {
    let takes_a_material = ports.iter().any(|port| port.name == "base_color");
    let mixes_two = ports.iter().filter(|port| port.kind == Kind::Any).count() > 1;
    match name {
        "mask" | "b" | "a" => true,
        "amount" | "opacity" if mixes_two => true,
        _ => {
            takes_a_material && usage_names().any(|usage| usage == name.trim_start_matches("top_"))
        }
    }
}

//! Chooses the channels of an EXR part that make the picture.
//!
//! A channel called `diffuse.R` belongs to the layer `diffuse`, and one called `R` to the unnamed
//! layer. All the channels come from one layer, so that another's alpha never divides this one's
//! colour.

use exr::meta::header::Header;

/// What renderers call the finished picture, among their other passes.
const MAIN_LAYERS: [&str; 5] = ["combined", "beauty", "rgba", "rgb", "finalimage"];

/// A layer's channels, by their positions in the part's list.
#[derive(Clone, Copy)]
pub(super) enum Colour {
    /// Red, green and blue, or X, Y and Z. One that is missing is 0.
    Three([Option<usize>; 3]),
    /// Luminance, and the ratios `RY` and `BY`.
    LuminanceChroma([usize; 3]),
    Grey(usize),
}

pub(super) struct Layer {
    pub(super) name: String,
    pub(super) colour: Colour,
    pub(super) alpha: Option<usize>,
    /// Lower is more likely to be the picture.
    rank: Rank,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Unnamed,
    Main,
    Colour,
    Vector,
    Luminance,
    /// A lone channel, such as depth.
    Other,
}

impl Layer {
    /// Its own name, or else that of the part which it is the unnamed layer of.
    pub(super) fn name_in(&self, part: &Header) -> String {
        match &part.own_attributes.layer_name {
            Some(name) if self.name.is_empty() => name.to_string(),
            _ => self.name.clone(),
        }
    }

    /// Blender puts a view layer's name in front, so `ViewLayer.Normal` is also called `Normal`.
    pub(super) fn is_called(&self, name: &str, part: &Header) -> bool {
        let own = self.name_in(part);
        own == name || own.ends_with(&format!(".{name}"))
    }

    /// Whether only their order tells the two apart.
    pub(super) fn is_as_likely_as(&self, other: &Self) -> bool {
        self.rank == other.rank
    }
}

/// The layers that can be read, the likeliest first.
pub(super) fn layers(header: &Header) -> Vec<Layer> {
    let mut by_layer = std::collections::BTreeMap::<String, Vec<(String, usize)>>::new();
    for (position, channel) in header.channels.list.iter().enumerate() {
        let whole = channel.name.to_string();
        let (layer, name) = whole.rsplit_once('.').unwrap_or(("", &whole));
        by_layer
            .entry(layer.into())
            .or_default()
            .push((name.to_ascii_lowercase(), position));
    }
    let mut layers: Vec<_> = by_layer
        .into_iter()
        .filter_map(|(name, channels)| layer(name, &channels))
        .collect();
    layers.sort_by_key(|layer| layer.rank);
    layers
}

fn layer(name: String, channels: &[(String, usize)]) -> Option<Layer> {
    let find = |names: &[&str]| {
        channels
            .iter()
            .find(|(name, _)| names.contains(&name.as_str()))
            .map(|(_, at)| *at)
    };
    // Alpha by itself is a mask, and so is read as grey.
    let alpha = find(&["a", "alpha"]).filter(|_| channels.len() > 1);
    let others: Vec<usize> = channels
        .iter()
        .map(|(_, at)| *at)
        .filter(|&at| Some(at) != alpha)
        .collect();
    let rgb = [
        find(&["r", "red"]),
        find(&["g", "green"]),
        find(&["b", "blue"]),
    ];
    let xyz = [find(&["x"]), find(&["y"]), find(&["z"])];

    let (colour, rank) = match (xyz, find(&["ry"]).zip(find(&["by"])), &others[..]) {
        _ if rgb != [None; 3] && channels.len() > 1 => (Colour::Three(rgb), Rank::Colour),
        ([_, Some(y), _], Some((ry, by)), _) => {
            (Colour::LuminanceChroma([y, ry, by]), Rank::Colour)
        }
        ([Some(_), Some(_), _], ..) => (Colour::Three(xyz), Rank::Vector),
        ([_, Some(y), _], ..) => (Colour::Grey(y), Rank::Luminance),
        (.., &[only]) => (Colour::Grey(only), Rank::Other),
        _ => return None,
    };
    let last_word = name
        .rsplit('.')
        .next()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let rank = match rank {
        Rank::Other => Rank::Other,
        _ if name.is_empty() => Rank::Unnamed,
        _ if MAIN_LAYERS.contains(&last_word.as_str()) => Rank::Main,
        _ => rank,
    };
    Some(Layer {
        name,
        colour,
        alpha,
        rank,
    })
}

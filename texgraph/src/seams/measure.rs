//! Comparing the images of one node. A texel is its position in a plane.

use super::Axis;
use super::probes::BAND;
use texgraph_images::Image;

/// The least jump that counts in an output: a quarter of a step of eight bits.
const FAINTEST_SHOWN: f32 = 1e-3;
/// The least that is followed, as a share of an image's range. A later node may strengthen it.
const FAINTEST_FOLLOWED: f32 = 2.5e-4;
/// Fewer texels than this may be an edge that rounding has moved.
pub(super) const LEAST_TEXELS: usize = 4;

/// The least jump that is worth following in an image.
pub(super) fn faintest_followed(image: &Image) -> f32 {
    FAINTEST_FOLLOWED * range(image).clamp(0.01, 1.0)
}

/// The least jump that would be seen in an image.
pub(super) fn faintest_shown(image: &Image) -> f32 {
    FAINTEST_SHOWN * range(image).max(1.0)
}

/// How much the channel that varies most does.
fn range(image: &Image) -> f32 {
    let mut widest = 0.0;
    for plane in image.planes() {
        let finite = plane.iter().copied().filter(|value| value.is_finite());
        let least = finite.clone().fold(f32::INFINITY, f32::min);
        let greatest = finite.fold(f32::NEG_INFINITY, f32::max);
        widest = f32::max(widest, greatest - least);
    }
    widest
}

/// How much two images differ at each texel, in the channel where that is most. A NaN is no
/// difference.
pub(super) fn differences(a: &Image, b: &Image) -> Vec<f32> {
    let [width, height] = a.size();
    let mut differences = vec![0.0; width as usize * height as usize];
    for (a, b) in a.planes().zip(b.planes()) {
        for ((most, a), b) in differences.iter_mut().zip(a).zip(b) {
            *most = f32::max(*most, (a - b).abs());
        }
    }
    differences
}

/// A texel at which the two sides of a border meet, and how much they differ there.
pub(super) struct Meeting {
    pub(super) texel: usize,
    pub(super) strength: f32,
}

/// The texels that a seam has run through.
#[derive(Clone)]
pub(super) struct Course {
    pub(super) texels: Vec<bool>,
    /// Whether the seam may have gone elsewhere since they were found.
    pub(super) may_have_moved: bool,
}

/// Where what depends on the first band touches what depends on the last, on a seam's course. If the
/// seam may have moved, the texels that lie midway between the two are added to that.
///
/// `start` is the `real` image with the first band's values in both, so it differs where the last
/// band is read; and `end` is the reverse. A mirror or a crop reads only one, or keeps them apart.
pub(super) fn meeting_texels(
    [real, start, end]: [&Image; 3],
    course: &mut Course,
    least: f32,
) -> Vec<Meeting> {
    /// Under a mask that falls evenly to nothing, the border has a fifth of the band's most.
    const LEAST_SHARE_OF_BAND: f32 = 0.45;
    /// Far out in what a blur has spread, the two sides weigh the same here and there by chance.
    const LEAST_SHARE_OF_STRONGEST: f32 = 0.1;

    let of_first = differences(real, end);
    let of_last = differences(real, start);
    let around = |texel, radius| square_around(real.size(), texel, radius);
    let may_have_moved = std::mem::take(&mut course.may_have_moved);
    let mut meetings = Vec::new();
    for (own, other) in [(&of_first, &of_last), (&of_last, &of_first)] {
        for texel in (0..own.len()).filter(|&texel| own[texel] > least) {
            let is_others = |near: usize| other[near] > least && other[near] >= own[near];
            let is_midway = || own[texel] >= other[texel] && around(texel, 1).any(is_others);
            let is_on_course = course.texels[texel] || (may_have_moved && is_midway());
            if !is_on_course {
                continue;
            }
            let others = around(texel, 1).map(|near| other[near]);
            let strength = own[texel].min(others.fold(0.0, f32::max));
            let outweighs = |near: usize| LEAST_SHARE_OF_BAND * own[near] > own[texel];
            if strength > least && !around(texel, BAND - 1).any(outweighs) {
                meetings.push(Meeting { texel, strength });
            }
        }
    }

    let strongest = meetings.iter().map(|one| one.strength).fold(0.0, f32::max);
    let least_moved = LEAST_SHARE_OF_STRONGEST * strongest;
    meetings.retain(|one| course.texels[one.texel] || one.strength >= least_moved);
    for meeting in &meetings {
        course.texels[meeting.texel] = true;
    }
    meetings
}

/// The texels of a square around one, wrapping.
fn square_around(size: [u32; 2], texel: usize, radius: u32) -> impl Iterator<Item = usize> {
    let [width, height] = size.map(|side| side as usize);
    let radius = radius as usize;
    let left = texel % width + width - radius;
    let top = texel / width + height - radius;
    let row = move |y| (left..=left + 2 * radius).map(move |x| y % height * width + x % width);
    (top..=top + 2 * radius).flat_map(row)
}

/// The first and the last texel of each line along an axis.
pub(super) fn border_texels(size: [u32; 2], axis: Axis) -> Vec<usize> {
    let [width, height] = size.map(|side| side as usize);
    let of_row = |y| [y * width, (y + 1) * width - 1];
    let of_column = |x| [x, (height - 1) * width + x];
    match axis {
        Axis::X => (0..height).flat_map(of_row).collect(),
        Axis::Y => (0..width).flat_map(of_column).collect(),
    }
}

/// One image four times, with the values of each [side](super::probes::Side) in the bands.
pub(super) struct Sides<'a> {
    pub(super) before_start: &'a Image,
    pub(super) start: &'a Image,
    pub(super) end: &'a Image,
    pub(super) after_end: &'a Image,
    /// For each texel, how much it changes if the last band goes on into the first. It may be empty.
    pub(super) change_if_continued: &'a [f32],
}

/// How what lies beyond each border compares with what the other side has. The last is the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It is the same.
    Repeats,
    /// It is the same at one border only, as happens by chance where cells take few values.
    HalfRepeats,
    /// It differs, and the pattern has an edge of its own on the border.
    Unrelated,
    /// It differs by the same at both borders, so the pattern has been cut where it would have gone
    /// on.
    Cut,
}

impl Sides<'_> {
    /// Whether the pattern is cut at these texels.
    ///
    /// Random cells that end on the border do not repeat, and still tile. Some of them look cut by
    /// chance, so those must not be few beside the others.
    pub(super) fn is_cut(&self, texels: &[usize], tolerance: f32) -> bool {
        let mut cut = 0;
        let mut against = 0;
        for &texel in texels {
            let fits = self.values(texel).map(|values| fit(values, tolerance));
            // A slope, as in a normal map, is the same on both sides, and still has the jump between.
            let change = self.change_if_continued.get(texel);
            match fits.max() {
                Some(Fit::Repeats) if change.is_some_and(|&change| change > tolerance) => cut += 1,
                Some(Fit::Cut) => cut += 1,
                Some(Fit::Unrelated) => against += 1,
                Some(Fit::HalfRepeats) => against += 4,
                Some(Fit::Repeats) | None => {}
            }
        }
        cut >= LEAST_TEXELS && 2 * cut >= against
    }

    pub(super) fn are_whole_numbers_apart(&self, texels: &[usize]) -> bool {
        let mut values = texels.iter().flat_map(|&texel| self.values(texel));
        values.all(|[_, start, _, after_end]| {
            let apart = after_end - start;
            (apart - apart.round()).abs() < FAINTEST_SHOWN
        })
    }

    /// For each channel, its values at the four sides in order. A formula such as `sqrt(x)` has none
    /// beyond the border, and is taken to stay as it was.
    fn values(&self, texel: usize) -> impl Iterator<Item = [f32; 4]> {
        let first = self.before_start.planes().zip(self.start.planes());
        let last = self.end.planes().zip(self.after_end.planes());
        let or = |beyond: f32, inside: f32| if beyond.is_finite() { beyond } else { inside };
        first.zip(last).map(move |((before, start), (end, after))| {
            let start = start[texel];
            let end = end[texel];
            [or(before[texel], start), start, end, or(after[texel], end)]
        })
    }
}

fn fit([before_start, start, end, after_end]: [f32; 4], tolerance: f32) -> Fit {
    // A steep slope changes a little even between places that are so near.
    let edges = [start - before_start, after_end - end].map(f32::abs);
    if (end - start).abs() <= tolerance && edges.iter().all(|&edge| edge <= 32.0 * tolerance) {
        return Fit::Repeats;
    }

    let ahead = after_end - start;
    let behind = end - before_start;
    match (ahead.abs() > tolerance, behind.abs() > tolerance) {
        (false, false) => return Fit::Repeats,
        (true, true) => {}
        _ => return Fit::HalfRepeats,
    }
    let least = ahead.abs().min(behind.abs());
    // Edges that repeat cancel. And steps or teeth that end early have one at only one end.
    let edges_cancel = (ahead - behind).abs() <= least / 32.0;
    let one_end_goes_on = edges.iter().any(|&edge| edge <= least / 256.0);
    if edges_cancel || one_end_goes_on {
        Fit::Cut
    } else {
        Fit::Unrelated
    }
}

//! Comparing an image's border with its interior, for nodes that cannot be run beyond the border.

use super::Axis;
use super::measure::{LEAST_TEXELS, faintest_followed};
use super::probes::BAND;
use texgraph_images::Image;

/// An image as the lines that run along an axis: its rows for x.
pub(super) struct Lines<'a> {
    image: &'a Image,
    /// The texels in a line.
    length: usize,
    count: usize,
    /// From a texel to the next in its line.
    step: usize,
    /// From a line to the next.
    line_step: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(image: &'a Image, axis: Axis) -> Self {
        let [width, height] = image.size().map(|side| side as usize);
        let ([length, count], [step, line_step]) = match axis {
            Axis::X => ([width, height], [1, width]),
            Axis::Y => ([height, width], [width, 1]),
        };
        Self {
            image,
            length,
            count,
            step,
            line_step,
        }
    }

    fn texel(&self, line: usize, position: usize) -> usize {
        line * self.line_step + position * self.step
    }

    /// How much a line differs between two positions, in the channel where that is most.
    fn jump(&self, line: usize, from: usize, to: usize) -> f32 {
        let [from, to] = [from, to].map(|position| self.texel(line, position));
        let jumps = self.image.planes().map(|plane| plane[to] - plane[from]);
        jumps.map(f32::abs).fold(0.0, f32::max)
    }

    /// Whether, along some stretch, it jumps more at the border than another image does, and than it
    /// does itself on either side.
    pub(super) fn jumps_more_than(&self, other: &Self) -> bool {
        const STRETCHES: usize = 8;
        const LEAST_RATIO: f32 = 1.25;

        let last = self.length - 1;
        let least = faintest_followed(self.image);
        let lines: Vec<usize> = (0..self.count).collect();
        lines.chunks(self.count.div_ceil(STRETCHES)).any(|stretch| {
            let mean = |image: &Self, from, to| {
                let jumps = stretch.iter().map(|&line| image.jump(line, from, to));
                jumps.sum::<f32>() / stretch.len() as f32
            };
            let usual = [
                mean(other, last, 0),
                mean(self, 0, 1),
                mean(self, last - 1, last),
            ];
            let own = mean(self, last, 0);
            usual.iter().all(|usual| own > LEAST_RATIO * usual + least)
        })
    }

    /// Whether a mask covers one end of some lines, and not the other.
    pub(super) fn has_mask_on_one_side(&self) -> bool {
        let is_cut = |&line: &usize| self.jump(line, self.length - 1, 0) > 0.5;
        (0..self.count).filter(is_cut).count() >= LEAST_TEXELS
    }

    /// Whether some lines differ from another image's at both ends, and are not empty there.
    pub(super) fn fades_from(&self, other: &Self) -> bool {
        let least = faintest_followed(other.image);
        let is_faded = |texel: usize| {
            let mut planes = self.image.planes().zip(other.image.planes());
            planes.any(|(own, other)| {
                own[texel].abs() > least && (own[texel] - other[texel]).abs() > least
            })
        };
        let ends = |line| [0, self.length - 1].map(|position| self.texel(line, position));
        let faded = (0..self.count).filter(|&line| ends(line).into_iter().all(is_faded));
        faded.count() >= LEAST_TEXELS
    }

    /// Whether a texel ends a line of flat cells of one width, and the jump there is like those
    /// between the others. It is then a joint, however the cells' values were made.
    pub(super) fn is_between_equal_cells(&self, texel: usize) -> bool {
        const LEAST_CELLS: usize = 3;
        /// The last of three even steps jumps back twice as far.
        const MOST_RATIO_OF_JUMPS: f32 = 1.9;

        let last = self.length - 1;
        if ![0, last].contains(&(texel / self.step % self.length)) {
            return false;
        }
        let line = texel / self.line_step % self.count;
        let mut widths = Vec::new();
        let mut cell_start = 0;
        let mut greatest_jump = 0.0;
        for position in 1..=last {
            let jump = self.jump(line, position - 1, position);
            if jump > 0.0 {
                if position - cell_start <= BAND as usize {
                    return false;
                }
                widths.push(position - cell_start);
                cell_start = position;
                greatest_jump = f32::max(greatest_jump, jump);
            }
        }
        widths.push(self.length - cell_start);

        let even = self.length as f32 / widths.len() as f32;
        widths.len() >= LEAST_CELLS
            && widths
                .iter()
                .all(|&width| (width as f32 - even).abs() < 1.0)
            && self.jump(line, last, 0) < MOST_RATIO_OF_JUMPS * greatest_jump
    }

    /// Whether the lines' first texels differ from another image's as any two neighbours do: by as
    /// much, and with signs that change from line to line. Neighbours must also differ as much as
    /// distant texels do. So it is with white noise, and not with a noise that is merely fine.
    pub(super) fn differs_only_as_grain(&self, other: &Self) -> bool {
        const LINES_IN_STRETCH: usize = 8;
        /// Of eight random differences, the sum is about 0.4 of the sum of their sizes.
        const MOST_AGREEMENT: f32 = 0.55;
        const LEAST_SHARE_OF_JUMP: f32 = 0.8;

        let mut jumps = 0.0;
        let mut net_jumps = 0.0;
        let mut steps = 0.0;
        let mut strides = 0.0;
        for (own, theirs) in self.image.planes().zip(other.image.planes()) {
            let firsts = (0..self.count).map(|line| self.texel(line, 0));
            let signed: Vec<f32> = firsts.map(|texel| theirs[texel] - own[texel]).collect();
            for stretch in signed.chunks(LINES_IN_STRETCH) {
                jumps += stretch.iter().map(|jump| jump.abs()).sum::<f32>();
                net_jumps += stretch.iter().sum::<f32>().abs();
            }
            steps += self.usual_difference(own, 1);
            strides += self.usual_difference(own, self.length / 8);
        }
        net_jumps < MOST_AGREEMENT * jumps && steps > LEAST_SHARE_OF_JUMP * jumps.max(strides)
    }

    /// How much texels that are `span` apart differ: the sum over the lines, and the mean along them.
    fn usual_difference(&self, plane: &[f32], span: usize) -> f32 {
        let starts = 0..self.length - span;
        let mut sum = 0.0;
        for line in 0..self.count {
            let at = |position| plane[self.texel(line, position)];
            let differences = starts.clone().map(|start| at(start + span) - at(start));
            sum += differences.map(f32::abs).sum::<f32>();
        }
        sum / starts.len() as f32
    }

    /// How much the lines differ between a position and the one that is `span` further on. There is
    /// one number for each of the [`MEASURES`], that of the stretch where it is most, and then the
    /// [abruptness](Self::abruptness).
    fn contrasts(&self, from: usize, span: usize, least: f32) -> [f32; MEASURES.len() + 1] {
        let to = (from + span) % self.length;
        let mut contrasts = [0.0; MEASURES.len() + 1];
        for plane in self.image.planes() {
            let jump = |line| plane[self.texel(line, to)] - plane[self.texel(line, from)];
            let jumps: Vec<f32> = (0..self.count).map(jump).collect();
            for (most, &(stretches, keeps_sign)) in contrasts.iter_mut().zip(&MEASURES) {
                for stretch in jumps.chunks(self.count.div_ceil(stretches)) {
                    let counted = |&jump: &f32| if keeps_sign { jump } else { jump.abs() };
                    let sum: f32 = stretch.iter().map(counted).sum();
                    *most = f32::max(*most, sum.abs() / stretch.len() as f32);
                }
            }
        }
        contrasts[MEASURES.len()] = self.abruptness(from, span, least);
        contrasts
    }

    /// The mean share that the jump over a span has of itself and of the jumps beside it. Each line
    /// counts the same, so a picture's strong features do not hide a seam between its weak ones.
    fn abruptness(&self, from: usize, span: usize, least: f32) -> f32 {
        /// Jumps of about a step of eight bits count for little.
        const FLOOR: f32 = 16.0;

        let at = |spans: usize| (from + self.length - span + spans * span) % self.length;
        let share = |line| {
            let [before, own, after] = [0, 1, 2].map(|n| self.jump(line, at(n), at(n + 1)));
            own / (own + 0.5 * (before + after) + FLOOR * least)
        };
        (0..self.count).map(share).sum::<f32>() / self.count as f32
    }
}

/// Into how many stretches a border is cut, and whether jumps keep their signs in a stretch's mean.
/// Short stretches find a seam along part of it, and signs find a change of light under fine grain.
const MEASURES: [(usize, bool); 6] = [
    (1, false),
    (1, true),
    (4, false),
    (4, true),
    (16, false),
    (16, true),
];

/// Whether the texels at `depth` on either side of the border differ more than any that are as far
/// apart in the interior. They must be `margin` times as far above the usual as the most there is.
pub(super) fn border_stands_out(lines: &Lines, depth: usize, margin: f32) -> bool {
    /// Where the interior is very even, a little more than the most means nothing.
    const LEAST_RATIO: f32 = 1.15;

    let last = lines.length - 1 - depth;
    let span = 2 * depth + 1;
    let least = faintest_followed(lines.image);
    let border = lines.contrasts(last, span, least);
    let starts = depth..=last.saturating_sub(span);
    let interior: Vec<_> = starts.map(|at| lines.contrasts(at, span, least)).collect();
    (0..border.len()).any(|measure| {
        let mut others: Vec<f32> = interior.iter().map(|one| one[measure]).collect();
        others.sort_by(f32::total_cmp);
        let (Some(usual), Some(most)) = (others.get(others.len() / 2), others.last()) else {
            return false;
        };
        let own = border[measure];
        own > least && own > LEAST_RATIO * most && own - usual > margin * (most - usual)
    })
}

//! Markdown tables of figures and their targets.

use std::fmt;
use std::time::Duration;

pub(crate) struct Table {
    headings: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

/// What a ratio should be.
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

impl Table {
    pub(crate) fn new(headings: &'static [&'static str]) -> Self {
        Self {
            headings,
            rows: Vec::new(),
        }
    }

    /// A table for [`Table::ratio`] and its like.
    pub(crate) fn of_ratios() -> Self {
        Self::new(&["Figure", "Measured", "Ratio", "Target", "Met"])
    }

    pub(crate) fn row(&mut self, cells: &[&dyn fmt::Display]) {
        self.rows
            .push(cells.iter().map(ToString::to_string).collect());
    }

    /// The first time over the second.
    pub(crate) fn ratio(&mut self, figure: &str, [over, under]: [Duration; 2], goal: Goal) {
        let measured = format!("{} / {}", time(over), time(under));
        self.ratio_row(figure, &measured, over.div_duration_f64(under), goal);
    }

    /// The first size over the second.
    pub(crate) fn ratio_of_bytes(&mut self, figure: &str, [over, under]: [u64; 2], goal: Goal) {
        let measured = format!("{} / {}", mebibytes(over), mebibytes(under));
        self.ratio_row(figure, &measured, over as f64 / under as f64, goal);
    }

    fn ratio_row(&mut self, figure: &str, measured: &str, ratio: f64, goal: Goal) {
        let (target, is_met) = match goal {
            Goal::AtLeast(bound) => (format!("≥ {bound}"), ratio >= bound),
            Goal::AtMost(bound) => (format!("≤ {bound}"), ratio <= bound),
        };
        self.row(&[
            &figure,
            &measured,
            &format!("{ratio:.2}"),
            &target,
            &verdict(is_met),
        ]);
    }

    /// A figure that is not a ratio.
    pub(crate) fn fact(&mut self, figure: &str, measured: &str, target: &str, is_met: bool) {
        self.row(&[&figure, &measured, &"", &target, &verdict(is_met)]);
    }

    pub(crate) fn skip(&mut self, figure: &str, reason: &str) {
        self.row(&[&figure, &format!("skipped: {reason}"), &"", &"", &""]);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| {} |\n|{}",
            self.headings.join(" | "),
            "---|".repeat(self.headings.len())
        )?;
        self.rows
            .iter()
            .try_for_each(|cells| writeln!(f, "| {} |", cells.join(" | ")))
    }
}

pub(crate) fn verdict(is_met: bool) -> &'static str {
    if is_met { "yes" } else { "**no**" }
}

pub(crate) fn time(duration: Duration) -> String {
    let milliseconds = duration.as_secs_f64() * 1e3;
    format!("{milliseconds:.*} ms", usize::from(milliseconds < 100.0))
}

pub(crate) fn mebibytes(bytes: u64) -> String {
    format!("{} MiB", bytes >> 20)
}

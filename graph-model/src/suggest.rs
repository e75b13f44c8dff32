//! Finds the known name that a misspelt one was likely meant to be.

/// Bounds the search, which a huge graph with many errors would otherwise make quadratic.
pub(crate) const MAX_CANDIDATES: usize = 2000;
/// Comparing two names takes the product of their lengths, and one search stops when those add up
/// to this.
const MAX_STEPS: usize = 500_000;
const MAX_MISSPELT_BYTES: usize = 200;
const MAX_CANDIDATE_BYTES: usize = 400;
/// The distance of one wrong, missing, extra or swapped letter. It is 2 so that an abbreviation can
/// rank between one such edit and two.
const EDIT: usize = 2;

/// Help that names the nearest of `known`, if any is near.
pub fn did_you_mean<T: AsRef<str>>(
    misspelt: &str,
    known: impl IntoIterator<Item = T>,
) -> Option<String> {
    if misspelt.len() > MAX_MISSPELT_BYTES {
        return None;
    }
    let mut search = Search::new(misspelt);
    let mut nearest = None;
    let mut to_beat = EDIT * search.max_edits + 1;
    for name in known.into_iter().take(MAX_CANDIDATES) {
        if let Some(distance) = search.distance(name.as_ref())
            && distance < to_beat
            && name.as_ref() != misspelt
        {
            to_beat = distance;
            nearest = Some(name);
        }
    }
    Some(format!("did you mean `{}`?", nearest?.as_ref()))
}

struct Search {
    /// The misspelt name, in lower case.
    wanted: String,
    /// A name is near if it takes no more than one edit for every three letters.
    max_edits: usize,
    steps: usize,
}

impl Search {
    fn new(misspelt: &str) -> Self {
        let wanted = misspelt.to_lowercase();
        Self {
            max_edits: wanted.chars().count().div_ceil(3),
            wanted,
            steps: 0,
        }
    }

    /// `None` for a name that is plainly too far, or that there is no time left to measure.
    fn distance(&mut self, name: &str) -> Option<usize> {
        if name.len() > MAX_CANDIDATE_BYTES || self.steps > MAX_STEPS {
            return None;
        }
        let name = name.to_lowercase();
        let wanted = &self.wanted;
        if name == *wanted {
            return Some(0);
        }
        // `perlin` is near `noise/perlin`, although many letters apart.
        if name.rsplit('/').next() == wanted.rsplit('/').next() {
            return Some(EDIT / 2);
        }
        // `cols` is short for `columns`, although it is nearer to `rows`.
        if is_abbreviation(wanted, &name) {
            let left_out = name.len() - wanted.len();
            return Some(usize::min(EDIT * left_out, EDIT + EDIT / 2));
        }
        if name.len().abs_diff(wanted.len()) > 2 * self.max_edits {
            return None;
        }
        self.steps += name.len() * wanted.len();
        Some(EDIT * strsim::osa_distance(wanted, &name))
    }
}

/// Whether `short` is the first three letters of `name` and then some of the others, in order.
fn is_abbreviation(short: &str, name: &str) -> bool {
    if short.len() < 4 || !short.chars().take(3).eq(name.chars().take(3)) {
        return false;
    }
    let mut letters = name.chars();
    short.chars().all(|letter| letters.any(|own| own == letter))
}

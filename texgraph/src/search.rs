//! Finding node types by what people call them.
//!
//! # Method
//!
//! The query and every text are cut into words, in lower case, in the singular and in American
//! spelling. Each word of the query scores its best match in a type, weighted by where that is. A
//! name or an alias then adds to the score as far as it is the whole of the query, which puts
//! `filter/blur` before `filter/slope_blur`. Last, the [`EVERYDAY`] types gain a share of their
//! score, which decides among matches that are about as good, as those for a few letters are.

use crate::PortRole;
use texgraph_graph_model::{Kind, NodeType, Port};

const NAME: f32 = 10.0;
const CATEGORY: f32 = 9.0;
const ALIAS: f32 = 7.0;
/// An option of a `Choice`, such as a blend's `overlay`.
const OPTION: f32 = 3.0;
const DOC: f32 = 2.0;

/// How much more a title counts if it is the query, than if it only has the same words.
const IN_ORDER: f32 = 2.0;

/// The types that most materials are made of, the most wanted first.
const EVERYDAY: &[&str] = &[
    "color/blend",
    "color/levels",
    "filter/blur",
    "noise/perlin",
    "space/transform",
    "color/gradient_map",
    "surface/normal",
    "place/tile_sampler",
    "pattern/shape",
    "value",
    "color/curve",
    "filter/warp",
    "color/hsv",
    "color/invert",
    "math/multiply",
    "math/mix",
    "math/add",
    "math/subtract",
    "noise/clouds",
    "noise/voronoi",
    "pattern/bricks",
    "color/histogram_scan",
    "filter/slope_blur",
    "filter/directional_warp",
    "filter/edge_detect",
    "surface/ambient_occlusion",
    "source/bitmap",
    "source/linear_gradient",
    "color/luminance",
    "region/flood_fill",
    "noise/dirt",
    "expr",
];
/// The share of its score that the first of them gains. The last gains half as much.
const EVERYDAY_GAIN: f32 = 0.3;

/// What is left of the score of a type that does not fit a wire. That is enough to keep a name
/// which is typed in full above those which only hold it.
const MISFIT: f32 = 0.55;

/// A category that is the whole query counts as a title that overlaps it by this much, so that its
/// types tie, whichever of them have the word in an alias too.
const WHOLE_CATEGORY: f32 = 0.4;

/// A longer query is cut short, since each word is compared with every other.
const MOST_WORDS: usize = 16;
const MOST_LETTERS: usize = 64;

/// Parts of British words, and what they are in America.
const SPELLINGS: [(&str, &str); 6] = [
    ("colour", "color"),
    ("grey", "gray"),
    ("fibre", "fiber"),
    ("centre", "center"),
    ("alis", "aliz"),
    ("rise", "rize"),
];

/// The names of the types that a query finds, with the one that is most likely meant first.
///
/// It searches names, [aliases](NodeType::aliases), options and docs. Case, plurals and the order of
/// words do not matter, and a word that no type has may be misspelt. If no type has all the words,
/// those that have the most are given. An empty query finds them all. Ties keep their order.
///
/// ```
/// # use texgraph::{Graph, Session, search_types};
/// let session = Session::default();
/// let file = std::sync::Arc::new(Graph::default());
/// let mut types = Vec::new();
/// for name in session.type_names(&file) {
///     types.push((session.node_type(&file, &name)?, name));
/// }
/// let types = types.iter().map(|(node_type, name)| (name.as_str(), node_type));
/// assert_eq!(search_types("ColorRamp", types)[0], "color/gradient_map");
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
pub fn search_types<'a>(
    query: &str,
    types: impl IntoIterator<Item = (&'a str, &'a NodeType)>,
) -> Vec<&'a str> {
    let types = types.into_iter();
    if query.trim().is_empty() {
        return types.map(|(name, _)| name).collect();
    }
    search(query, types.map(Entry::new).collect())
}

/// Like [`search_types`], for a node to go on the end of a wire. The types that
/// [fit](OpenWire::fits) it rank higher, and an empty query gives those first.
///
/// ```
/// # use texgraph::{Kind, OpenWire, Session, search_types_for};
/// let session = Session::default();
/// let perlin = session.node_type(&Default::default(), "noise/perlin")?;
/// let power = session.node_type(&Default::default(), "math/power")?;
/// let types = [("noise/perlin", &perlin), ("math/power", &power)];
/// assert_eq!(search_types_for(OpenWire::From(Kind::Color), "p", types)[0], "math/power");
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
pub fn search_types_for<'a>(
    wire: OpenWire,
    query: &str,
    types: impl IntoIterator<Item = (&'a str, &'a NodeType)>,
) -> Vec<&'a str> {
    let mut entries = Vec::new();
    for (name, node_type) in types {
        let mut entry = Entry::new((name, node_type));
        if !wire.fits(node_type) {
            entry.favour *= MISFIT;
        }
        entries.push(entry);
    }
    if query.trim().is_empty() {
        entries.sort_by(|a, b| b.favour.total_cmp(&a.favour));
        return entries.into_iter().map(|entry| entry.name).collect();
    }
    search(query, entries)
}

/// A wire that lacks a node at one end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpenWire {
    /// It comes from an output of this kind.
    From(Kind),
    /// It leads to an input of this kind.
    To(Kind),
}

impl OpenWire {
    /// Whether a type is made for the wire's open end. A setting that could take an image, such as
    /// a noise's scale, does not count.
    ///
    /// The kinds of a sub-graph's outputs are not known until it is compiled, so any may fit.
    pub fn fits(self, node_type: &NodeType) -> bool {
        match (self, node_type) {
            (Self::From(kind), _) => {
                let ports = node_type.inputs();
                ports.iter().any(|port| takes(port, ports, kind))
            }
            (Self::To(_), NodeType::Graph(graph)) => !graph.outputs.is_empty(),
            (Self::To(kind), NodeType::Primitive(primitive)) => {
                let gives = |port: &Port| match port.kind {
                    Kind::Any => kind.as_read().may_vary(),
                    own => own.converts_to(kind),
                };
                primitive.kernel.outputs.iter().any(gives)
            }
        }
    }
}

fn takes(port: &Port, ports: &[Port], kind: Kind) -> bool {
    if kind.may_vary() {
        PortRole::of(port, ports) == PortRole::Image
            && (kind == Kind::Any || kind.converts_to(port.kind))
    } else {
        port.kind == kind
    }
}

fn search<'a>(query: &str, entries: Vec<Entry<'a>>) -> Vec<&'a str> {
    let mut terms = Vec::new();
    for word in words(query).into_iter().take(MOST_WORDS) {
        let mut term = Term {
            word,
            may_be_misspelt: false,
        };
        term.may_be_misspelt = !entries.iter().any(|entry| entry.best_match(&term) > DOC);
        terms.push(term);
    }

    let mut found: Vec<_> = entries.iter().map(|entry| entry.rank(&terms)).collect();
    let most = found.iter().map(|rank| rank.words_found).max().unwrap_or(0);
    found.retain(|rank| rank.words_found == most && most > 0);
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    found.sort_by_key(|rank| !rank.name.eq_ignore_ascii_case(query.trim()));
    found.into_iter().map(|rank| rank.name).collect()
}

/// One word of a query.
struct Term {
    word: String,
    /// Whether no type is called anything like it.
    may_be_misspelt: bool,
}

impl Term {
    /// How well it matches a word, from 0 to 1.
    fn likeness(&self, word: &str) -> f32 {
        let own = self.word.as_str();
        // `blurred` and `warping` find their stems.
        let is_stem = word.len() >= 4 && own.starts_with(word) && own.len() <= word.len() + 3;
        if own == word {
            1.0
        } else if word.starts_with(own) {
            0.7
        } else if is_stem {
            0.6
        } else if self.may_be_misspelt && is_typo(own, word) {
            0.5
        } else if own.len() >= 4 && word.contains(own) {
            0.4
        } else {
            0.0
        }
    }

    fn best_likeness(&self, words: &[String]) -> f32 {
        let each = words.iter().map(|word| self.likeness(word));
        each.fold(0.0, f32::max)
    }

    /// Other tools number their nodes, as in `Clouds 2`, and ours need not match that.
    fn is_number(&self) -> bool {
        self.word.chars().all(char::is_numeric)
    }
}

fn is_typo(typed: &str, word: &str) -> bool {
    let most_edits = match typed.len() {
        0..4 => return false,
        4..8 => 1,
        _ => 2,
    };
    typed.len().abs_diff(word.len()) <= most_edits
        && strsim::osa_distance(typed, word) <= most_edits
}

/// The words of one type, each list with its weight.
struct Entry<'a> {
    name: &'a str,
    /// What it is called: its name without its category, and its aliases.
    titles: Vec<(f32, Vec<String>)>,
    /// Its category, its options and its doc.
    others: [(f32, Vec<String>); 3],
    /// What its score is multiplied by.
    favour: f32,
}

struct Rank<'a> {
    name: &'a str,
    words_found: usize,
    score: f32,
}

impl<'a> Entry<'a> {
    fn new((name, node_type): (&'a str, &NodeType)) -> Self {
        let (category, own) = name.rsplit_once('/').unwrap_or(("", name));
        let mut titles = vec![(NAME, words(own))];
        titles.extend(node_type.aliases().iter().map(|one| (ALIAS, words(one))));
        let options = node_type.inputs().iter().flat_map(|port| &port.options);
        let others = [
            (CATEGORY, words(category)),
            (OPTION, options.flat_map(|option| words(option)).collect()),
            (DOC, words(node_type.doc())),
        ];
        let place = EVERYDAY.iter().position(|everyday| *everyday == name);
        let share = place.map_or(0.0, |place| {
            1.0 - 0.5 * place as f32 / EVERYDAY.len() as f32
        });
        Self {
            name,
            titles,
            others,
            favour: 1.0 + EVERYDAY_GAIN * share,
        }
    }

    fn best_match(&self, term: &Term) -> f32 {
        let texts = self.titles.iter().chain(&self.others);
        let scores = texts.map(|(weight, words)| weight * term.best_likeness(words));
        scores.fold(0.0, f32::max)
    }

    fn rank(&self, terms: &[Term]) -> Rank<'a> {
        let mut rank = Rank {
            name: self.name,
            words_found: 0,
            score: 0.0,
        };
        let is_counted = |term: &Term| !term.is_number() || terms.iter().all(Term::is_number);
        for term in terms.iter().filter(|term| is_counted(term)) {
            let score = self.best_match(term);
            rank.words_found += usize::from(score > 0.0);
            rank.score += score;
        }

        // Spaces are forgiven too, as in `floodfill` and `high pass`.
        let joined: String = terms.iter().map(|term| term.word.as_str()).collect();
        let counted = terms.iter().filter(|term| is_counted(term)).count();
        let [(_, category), ..] = &self.others;
        let mut bonus = 0.0;
        if category.concat() == joined {
            bonus = CATEGORY * WHOLE_CATEGORY;
        }
        for (weight, words) in &self.titles {
            if words.concat() == joined {
                rank.words_found = counted;
                rank.score = rank.score.max(weight * counted as f32);
                bonus = f32::max(bonus, weight * IN_ORDER);
            } else {
                bonus = f32::max(bonus, weight * overlap(terms, words));
            }
        }
        rank.score = (rank.score + 2.0 * bonus) * self.favour;
        rank
    }
}

/// The share of a title that a query covers, times the share of the query that the title does.
fn overlap(terms: &[Term], title: &[String]) -> f32 {
    let shared: f32 = terms.iter().map(|term| term.best_likeness(title)).sum();
    let shared = shared.min(title.len() as f32);
    shared / title.len().max(1) as f32 * shared / terms.len().max(1) as f32
}

/// The words of a text, each in its plain form. A number is a word by itself.
fn words(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.to_lowercase().chars().collect();
    let sort = |letter: &char| (letter.is_alphabetic(), letter.is_numeric());
    let runs = letters.chunk_by(|a, b| sort(a) == sort(b));
    let words = runs.filter(|run| run[0].is_alphanumeric());
    words
        .map(|run| plain(run.iter().take(MOST_LETTERS).collect()))
        .collect()
}

fn plain(mut word: String) -> String {
    for (british, american) in SPELLINGS {
        word = word.replace(british, american);
    }
    let ends_in = |ends: &[&str]| word.len() > 3 && ends.iter().any(|end| word.ends_with(end));
    if ends_in(&["ches", "shes", "xes", "sses"]) {
        word.truncate(word.len() - 2);
    } else if ends_in(&["s"]) && !ends_in(&["ss"]) {
        word.pop();
    }
    word
}

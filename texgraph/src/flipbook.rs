//! A graph compiled for each frame of an animation.
//!
//! Any constant may depend on `time`, so each frame is a compilation of its own. The first holds
//! the others, and has their diagnostics and their files. So it stands for the whole animation
//! wherever one compilation would.

use crate::compiled::Parts;
use crate::{Compiled, Options};
use std::collections::HashSet;
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, MAX_SIDE, Name, Operand};

const MOST_FRAMES: u32 = 4096;
/// All the frames are in memory at once, so together they have the limit of one graph.
const MOST_FLAT_NODES: usize = 1_000_000;

/// A compilation's place in an animation. The default is that of a still.
#[derive(Default)]
pub(crate) struct Flipbook {
    /// The number that ends its files' names. Frames in a sheet have none.
    pub(crate) number: Option<u32>,
    /// The columns and the rows of the sheets.
    pub(crate) sheet: Option<[u32; 2]>,
    /// The outputs that are constants in some frames, but not over a whole sheet.
    pub(crate) changing_constants: Arc<HashSet<Name>>,
    /// Only the first frame has any.
    later_frames: Vec<Compiled>,
}

impl Options {
    /// Has a bake make so many frames, up to 4,096, and number their files from 0.
    ///
    /// From one to the next, `time` grows by 1 / `count`. It starts at the [`time`](Self::time) that
    /// is set, and stops a step short of that plus 1, so that a loop closes.
    pub fn frames(self, count: u32) -> Self {
        Self {
            frames: Some(count),
            ..self
        }
    }

    /// Has a bake lay its [`frames`](Self::frames) out in one image for each file, in so many
    /// columns and rows, and in reading order. By default there is a frame for every cell.
    ///
    /// The [size](Self::size) is that of a frame. Spare cells are 0 in every channel.
    ///
    /// ```
    /// # use texgraph::{Export, Graph, Options, Session, decode_picture};
    /// let graph = Graph::parse(r#"Graph(
    ///     size: 8,
    ///     nodes: {"fade": (type: "expr", values: {"code": "1 - time"})},
    ///     outputs: {"opacity": "fade"},
    /// )"#)?;
    /// let mut session = Session::default();
    /// let compiled = session.compile(graph, &Options::default().sheet([4, 2]));
    /// let baked = session.bake_to_bytes(&compiled, &Export::new("", "puff"))?;
    /// let sheet = decode_picture(baked.files[0].bytes.as_ref().unwrap(), "puff_opacity.png")?;
    /// assert_eq!(sheet.image().size(), [32, 16]);
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn sheet(self, columns_and_rows: [u32; 2]) -> Self {
        Self {
            sheet: Some(columns_and_rows),
            ..self
        }
    }

    /// How many frames there are of this size, or `None` for a still.
    fn frame_count(&self, size: [u32; 2]) -> Result<Option<u32>, Diagnostic> {
        let cells = self.sheet.map(|[across, down]| across.saturating_mul(down));
        let Some(count) = self.frames.or(cells) else {
            return Ok(None);
        };
        if let Some(sheet) = self.sheet {
            check_sheet(sheet, count, size)?;
        }
        if !(1..=MOST_FRAMES).contains(&count) {
            let message = format!("an animation has from 1 to {MOST_FRAMES} frames, not {count}");
            return Err(Diagnostic::error(Code::LIMIT, message));
        }
        Ok(Some(count))
    }
}

fn check_sheet(sheet: [u32; 2], frames: u32, size: [u32; 2]) -> Result<(), Diagnostic> {
    let [columns, rows] = sheet.map(u64::from);
    if columns == 0 || rows == 0 {
        let message = format!("a sheet of {columns}x{rows} has no cells");
        return Err(Diagnostic::error(Code::OUT_OF_RANGE, message));
    }
    if u64::from(frames) > columns * rows {
        let message = format!("{frames} frames do not fit in a sheet of {columns}x{rows}");
        let needed = u64::from(frames).div_ceil(columns);
        let help = format!("with {columns} across, they need a sheet of {columns}x{needed}");
        return Err(Diagnostic::error(Code::OUT_OF_RANGE, message).with_help(help));
    }
    let [width, height] = size.map(u64::from);
    if (columns * width).max(rows * height) > MAX_SIDE.into() {
        let message = format!(
            "a sheet of {columns}x{rows} frames of {width}x{height} passes the limit of \
             {MAX_SIDE} texels a side"
        );
        let help = "the size is that of one frame, so choose a smaller one";
        return Err(Diagnostic::error(Code::LIMIT, message).with_help(help));
    }
    Ok(())
}

/// Compiles every frame that the options ask for, up to the first that has an error.
pub(crate) fn compile_frames(
    options: &Options,
    mut compile_frame: impl FnMut(&Options) -> Parts,
    is_cancelled: impl Fn() -> bool,
) -> Compiled {
    let mut first = compile_frame(options);
    let has_errors = |frame: &Parts| frame.diagnostics.iter().any(Diagnostic::is_error);
    let count = match options.frame_count(first.size()) {
        Ok(Some(count)) if !has_errors(&first) => count,
        Ok(_) => return Compiled::new(first),
        Err(error) => {
            first.diagnostics.insert(0, error);
            return Compiled::new(first);
        }
    };

    let mut later = Vec::new();
    let mut flat_nodes = first.flattened.graph.nodes.len();
    for number in 1..count {
        if has_errors(&first) || is_cancelled() {
            break;
        }
        let time = options.time + number as f32 / count as f32;
        let frame = compile_frame(&options.clone().time(time));
        first.take_account_of(&frame, number);
        flat_nodes += frame.flattened.graph.nodes.len();
        if flat_nodes > MOST_FLAT_NODES {
            let message = format!("{count} frames of this graph have more than 1,000,000 nodes");
            let error = Diagnostic::error(Code::LIMIT, message);
            first
                .diagnostics
                .push(error.with_help(format!("{number} would fit")));
        }
        later.push(frame);
    }
    first.diagnostics.sort_by_key(|found| !found.is_error());
    bind(first, later, options.sheet)
}

/// Tells each frame its place, and gives the later ones to the first.
fn bind(mut first: Parts, later: Vec<Parts>, sheet: Option<[u32; 2]>) -> Compiled {
    let changing_constants = Arc::new(match sheet {
        Some(_) => changing_constants(&first, &later),
        None => HashSet::new(),
    });
    let place = |number| Flipbook {
        number: sheet.is_none().then_some(number),
        sheet,
        changing_constants: changing_constants.clone(),
        later_frames: Vec::new(),
    };
    first.flipbook = place(0);
    for (mut frame, number) in later.into_iter().zip(1..) {
        frame.flipbook = place(number);
        first.flipbook.later_frames.push(Compiled::new(frame));
    }
    Compiled::new(first)
}

fn changing_constants(first: &Parts, later: &[Parts]) -> HashSet<Name> {
    let is_constant = |operand: &Operand| matches!(operand, Operand::Constant(_));
    let mut changing = HashSet::new();
    for frame in later {
        let pairs = first.flattened.graph.outputs.iter();
        for ((name, at_first), now) in pairs.zip(frame.flattened.graph.outputs.values()) {
            if at_first != now && (is_constant(at_first) || is_constant(now)) {
                changing.insert(name.clone());
            }
        }
    }
    changing
}

impl Parts {
    /// Adds what a later frame read and took, and those of its diagnostics that are about something
    /// new. A value that is out of range in every frame is reported once.
    fn take_account_of(&mut self, frame: &Self, number: u32) {
        self.inputs.add_all(&frame.inputs);
        self.flatten_time += frame.flatten_time;
        self.compile_time += frame.compile_time;

        let subject = |it: &Diagnostic| (it.code().as_str(), it.is_error(), it.span().to_string());
        let known: HashSet<_> = self.diagnostics.iter().map(subject).collect();
        for found in &frame.diagnostics {
            if !known.contains(&subject(found)) {
                let time = frame.flattened.graph.time;
                let mut help = format!("this starts at frame {number}, where `time` is {time}");
                if let Some(advice) = found.help() {
                    help += &format!("; {advice}");
                }
                self.diagnostics.push(found.clone().with_help(help));
            }
        }
    }
}

impl Compiled {
    /// The compilation of each of its [frames](Options::frames), starting with itself. A bake makes
    /// them all, and a render only the one that it is given.
    pub fn frames(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(&self.0.flipbook.later_frames)
    }

    /// The width and height of a bake's images: its own, or those of a sheet.
    pub(crate) fn file_size(&self) -> [u32; 2] {
        let [columns, rows] = self.0.flipbook.sheet.unwrap_or([1, 1]);
        let [width, height] = self.size();
        [columns * width, rows * height]
    }

    /// A note if it has several frames, and they are all one picture.
    pub(crate) fn note_if_still(&self) -> Option<String> {
        let keys = |frame: &Self| -> Vec<_> {
            let operands = frame.0.flattened.graph.outputs.values();
            operands.map(|it| frame.0.program.key(it)).collect()
        };
        let own = keys(self);
        let later = &self.0.flipbook.later_frames;
        let is_still = !later.is_empty() && later.iter().all(|frame| keys(frame) == own);
        is_still.then(|| "every frame is the same, since no output depends on `time`".into())
    }
}

//! The commands and their flags.

mod mesh;

pub(crate) use mesh::{Mesh, MeshFlags};

use clap::builder::{
    NonEmptyStringValueParser, PossibleValue, PossibleValuesParser, TypedValueParser,
};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use texgraph::import::MaterialX;
use texgraph::{
    Backend, Config, Diagnostic, DiskCache, Export, Format, Fusion, MeshOptions, Options, Preset,
    Project,
};

const DEFAULT_CACHE_MEBIBYTES: u64 = 4096;
const MEBIBYTE: u64 = 1 << 20;

/// Bakes procedural texture graphs to image files.
#[derive(Parser)]
#[command(
    name = "texgraph",
    version,
    args_override_self = true,
    after_help = "Start with: texgraph new slabs.ron && texgraph preview slabs.ron"
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Make every warning an error
    #[arg(long, global = true)]
    pub(crate) deny_warnings: bool,
    /// Add a library folder, whose files are node types (repeatable)
    #[arg(long = "lib", global = true, value_name = "DIR")]
    pub(crate) libraries: Vec<PathBuf>,
    /// Do not look for a texgraph.ron above a graph, or above the working folder
    #[arg(long, global = true)]
    pub(crate) no_project: bool,
    /// List every file that was read, in Make's syntax
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) depfile: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) materialx: MaterialXFlags,
    #[command(flatten)]
    pub(crate) machine: Machine,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write each output of each graph as an image file
    Bake(Bake),
    /// Make every bake that a project file lists
    Build(Build),
    /// Bake normals, occlusion, curvature and other maps from a mesh
    Mesh(Mesh),
    /// Do everything that bake or build does short of running; needs no device
    Check(Check),
    /// Print each output's least, mean and greatest values, and chosen texels
    Sample {
        #[command(flatten)]
        graph: OneGraph,
        /// A texel's column and row, from the top left (repeatable)
        #[arg(long, value_name = "X,Y", value_parser = parse_texel)]
        at: Vec<[u32; 2]>,
    },
    /// Print the graph with its sub-graphs inlined and its expressions replaced by values
    Flatten(OneGraph),
    /// Write the plan, and one readable WGSL file per pass
    Compile {
        #[command(flatten)]
        graph: OneGraph,
        /// The folder to write to
        #[arg(short, long, value_name = "DIR", default_value = "out")]
        out: PathBuf,
    },
    /// Write one picture of the lit material beside its maps
    Preview(Preview),
    /// Show a graph's inputs, outputs, pictures, passes and peak memory
    Info(OneGraph),
    /// List the node types, or show one's ports
    Nodes {
        /// A type, such as filter/blur
        #[arg(value_name = "TYPE")]
        name: Option<String>,
        /// List those that these words find in names, docs and other tools' names, the best first
        #[arg(long, value_name = "WORD", num_args = 1.., conflicts_with = "name")]
        search: Vec<String>,
    },
    /// Write a self-contained graph to start from
    New {
        /// The file to make; an existing one is never replaced
        file: PathBuf,
        /// The example material to copy, such as brick_wall
        #[arg(long, value_name = "EXAMPLE")]
        from: Option<String>,
    },
    /// Convert a MaterialX document to a graph file; the other commands also take it as it is
    Import {
        /// The .mtlx document
        file: PathBuf,
        /// The graph file to write [default: print it]
        #[arg(short, long, value_name = "RON")]
        out: Option<PathBuf>,
    },
    /// Say what a diagnostic's code means, or list the codes
    Explain {
        /// A code, such as unknown-port
        code: Option<String>,
    },
    /// Look at the disk cache, or empty it
    Cache {
        #[command(subcommand)]
        action: CacheAction,
    },
    /// Serve a text editor with diagnostics, completion and docs, over the Language Server Protocol
    Lsp(Lsp),
    /// Print a script that makes a shell complete these commands
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(crate) struct Lsp {
    /// The table for @ keys: a RON map
    #[arg(long, value_name = "FILE")]
    pub(crate) tokens: Option<PathBuf>,
    /// Talk over standard input and output, as it does anyway
    #[arg(long)]
    stdio: bool,
    /// Some editors pass their process's id. The server needs none, since it ends with its input.
    #[arg(long = "clientProcessId", hide = true)]
    client_process_id: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum CacheAction {
    /// Show its folder, size and budget
    Info,
    /// Remove its entries, and nothing else in its folder
    Clear,
}

#[derive(Args)]
pub(crate) struct Bake {
    /// Graph files
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) destination: Destination,
    /// Bake again whenever a file that was read changes
    #[arg(long)]
    pub(crate) watch: bool,
    /// Afterwards, time each node by itself on the CPU, and list the costliest
    #[arg(long)]
    pub(crate) profile: bool,

    #[command(flatten)]
    pub(crate) settings: Settings,
}

#[derive(Args)]
pub(crate) struct Build {
    /// A project file, or its folder [default: the texgraph.ron in or above the working folder]
    #[arg(value_name = "PROJECT")]
    pub(crate) project: Option<PathBuf>,
    /// Make only the bakes with this name, or of this graph; * stands for any text (repeatable)
    #[arg(long, value_name = "NAME")]
    pub(crate) only: Vec<String>,
    /// Build again whenever the project or another file that was read changes
    #[arg(long)]
    pub(crate) watch: bool,
    /// A table for @ keys, whose tokens win over the project's
    #[arg(long, value_name = "FILE")]
    pub(crate) tokens: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Preview {
    /// The picture to write [default: out/<stem>_preview.png]
    #[arg(short, long, value_name = "PNG")]
    pub(crate) out: Option<PathBuf>,
    /// Show a labelled sheet of every node's image instead
    #[arg(long)]
    pub(crate) nodes: bool,
    /// Write it again whenever a file that was read changes
    #[arg(long)]
    pub(crate) watch: bool,
    #[command(flatten)]
    pub(crate) graph: OneGraph,
}

#[derive(Args)]
pub(crate) struct Check {
    /// Graph files, or project files
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// Also render small, and warn of each node that keeps an output from tiling
    #[arg(long)]
    pub(crate) seams: bool,
    #[command(flatten)]
    pub(crate) destination: Destination,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

/// Where and how a bake writes.
#[derive(Args)]
pub(crate) struct Destination {
    /// The folder that a bake writes to [default: out]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) out: Option<PathBuf>,
    /// Start the files' names with this, and not with the graph file's stem
    #[arg(long, value_name = "STEM")]
    name: Option<String>,
    /// The files' format
    #[arg(long, default_value = "png", value_parser = one_of(Format::ALL, Format::name))]
    format: Format,
    /// Pack and name the maps for an engine, or as one of the project's own presets says
    #[arg(long, value_name = "NAME", value_parser = PresetName)]
    preset: Option<String>,
    /// Bake N frames, whose `time` steps from --time up to one step short of that plus 1
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
    /// Lay the frames out in one image per file, of C columns and R rows; --size is one frame's
    #[arg(long, value_name = "CxR", value_parser = parse_sheet)]
    sheet: Option<[u32; 2]>,
}

impl Destination {
    /// Adds the frames that the files are to show.
    pub(crate) fn animate(&self, mut options: Options) -> Options {
        if let Some(count) = self.frames {
            options = options.frames(count);
        }
        if let Some(sheet) = self.sheet {
            options = options.sheet(sheet);
        }
        options
    }

    /// How the graph with this stem is written.
    pub(crate) fn export(
        &self,
        stem: &str,
        project: Option<&Project>,
    ) -> Result<Export, Diagnostic> {
        let stem = self.name.as_deref().unwrap_or(stem);
        let folder = self.out.clone().unwrap_or_else(|| "out".into());
        let export = Export::new(folder, stem).format(self.format);
        match &self.preset {
            Some(name) => export.preset_named(name, project),
            None => Ok(export),
        }
    }
}

/// Takes any name, since each graph's project has presets of its own. Help and completions list
/// the built-in ones.
#[derive(Clone)]
struct PresetName;

impl TypedValueParser for PresetName {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        NonEmptyStringValueParser::new().parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(
            Preset::ALL.iter().map(|preset| preset.name().into()),
        ))
    }
}

#[derive(Args)]
pub(crate) struct OneGraph {
    /// A graph file
    pub(crate) file: PathBuf,
    #[command(flatten)]
    pub(crate) settings: Settings,
}

#[derive(Args)]
#[command(next_help_heading = "What to make")]
pub(crate) struct Settings {
    /// The longer side, or the width and height
    #[arg(long, value_name = "N|WxH", value_parser = parse_size)]
    pub(crate) size: Option<Size>,
    /// Give the inputs the values of one of the graph's variants; bake takes several
    #[arg(long, value_name = "NAME")]
    pub(crate) variant: Vec<String>,
    /// Set an input of the graph, as in Tint=#a53 or Offset=0.5,0 (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair)]
    set: Vec<(String, String)>,
    /// Feed an input, or a reference such as meshmap:curvature, from a picture (repeatable)
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_pair)]
    input: Vec<(String, String)>,
    /// Replace the graph's seed; bake also takes A..B, both included
    #[arg(long, value_name = "N", value_parser = parse_seeds, allow_hyphen_values = true)]
    pub(crate) seed: Option<Seeds>,
    /// The value of `time`
    #[arg(
        long,
        value_name = "T",
        default_value = "0",
        allow_negative_numbers = true
    )]
    time: f32,
    /// Compute N times the size, and average down
    #[arg(long, value_name = "N")]
    supersample: Option<u32>,
    /// Make only this output (repeatable)
    #[arg(long, value_name = "NAME")]
    output: Vec<String>,
    /// Make only this material, of a file that has several (repeatable)
    #[arg(long, value_name = "NAME")]
    material: Vec<String>,
    /// The table for @ keys: a RON map
    #[arg(long, value_name = "FILE")]
    pub(crate) tokens: Option<PathBuf>,
    /// Give each node a pass of its own
    #[arg(long)]
    no_fuse: bool,
    /// Bake the graph's mesh maps from this mesh, and pad the outputs beyond its islands
    #[arg(id = "low", long = "mesh", value_name = "LOW", help_heading = "Mesh")]
    mesh: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) mesh_flags: MeshFlags,
}

#[derive(Clone, Copy)]
pub(crate) enum Size {
    LongerSide(u32),
    Exact([u32; 2]),
}

#[derive(Clone)]
pub(crate) enum Seeds {
    One(i64),
    Range(RangeInclusive<i64>),
}

impl Settings {
    /// Whether `--input` names a file for this input or reference.
    pub(crate) fn supplies(&self, name: &str) -> bool {
        self.input.iter().any(|(supplied, _)| supplied == name)
    }

    pub(crate) fn mesh(&self) -> Option<MeshOptions> {
        Some(self.mesh_flags.options(self.mesh.as_ref()?))
    }

    /// The options for all but a range of seeds, or several variants.
    pub(crate) fn options(&self) -> Options {
        let fusion = if self.no_fuse {
            Fusion::PassPerNode
        } else {
            Fusion::Fused
        };
        let mut options = Options::default().time(self.time).fusion(fusion);
        options = match self.size {
            Some(Size::LongerSide(side)) => options.longer_side(side),
            Some(Size::Exact(size)) => options.size(size),
            None => options,
        };
        if let Some(factor) = self.supersample {
            options = options.supersample(factor);
        }
        if let Some(Seeds::One(seed)) = self.seed {
            options = options.seed(seed);
        }
        if let [variant] = &self.variant[..] {
            options = options.variant(variant);
        }
        for (name, text) in &self.set {
            options = options.set_text(name, text);
        }
        for (name, path) in &self.input {
            options = options.picture_file(name, path);
        }
        if let Some(mesh) = self.mesh() {
            options = options.mesh(mesh);
        }
        for name in &self.output {
            options = options.output(name);
        }
        for name in &self.material {
            options = options.material(name);
        }
        options
    }
}

#[derive(Args)]
#[command(next_help_heading = "MaterialX")]
pub(crate) struct MaterialXFlags {
    /// Look here for pictures and includes, before MATERIALX_SEARCH_PATH (repeatable)
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    search_path: Vec<OsString>,
    /// Read a picture at its full size even where it is shrunk
    #[arg(long, global = true)]
    unfiltered_pictures: bool,
}

impl MaterialXFlags {
    /// The folders of `--search-path`, each of which may be a list as `PATH` is.
    pub(crate) fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.search_path.iter().flat_map(std::env::split_paths)
    }

    /// Lays these flags over a host's configuration. With none, its own importer stays.
    pub(crate) fn configure(&self, config: Config) -> Config {
        let variable = std::env::var_os("MATERIALX_SEARCH_PATH").unwrap_or_default();
        let mut folders: Vec<_> = self.folders().collect();
        folders.extend(std::env::split_paths(&variable));
        folders.retain(|folder| !folder.as_os_str().is_empty());
        if folders.is_empty() && !self.unfiltered_pictures {
            return config;
        }

        let mut importer = MaterialX::default();
        for folder in folders {
            importer = importer.search_path(folder);
        }
        if self.unfiltered_pictures {
            importer = importer.unfiltered_pictures();
        }
        config.importer("mtlx", importer)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Where to run")]
pub(crate) struct Machine {
    /// auto is a hardware GPU, or else the CPU; gpu accepts a software adapter too [default: auto]
    #[arg(long, global = true, env = "TEXGRAPH_BACKEND", ignore_case = true)]
    backend: Option<BackendName>,
    /// The threads that compute and encode [default: one per core]
    #[arg(long, global = true, value_name = "N", env = "TEXGRAPH_THREADS")]
    threads: Option<usize>,
    /// A budget for memory, in MiB. Images past it go to the cache's folder [default: what is free]
    #[arg(long, global = true, value_name = "MIB", env = "TEXGRAPH_MEMORY")]
    memory: Option<u64>,
    /// The disk cache's folder [default: the platform's]
    #[arg(long, global = true, value_name = "DIR", env = "TEXGRAPH_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// The disk cache's budget, in MiB [default: 4096]
    #[arg(long, global = true, value_name = "MIB", env = "TEXGRAPH_CACHE_SIZE")]
    cache_size: Option<u64>,
    /// Neither read nor keep earlier results
    #[arg(long, global = true)]
    no_cache: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendName {
    Auto,
    Gpu,
    Cpu,
}

impl Machine {
    /// The cache that the flags name, or else the host's, or else the platform's if it has a folder
    /// for caches.
    pub(crate) fn cache(&self, hosts: Option<DiskCache>) -> Option<DiskCache> {
        let budget = |mebibytes: u64| mebibytes.saturating_mul(MEBIBYTE);
        let folder = match (&self.cache_dir, hosts) {
            (Some(folder), _) => folder.clone(),
            (None, Some(cache)) if self.cache_size.is_none() => return Some(cache),
            (None, Some(cache)) => cache.folder().into(),
            (None, None) => dirs::cache_dir()?.join("texgraph"),
        };
        Some(DiskCache::new(
            folder,
            budget(self.cache_size.unwrap_or(DEFAULT_CACHE_MEBIBYTES)),
        ))
    }

    /// That cache, unless `--no-cache` forbids its use.
    pub(crate) fn used(&self, cache: &Option<DiskCache>) -> Option<DiskCache> {
        cache.clone().filter(|_| !self.no_cache)
    }

    /// Lays these flags over a host's configuration.
    pub(crate) fn configure(&self, config: Config, cache: Option<DiskCache>) -> Config {
        let mut config = match self.backend {
            None => config.or_backend(Backend::Auto),
            Some(BackendName::Auto) => config.backend(Backend::Auto),
            Some(BackendName::Gpu) => config.backend(Backend::Gpu),
            Some(BackendName::Cpu) => config.backend(Backend::Cpu),
        };
        if let Some(threads) = self.threads {
            config = config.threads(threads);
        }
        if let Some(mebibytes) = self.memory {
            config = config.memory_budget(mebibytes.saturating_mul(MEBIBYTE));
        }
        // The system's temporary folder is the last resort, since it is often in memory itself.
        config = match &cache {
            Some(cache) => config.spill_folder(cache.folder()),
            None => config.spill_folder(std::env::temp_dir()),
        };
        if self.no_cache {
            config = config.memory_cache(0);
        } else if let Some(cache) = cache {
            config = config.disk_cache(cache);
        }
        config
    }
}

/// A parser for one of a library type's values, by name.
fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let find = move |text: String| {
        all.iter()
            .copied()
            .find(|&one| name(one) == text)
            .ok_or("there is no such choice")
    };
    PossibleValuesParser::new(all.iter().map(|&one| name(one))).try_map(find)
}

fn parse_size(text: &str) -> Result<Size, &'static str> {
    // A size too large for any image is the graph's `limit` to report, whatever its digits.
    let side = |text: &str| {
        let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        is_number
            .then(|| text.parse().unwrap_or(u32::MAX))
            .ok_or("expected a size such as 1024 or 2048x512")
    };
    match text.split_once(['x', 'X', '×']) {
        Some((width, height)) => Ok(Size::Exact([side(width)?, side(height)?])),
        None => side(text).map(Size::LongerSide),
    }
}

fn parse_sheet(text: &str) -> Result<[u32; 2], &'static str> {
    match parse_size(text) {
        Ok(Size::Exact(columns_and_rows)) => Ok(columns_and_rows),
        _ => Err("expected columns and rows, such as 8x4"),
    }
}

fn parse_texel(text: &str) -> Result<[u32; 2], &'static str> {
    let texel = text
        .split_once(',')
        .and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    texel.ok_or("expected a column and a row, such as 3,0")
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("expected a name, `=` and a value")
}

fn parse_seeds(text: &str) -> Result<Seeds, &'static str> {
    let seed = |text: &str| {
        text.parse::<i64>()
            .map_err(|_| "expected a whole number, or a range such as 1..8")
    };
    let Some((first, last)) = text.split_once("..") else {
        return seed(text).map(Seeds::One);
    };
    let range = seed(first)?..=seed(last.trim_start_matches('='))?;
    if range.is_empty() {
        Err("the first seed is above the last")
    } else {
        Ok(Seeds::Range(range))
    }
}

//! One graph baked in several variants, sizes and seeds, and for each part of a split mesh, and the
//! names that tell the files apart.

use crate::options::{Input, Size};
use crate::{Export, MeshOptions, Options, Session, Split};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use texgraph_graph_model::{Code, Diagnostic, Graph, IndexMap, Name, Ron, Span};

const MOST_MEMBERS: usize = 100_000;

/// A graph file, to be baked for every combination of some variants, sizes and seeds. Each of a
/// [project](crate::Project)'s `bakes` is one.
///
/// Where there are several variants or sizes, the files' stem becomes `<stem>_<variant>_<size>`.
/// A [preset of one's own](crate::CustomPreset) is left to name those itself.
///
/// ```
/// use texgraph::{BakeSet, Export, Graph, Options, Session};
///
/// let graph = Graph::parse(r#"Graph(
///     inputs: {"Rough": Float(default: 0.8)},
///     variants: {"dry": {}, "wet": {"Rough": 0.1}},
///     outputs: {"roughness": "$Rough"},
/// )"#)?;
/// let set = BakeSet::new("slab.ron", Options::default(), Export::new("maps", "slab"));
/// let mut session = Session::default();
/// let members = set.variant("dry").variant("wet").members(&mut session, &graph)?;
///
/// let wet = session.compile(graph, &members[1].options);
/// assert!(members[1].export.paths(&wet)?[0].ends_with("slab_wet_roughness.png"));
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct BakeSet {
    graph: PathBuf,
    options: Options,
    export: Export,
    splits: Vec<Split>,
    pub(crate) variants: IndexMap<Name, Variant>,
    pub(crate) sizes: Vec<Size>,
    seeds: Vec<RangeInclusive<i64>>,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Variant {
    /// One that the graph must have.
    Own,
    /// A project's values, which lie over any variant of the same name that the graph has.
    Values(IndexMap<Name, Ron>),
}

/// One bake of a [`BakeSet`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SetMember {
    /// Its mesh's material, if the set is [split](BakeSet::split) by those.
    pub mesh_material: Option<String>,
    /// Its mesh's UDIM tile, if the set is split by those.
    pub mesh_tile: Option<u32>,
    /// Its variant's name.
    pub variant: Option<String>,
    /// The width and height that it is compiled for.
    pub size: [u32; 2],
    /// Its seed, if that is one of the set's [seeds](BakeSet::seeds).
    pub seed: Option<i64>,
    /// What to compile the graph with.
    pub options: Options,
    /// Where and how it is written.
    pub export: Export,
}

impl BakeSet {
    /// A set of one bake. Its members take from `options` and `export` whatever they do not vary.
    pub fn new(graph: impl Into<PathBuf>, options: Options, export: Export) -> Self {
        Self {
            graph: graph.into(),
            options,
            export,
            splits: Vec::new(),
            variants: IndexMap::new(),
            sizes: Vec::new(),
            seeds: Vec::new(),
            span: Span::default(),
        }
    }

    /// Bakes each material or each tile of its [mesh](Options::mesh) apart. Both may be asked for. A
    /// material's name follows the stem, and a tile's number ends a file's name.
    pub fn split(mut self, split: Split) -> Self {
        self.splits.push(split);
        self
    }

    /// Adds one of the graph's own variants.
    pub fn variant(mut self, name: impl Into<Name>) -> Self {
        self.variants.insert(name.into(), Variant::Own);
        self
    }

    /// Adds seeds. Each ends the stem of its files, even if it is the only one, unless a preset
    /// has `{seed}` in every name.
    pub fn seeds(mut self, seeds: RangeInclusive<i64>) -> Self {
        self.seeds.push(seeds);
        self
    }

    /// What its files' names start with.
    pub fn name(&self) -> &str {
        &self.export.stem
    }

    /// The graph's file.
    pub fn graph(&self) -> &Path {
        &self.graph
    }

    /// Where a project file names that graph.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// Its bakes, given the graph that is in its file. Those that differ only in their seeds are
    /// next to each other. It fails if there would be more than 100,000.
    ///
    /// The session reads a mesh that is to be split.
    pub fn members(
        &self,
        session: &mut Session,
        graph: &Graph,
    ) -> Result<Vec<SetMember>, Diagnostic> {
        let meshes = self.split_mesh(session);
        let seeds = self.seeds.iter().cloned().flatten();
        let seeds: Vec<i64> = seeds.take(MOST_MEMBERS + 1).collect();
        let counts = [
            meshes.len(),
            self.variants.len(),
            self.sizes.len(),
            seeds.len(),
        ];
        let count = counts.into_iter().map(|count| count.max(1));
        if count.fold(1, usize::saturating_mul) > MOST_MEMBERS {
            let message = "one run bakes a graph for at most 100,000 seeds, sizes and variants";
            return Err(Diagnostic::error(Code::LIMIT, message).at(self.span.clone()));
        }

        let mut plain = SetMember {
            mesh_material: None,
            mesh_tile: None,
            variant: self.options.variant.as_ref().map(Name::to_string),
            size: self.options.size_for(graph),
            seed: None,
            options: self.options.clone(),
            export: self.export.clone(),
        };
        plain.export.variant = plain.export.variant.or(self.options.variant.clone());
        let members = vary(vec![plain], &meshes, |member, mesh| {
            self.choose_mesh(member, mesh);
        });
        let variants: Vec<_> = self.variants.iter().collect();
        let members = vary(members, &variants, |member, &(name, variant)| {
            self.choose_variant(member, graph, name, variant);
        });
        let members = vary(members, &self.sizes, |member, &size| {
            self.choose_size(member, graph, size);
        });
        Ok(vary(members, &seeds, |member, &seed| {
            self.choose_seed(member, seed);
        }))
    }

    /// A mesh that cannot be read stays whole, and compiling for it says why.
    fn split_mesh(&self, session: &mut Session) -> Vec<MeshOptions> {
        let mut meshes = Vec::from_iter(self.options.mesh.clone());
        // Materials come first, since each has tiles of its own.
        for split in [Split::Material, Split::Tile] {
            if self.splits.contains(&split) {
                let parts = |mesh| session.mesh_sets(&mesh, split).unwrap_or(vec![mesh]);
                meshes = meshes.into_iter().flat_map(parts).collect();
            }
        }
        meshes
    }

    fn choose_mesh(&self, member: &mut SetMember, mesh: &MeshOptions) {
        member.options.mesh = Some(mesh.clone());
        if self.splits.contains(&Split::Tile) {
            member.mesh_tile = mesh.tile;
        }
        if self.splits.contains(&Split::Material)
            && let Some(material) = &mesh.material
        {
            member.mesh_material = Some(material.clone());
            member.export.stem += &format!("_{}", material.replace(['/', '\\'], "_"));
        }
    }

    fn choose_variant(
        &self,
        member: &mut SetMember,
        graph: &Graph,
        name: &Name,
        variant: &Variant,
    ) {
        member.variant = Some(name.to_string());
        let is_own = matches!(variant, Variant::Own) || graph.variants.contains_key(name);
        member.options.variant = is_own.then(|| name.clone());
        if let Variant::Values(values) = variant {
            for (input, value) in values {
                let value = Input::Value(value.clone());
                member.options.inputs.insert(input.clone(), value);
            }
        }
        member.export.variant = Some(name.clone());
        if self.variants.len() > 1 && self.export.custom_preset.is_none() {
            member.export.stem += &format!("_{name}");
        }
    }

    fn choose_size(&self, member: &mut SetMember, graph: &Graph, size: Size) {
        member.options.size = Some(size);
        member.size = member.options.size_for(graph);
        if self.sizes.len() > 1 && self.export.custom_preset.is_none() {
            member.export.stem += &match size {
                Size::LongerSide(side) => format!("_{side}"),
                Size::Exact([width, height]) => format!("_{width}x{height}"),
            };
        }
    }

    fn choose_seed(&self, member: &mut SetMember, seed: i64) {
        member.seed = Some(seed);
        member.options.seed = Some(seed);
        member.export.seed = Some(seed);
        let preset = self.export.custom_preset.as_ref();
        if !preset.is_some_and(|preset| preset.always_names("seed")) {
            member.export.stem += &format!("_{seed}");
        }
    }
}

/// A copy of each member for each choice. With no choices, the members stay as they are.
fn vary<T>(
    members: Vec<SetMember>,
    choices: &[T],
    choose: impl Fn(&mut SetMember, &T),
) -> Vec<SetMember> {
    if choices.is_empty() {
        return members;
    }
    let mut varied = Vec::new();
    for member in &members {
        for choice in choices {
            let mut member = member.clone();
            choose(&mut member, choice);
            varied.push(member);
        }
    }
    varied
}

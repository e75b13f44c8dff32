//! Which materials, tile and outputs a compilation is for.
//!
//! The materials are chosen before flattening, since they decide the default tile. The outputs are
//! chosen after it, when it is known which tile was set and which outputs are constants.

use crate::Options;
use indexmap::IndexSet;
use std::collections::{BTreeSet, HashMap, HashSet};
use texgraph_graph_model::{Code, Diagnostic, FlatGraph, Graph, Material, Name, Operand, Value};
use texgraph_images::{has_usage, is_common_role, usage_names};

/// How many unknown outputs are reported, since each takes a search for the name that was meant.
const MOST_UNKNOWN_OUTPUTS: usize = 100;

#[derive(Default)]
pub(crate) struct Selection {
    /// The materials that were asked for. Once the tile is known, only those that are made on it.
    pub(crate) materials: Vec<Name>,
    /// The tiles that any material that was asked for covers, in ascending order.
    pub(crate) tiles: Vec<u32>,
    pub(crate) tile: Option<u32>,
    /// The outputs that the options name. With none, whole materials are wanted.
    pub(crate) named: IndexSet<Name>,
    /// The outputs that were asked for, in the graph's order.
    pub(crate) outputs: Vec<Name>,
    /// The outputs that a plain bake writes and that belong to no material.
    pub(crate) loose: HashSet<Name>,
    /// The maps of materials that are written only if an export needs their files.
    pub(crate) optional: HashSet<Name>,
    /// The first role of each output that has one, or else the usage that the graph gives it.
    roles: HashMap<Name, Name>,
    /// Whether the options name materials, which leaves out the loose outputs.
    is_only_materials: bool,
}

impl Selection {
    /// Chooses the materials and their tiles.
    pub(crate) fn new(graph: &Graph, options: &Options, errors: &mut Vec<Diagnostic>) -> Self {
        let mut selection = Self {
            is_only_materials: !options.materials.is_empty(),
            ..Self::default()
        };
        for material in graph.materials.values() {
            for (role, output) in &material.maps {
                let entry = selection.roles.entry(output.clone());
                entry.or_insert_with(|| role.clone());
            }
        }
        for (output, usage) in &graph.usages {
            if is_common_role(usage) {
                let entry = selection.roles.entry(output.clone());
                entry.or_insert_with(|| usage.clone());
            } else {
                errors.push(unknown_usage(usage));
            }
        }

        for name in &options.materials {
            if !graph.materials.contains_key(name.as_str()) {
                errors.push(unknown_material(graph, name));
            }
        }
        let mut chosen: Vec<_> = graph.materials.iter().collect();
        if selection.is_only_materials {
            chosen.retain(|(name, _)| {
                options
                    .materials
                    .iter()
                    .any(|wanted| name.as_str() == wanted)
            });
        }
        for name in &options.outputs {
            selection.name_output(name, &chosen);
        }
        if !selection.named.is_empty() {
            let is_named = |output: &Name| selection.named.contains(output);
            chosen.retain(|(_, material)| material.outputs().any(is_named));
        }

        let mut tiles = BTreeSet::<u32>::new();
        for (name, material) in chosen {
            selection.materials.push(name.clone());
            tiles.extend(&material.tiles);
        }
        selection.tiles = tiles.into_iter().collect();
        selection.check_names(graph, options, errors);
        selection
    }

    /// With a material chosen, a role stands for that material's map.
    fn name_output(&mut self, name: &str, chosen: &[(&Name, &Material)]) {
        let mut maps = Vec::new();
        if self.is_only_materials {
            for (material_name, material) in chosen {
                let qualified = format!("{material_name}/{name}");
                let is_qualified = |output: &&Name| **output == qualified.as_str();
                let map = material.maps.get(name);
                maps.extend(map.or(material.outputs().find(is_qualified)).cloned());
            }
        }
        if maps.is_empty() {
            maps.push(name.into());
        }
        self.named.extend(maps);
    }

    fn check_names(&self, graph: &Graph, options: &Options, errors: &mut Vec<Diagnostic>) {
        let mut names: Vec<&Name> = Vec::new();
        if options.outputs.is_empty() {
            names.extend(&graph.default_outputs);
        }
        names.extend(&self.named);
        names.extend(graph.usages.keys());
        names.extend(graph.materials.values().flat_map(Material::outputs));
        names.retain(|name| !graph.outputs.contains_key(*name));
        for name in names.into_iter().take(MOST_UNKNOWN_OUTPUTS) {
            errors.push(unknown_output(graph, name));
        }

        if self.tiles.len() > 1 && graph.input(Material::TILE_INPUT).is_none() {
            let message = "a material has several tiles, and the graph has no input `udim`";
            let error = Diagnostic::error(Code::UNKNOWN_PORT, message)
                .with_help("add `\"udim\": Int(default: 1001)` to the inputs");
            errors.push(error.at(self.materials[0].span().clone()));
        }
    }

    /// The tile to compile for, if the options give none.
    pub(crate) fn default_tile(&self, graph: &Graph) -> Option<u32> {
        graph.input(Material::TILE_INPUT)?;
        self.tiles.first().copied()
    }

    /// Chooses the tile and the outputs.
    pub(crate) fn finish(&mut self, graph: &Graph, flat: &FlatGraph, errors: &mut Vec<Diagnostic>) {
        match self.tile_of(flat) {
            Ok(tile) => self.tile = tile,
            Err(error) => errors.push(error),
        }
        // What has no tiles is made once, with the first.
        let is_first_tile = self.tile == self.tiles.first().copied();
        let tile = self.tile;
        self.materials.retain(|name| {
            let tiles = &graph.materials[name].tiles;
            let has_tile = tile.is_some_and(|tile| tiles.contains(&tile));
            has_tile || (tiles.is_empty() && is_first_tile)
        });

        let defaults: HashSet<&Name> = graph.default_outputs.iter().collect();
        let owned = graph.materials.values().flat_map(Material::outputs);
        let owned: HashSet<&Name> = owned.collect();
        for name in graph.outputs.keys() {
            if !owned.contains(name) && (defaults.is_empty() || defaults.contains(name)) {
                self.loose.insert(name.clone());
            }
        }

        let mut requested = self.outputs_of_materials(graph, flat, &defaults);
        if !self.named.is_empty() {
            let is_of_material =
                |name: &Name| self.optional.contains(name) || requested.contains(name);
            let is_made = |name: &&Name| is_of_material(name) || is_first_tile;
            requested = self.named.iter().filter(is_made).cloned().collect();
        } else if is_first_tile && !self.is_only_materials {
            requested.extend(self.loose.iter().cloned());
        }
        let outputs = flat.outputs.keys().filter(|name| requested.contains(*name));
        self.outputs = outputs.cloned().collect();
    }

    /// What a plain bake of the materials writes. Their other maps are marked as optional.
    fn outputs_of_materials(
        &mut self,
        graph: &Graph,
        flat: &FlatGraph,
        defaults: &HashSet<&Name>,
    ) -> HashSet<Name> {
        let is_default = |output: &Name| {
            if defaults.is_empty() {
                !matches!(flat.outputs.get(output), Some(Operand::Constant(_)))
            } else {
                defaults.contains(output)
            }
        };
        let mut outputs = HashSet::new();
        for name in &self.materials {
            let material = &graph.materials[name];
            outputs.extend(material.others.iter().cloned());
            for (role, output) in &material.maps {
                let is_optional = !is_default(output) && !self.named.contains(output);
                if is_optional {
                    self.optional.insert(output.clone());
                }
                if !is_optional || is_common_role(role) {
                    outputs.insert(output.clone());
                }
            }
        }
        outputs
    }

    /// The tile that the graph's input came to, if the materials have any.
    fn tile_of(&self, flat: &FlatGraph) -> Result<Option<u32>, Diagnostic> {
        let mut settings = flat.settings.iter();
        let setting = settings.find(|(input, _)| input == Material::TILE_INPUT);
        let Some((_, Operand::Constant(Value::Int(wanted)))) = setting else {
            return Ok(self.tiles.first().copied());
        };
        let found = self.tiles.iter().find(|&&tile| i64::from(tile) == *wanted);
        if found.is_none() && !self.tiles.is_empty() {
            let known: Vec<String> = self.tiles.iter().map(u32::to_string).collect();
            let message = format!("there is no tile {wanted}, only {}", known.join(", "));
            return Err(Diagnostic::error(Code::OUT_OF_RANGE, message));
        }
        Ok(found.copied())
    }

    /// The outputs that an export may read: those asked for, and the rest of whole materials.
    pub(crate) fn used<'a>(&'a self, flat: &'a FlatGraph) -> Vec<&'a Name> {
        let requested: HashSet<&Name> = self.outputs.iter().collect();
        let is_whole = self.named.is_empty();
        let is_used =
            |name: &&Name| requested.contains(name) || (is_whole && self.optional.contains(*name));
        flat.outputs.keys().filter(is_used).collect()
    }

    /// The part that an output plays in a material.
    pub(crate) fn role(&self, output: &str) -> Option<&str> {
        self.roles.get(output).map(Name::as_str)
    }

    /// Whether presets and previews know what an output is for.
    pub(crate) fn has_usage(&self, output: &str) -> bool {
        self.role(output).map_or(has_usage(output), is_common_role)
    }

    /// The word that says whether an output is colour or data: its role, or else its name.
    pub(crate) fn role_or_name<'a>(&'a self, output: &'a str) -> &'a str {
        self.role(output).unwrap_or(output)
    }
}

fn unknown_material(graph: &Graph, name: &str) -> Diagnostic {
    let error = Diagnostic::error(
        Code::UNKNOWN_OUTPUT,
        format!("there is no material `{name}`"),
    );
    if graph.materials.is_empty() {
        return error.with_help("this graph names none, and its outputs are its one material");
    }
    let known: Vec<&str> = graph.materials.keys().map(Name::as_str).take(20).collect();
    error.with_help(format!("choose from {}", known.join(", ")))
}

fn unknown_usage(usage: &Name) -> Diagnostic {
    Diagnostic::error(Code::UNKNOWN_NAME, format!("there is no usage `{usage}`"))
        .with_suggestion(usage, usage_names().chain(["displacement"]))
        .at(usage.span().clone())
}

pub(crate) fn unknown_output(graph: &Graph, name: &Name) -> Diagnostic {
    let message = format!("the graph has no output `{name}`");
    Diagnostic::error(Code::UNKNOWN_OUTPUT, message)
        .with_suggestion(name, graph.outputs.keys())
        .at(name.span().clone())
}

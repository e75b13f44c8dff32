//! From a graph and its options to a [`Compiled`]: flattening, checking, and the diagnostics of
//! both.

use super::Session;
use super::fold::Folding;
use crate::bake::check_cancelled;
use crate::compiled::Parts;
use crate::flipbook::{Flipbook, compile_frames};
use crate::inputs::Role;
use crate::options::Input;
use crate::pictures::{Found, PictureFinder};
use crate::purpose::purpose_of;
use crate::selection::Selection;
use crate::shown_if::check_conditions;
use crate::stopwatch::Stopwatch;
use crate::{Compiled, Options};
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use texgraph_compiler::{Compiler, INPUT, MESH_MAP, Program, is_reference};
use texgraph_flatten::{FlattenOptions, flatten_and_fold};
use texgraph_graph_model::{
    Catalog, Code, Diagnostic, FlatDiagnostic, Graph, Kind, Material, Name, Node, Port, Ron,
};
use texgraph_library::Library;
use texgraph_resolvers::Chain;
use texgraph_runtime::Progress;

impl Session {
    /// Flattens and checks a graph. A broken one still gives every image that can be made, and says
    /// what is wrong.
    pub fn compile(&mut self, graph: impl Into<Arc<Graph>>, options: &Options) -> Compiled {
        self.compile_until(graph.into(), options, &Progress::default())
    }

    /// Like [`compile`](Self::compile), but answers `cancelled` soon after any thread cancels
    /// `progress`, as an editor does when the next edit comes.
    pub fn try_compile(
        &mut self,
        graph: impl Into<Arc<Graph>>,
        options: &Options,
        progress: &Progress,
    ) -> Result<Compiled, Diagnostic> {
        let compiled = self.compile_until(graph.into(), options, progress);
        check_cancelled(progress)?;
        Ok(compiled)
    }

    /// A compilation for each UDIM [tile](Compiled::tiles) that a bake makes, starting with `first`,
    /// which was compiled with `options`.
    ///
    /// That one is all there is if the graph has no tiles, if the options pick one, or if it has
    /// errors. It fails only if it is cancelled.
    pub fn with_further_tiles(
        &mut self,
        first: Compiled,
        options: &Options,
        progress: &Progress,
    ) -> Result<Vec<Compiled>, Diagnostic> {
        let graph = first.graph();
        let mut tiles = vec![first.clone()];
        if first.has_errors() || options.sets(graph, Material::TILE_INPUT) {
            return Ok(tiles);
        }
        for &tile in first.tiles().iter().skip(1) {
            let options = options.clone().tile(tile);
            tiles.push(self.try_compile(graph.clone(), &options, progress)?);
        }
        Ok(tiles)
    }

    /// What it takes to lower a compiled graph's nodes again.
    pub(crate) fn for_lowering_again(
        &mut self,
        compiled: &Compiled,
    ) -> (&mut Compiler, PictureFinder<'_>) {
        let mut finder = PictureFinder::new(&self.types.files, &mut self.pictures);
        finder.supplied = compiled.0.supplied.clone();
        (&mut self.compiler, finder)
    }

    /// Once it is cancelled, the nodes that are left come out broken.
    fn compile_until(
        &mut self,
        graph: Arc<Graph>,
        options: &Options,
        progress: &Progress,
    ) -> Compiled {
        let compile_frame =
            |options: &Options| self.compile_frame(graph.clone(), options, progress);
        compile_frames(options, compile_frame, || progress.is_cancelled())
    }

    fn compile_frame(
        &mut self,
        graph: Arc<Graph>,
        options: &Options,
        progress: &Progress,
    ) -> Parts {
        let started = Stopwatch::start();
        self.compiler.cancelled = progress.cancel_flag();
        self.types.files.begin_compilation(&graph, options);
        let graph = self.spell_out_outputs(&graph);
        let mut diagnostics = Vec::new();
        let options = &options.with_variant_of(&graph, &mut diagnostics);
        let size = options.size_for(&graph);
        let supersample = options.supersample_for(size).unwrap_or_else(|error| {
            diagnostics.push(error);
            1
        });
        let mesh = options.mesh.as_ref();
        let mesh = mesh.map(|mesh| self.mesh_job(mesh, size, supersample).map(Arc::new));
        let mut finder = PictureFinder::new(&self.types.files, &mut self.pictures);
        finder.mesh = mesh.clone();

        // Inline the sub-graphs, and resolve every port.
        let library = &self.types.library;
        let mut selection = Selection::new(&graph, options, &mut diagnostics);
        let mut settings = flatten_options(&graph, options, library, &mut finder, &mut diagnostics);
        settings = settings.size(size.map(|side| side * supersample));
        if let Some(tile) = selection.default_tile(&graph)
            && !options.inputs.contains_key(Material::TILE_INPUT)
        {
            settings = settings.set(Material::TILE_INPUT, i64::from(tile).into());
        }
        if let Some(Ok(mesh)) = &mesh {
            settings = settings.pad_outputs(mesh.padding_node());
        }
        let settings = settings.cancelled_by(progress.cancel_flag());
        let resolver_files = self.types.files.reading(Role::Data);
        let mut types = self.types.search().resolver_files(&resolver_files);
        let hosts = self.config.resolvers.iter();
        let turns: Vec<_> = hosts.map_while(|host| host.take_turn(progress)).collect();
        let resolvers = if turns.len() == self.config.resolvers.len() {
            &mut self.resolvers
        } else {
            // It has been cancelled, and must not disturb the walk of whoever has the turn.
            &mut Chain::default()
        };
        let mut folding = Folding::new(&mut self.compiler, &self.runtime);
        let flattened = flatten_and_fold(&graph, &mut types, resolvers, &mut folding, &settings);
        drop(folding);
        drop(turns);
        let flat = &flattened.graph;
        let flatten_time = started.elapsed();

        // Check kinds and kernels, and find the pictures that the nodes read.
        let purpose = |output: &str| purpose_of(selection.role_or_name(output));
        let mut program = self.compiler.compile(flat, &mut finder, &purpose);
        program.set_influences(&flattened.origins.influences(flat));
        let pictures = finder.found();

        // What is broken is an error only if a requested output needs it.
        selection.finish(&graph, flat, &mut diagnostics);
        let outputs = selection.used(flat);
        let needed = program.needed(flat, outputs.iter().map(|&name| &flat.outputs[name]));
        let is_needed = |node: usize| needed.get(node).is_none_or(|&needed| needed);
        let of_nodes = node_diagnostics(&program, &pictures);
        diagnostics.extend(flattened.origins.report(&of_nodes, is_needed));
        for name in outputs {
            if let Some(kind) = program.kind(&flat.outputs[name])
                && !kind.as_read().may_vary()
            {
                diagnostics.push(not_an_image(&graph, name, kind));
            }
        }
        // A mesh that cannot be used is no node's fault, and is one error however many have met it.
        if let Some(Err(error)) = &mesh {
            diagnostics.retain(|found| found.message() != error.message());
            diagnostics.push(error.clone());
        }
        diagnostics.extend(check_conditions(&graph, &self.functions));
        diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());

        Parts {
            graph,
            flattened,
            program,
            formula_compiler: self.formula_compiler.clone(),
            pictures,
            supplied: finder.supplied,
            mesh: mesh.and_then(Result::ok),
            selection,
            needed,
            color_uses: OnceLock::new(),
            diagnostics,
            inputs: self.types.files.end_compilation(),
            fusion: options.fusion,
            supersample,
            flipbook: Flipbook::default(),
            flatten_time,
            compile_time: started.elapsed() - flatten_time,
        }
    }
}

/// What the flattener is to be told. The pictures that the options supply go to `finder`.
fn flatten_options(
    graph: &Graph,
    options: &Options,
    library: &Library,
    finder: &mut PictureFinder,
    diagnostics: &mut Vec<Diagnostic>,
) -> FlattenOptions {
    let mut settings = FlattenOptions::default()
        .time(options.time)
        .seed(options.seed.unwrap_or(graph.seed));
    for (written_name, input) in &options.inputs {
        let name = written_name.as_str();
        match (input, graph.input(name)) {
            (Input::Value(value), port) => {
                settings = settings.set(written_name.clone(), in_file_of(graph, port, value));
            }
            (Input::Text(text), port) => {
                let kind = port.map_or(Kind::Any, |port| port.kind);
                settings = settings.set(name, Ron::from_typed(text, kind));
            }
            (Input::Picture(source), None) if is_reference(name) => {
                if let Err(error) = check_mesh_map(library, name) {
                    diagnostics.push(error);
                }
                finder.supplied.insert(name.into(), source.clone());
            }
            // Any value makes the flattener report that there is no such input.
            (Input::Picture(_), None) => settings = settings.set(written_name.clone(), 0.into()),
            (Input::Picture(source), Some(port)) => {
                let reference = format!("{INPUT}{name}");
                finder.supplied.insert(reference.clone(), source.clone());
                match finder.get(&reference) {
                    Ok(picture) => {
                        let (node, output) = bitmap_node(&reference, &picture, port.kind);
                        settings = settings.feed(name, node, output);
                    }
                    Err(error) => diagnostics.push(error.on_port(name)),
                }
            }
        }
    }
    settings
}

/// A value for an input as if it were written in the graph's file, which a path is then relative to.
fn in_file_of(graph: &Graph, port: Option<&Port>, value: &Ron) -> Ron {
    match value.as_name() {
        Some(text) if port.is_some_and(|port| port.kind == Kind::Text) => {
            let place = text.or_in(&graph.span.top_of_file()).span().clone();
            Ron::from(value.data().clone()).at(place)
        }
        _ => value.clone(),
    }
}

/// The node that reads a picture for an input of some kind, and the output to take from it.
fn bitmap_node(reference: &str, picture: &Found, kind: Kind) -> (Node, &'static str) {
    let (space, output) = match kind {
        Kind::Any if picture.channels() == 1 => ("auto", "grey"),
        Kind::Any => ("auto", "out"),
        Kind::Color => ("srgb", "out"),
        Kind::Vec2 => ("linear", "xy"),
        Kind::Vec3 => ("linear", "xyz"),
        Kind::Vec4 => ("linear", "xyzw"),
        _ => ("linear", "grey"),
    };
    let node = Node::new("source/bitmap")
        .with_value("file", reference)
        .with_value("space", space);
    (node, output)
}

/// Refuses a reference to a mesh map that `source/mesh_map` does not offer.
fn check_mesh_map(library: &Library, reference: &str) -> Result<(), Diagnostic> {
    let Some(wanted) = reference.strip_prefix(MESH_MAP) else {
        return Ok(());
    };
    let Some(node_type) = library.node_type("source/mesh_map") else {
        return Ok(());
    };
    let maps = &node_type.inputs()[0].options;
    if maps.iter().any(|map| map == wanted) {
        return Ok(());
    }
    let known = maps.iter().map(|map| format!("{MESH_MAP}{map}"));
    let message = format!("there is no mesh map `{reference}`");
    Err(Diagnostic::error(Code::UNKNOWN_PORT, message).with_suggestion(reference, known))
}

/// What the compiler found wrong with flat nodes, and the warnings about the pictures they read.
fn node_diagnostics(program: &Program, pictures: &HashMap<String, Found>) -> Vec<FlatDiagnostic> {
    let mut diagnostics = program.diagnostics().to_vec();
    for (node, reference) in program.pictures() {
        if let Some(diagnostic) = pictures.get(reference).and_then(Found::warning) {
            diagnostics.push(FlatDiagnostic {
                node: Some(node),
                diagnostic,
            });
        }
    }
    diagnostics
}

fn not_an_image(graph: &Graph, name: &Name, kind: Kind) -> Diagnostic {
    let message = format!("the output `{name}` is a {kind}, which is not an image");
    Diagnostic::error(Code::WRONG_KIND, message).at(graph.outputs[name].span().clone())
}

//! What the fuzz targets share. A panic, a crash, a hang or a failed assertion is a finding.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use texgraph::{
    Code, Compiled, Config, Diagnostic, Graph, Image, MemoryFiles, Options, Session, Target,
};

/// Larger graphs are only compiled: they are slow to run, and reach nothing that small ones do not.
const MOST_NODES_RUN: usize = 40;

/// A session that sees no file but the input, and keeps no image.
pub struct Sandbox {
    session: Session,
    files: MemoryFiles,
}

/// The one sandbox. It lives as long as the process, so that the shipped nodes are read and checked only once.
pub fn sandbox() -> MutexGuard<'static, Sandbox> {
    static SANDBOX: LazyLock<Mutex<Sandbox>> = LazyLock::new(|| {
        let files = MemoryFiles::default();
        let session = Session::new(
            Config::default()
                .files(files.clone())
                .threads(1)
                .memory_cache(0),
        );
        Mutex::new(Sandbox { session, files })
    });
    SANDBOX.lock().unwrap()
}

impl Sandbox {
    /// Reads some bytes as the file of this name.
    pub fn open(&self, name: &str, bytes: &[u8]) -> Option<Graph> {
        self.files.insert(name, bytes);
        let graph = self.session.open(name).map_err(|error| show(&error)).ok();
        self.session.take_files_read();
        graph
    }

    /// Compiles a graph at a tiny size that is neither square nor even.
    pub fn compile(&mut self, graph: Graph) -> Compiled {
        let compiled = self
            .session
            .compile(graph, &Options::default().size([5, 3]));
        compiled.diagnostics().iter().for_each(show);
        compiled
    }

    /// Renders every output, and gives the images if there are no errors. What compiles must run.
    pub fn run(&self, compiled: &Compiled) -> Option<Vec<Arc<Image>>> {
        let plan = compiled.plan();
        if compiled.flat_node_count() > MOST_NODES_RUN {
            return None;
        }
        let targets: Vec<_> = compiled
            .outputs()
            .iter()
            .map(|name| Target::output(name.as_str()))
            .collect();
        match self.session.render(compiled, &targets) {
            Ok(_) if compiled.has_errors() => None,
            Ok(rendered) => Some(
                (0..targets.len())
                    .map(|target| rendered.image(target).unwrap())
                    .collect(),
            ),
            Err(error)
                if error.code() == Code::LIMIT || error.message().contains("does not end") =>
            {
                None
            }
            Err(error) => panic!(
                "it compiles but does not run: {error}\n{:?}",
                compiled.validate(&plan)
            ),
        }
    }

    /// Checks that a graph means the same once it is written and read again, and once it is flattened.
    pub fn check_graph(&mut self, graph: Graph) {
        let text = graph.to_ron();
        let compiled = self.compile(graph);
        let images = self.run(&compiled);
        if !compiled.diagnostics().is_empty() {
            return;
        }
        let again = Graph::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(again.to_ron(), text);
        assert_eq!(keys(&self.compile(again)), keys(&compiled), "{text}");

        let Some(images) = images else { return };
        let text = compiled.to_flat_graph().to_ron();
        let flat =
            self.compile(Graph::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}")));
        assert!(!flat.has_errors(), "{}\n{text}", flat.diagnostics()[0]);
        if let Some(flat_images) = self.run(&flat) {
            assert_eq!(bits(&flat_images), bits(&images), "{text}");
        }
    }
}

/// Does what a front end does with a diagnostic, which cuts the source at its span.
fn show(diagnostic: &Diagnostic) {
    std::hint::black_box((
        diagnostic.to_string(),
        diagnostic.span().text(),
        diagnostic.span().line_and_column(),
    ));
}

fn keys(compiled: &Compiled) -> Vec<Option<texgraph::Key>> {
    compiled
        .outputs()
        .iter()
        .map(|name| compiled.key(&Target::output(name.as_str())))
        .collect()
}

/// The texels of some images, with all NaNs alike.
pub fn bits(images: &[Arc<Image>]) -> Vec<u32> {
    let texels = images.iter().flat_map(|image| image.planes().flatten());
    texels
        .map(|texel| {
            if texel.is_nan() {
                u32::MAX
            } else {
                texel.to_bits()
            }
        })
        .collect()
}

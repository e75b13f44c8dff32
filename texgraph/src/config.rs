//! What a host supplies to a session.

use crate::destination::Destination;
use crate::session::SharedResolver;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use texgraph_expr::Functions;
use texgraph_flatten::SubGraphValues;
use texgraph_graph_model::{
    DiskFiles, Files, Graph, Importer, Importers, IndexMap, Kernel, Name, NodeType, Primitive,
    WriteFiles,
};
use texgraph_materialx::MaterialX;
use texgraph_native::{NativeNode, read_ports};
use texgraph_resolvers::Tokens;
use texgraph_runtime::{Backend, DiskCache, InstructionSet, RuntimeOptions};

/// Everything that a host can supply to a [`Session`](crate::Session).
///
/// By default a session reads the machine's files, runs on all of the CPU's cores, and keeps
/// results in memory only.
///
/// ```
/// use texgraph::{Backend, Config, Session};
///
/// let session = Session::new(Config::default().library("studio/nodes").backend(Backend::Auto));
/// ```
///
/// A clone describes another session, with caches of its own. For one that shares them, see
/// [`Session::sibling`](crate::Session::sibling).
#[derive(Clone)]
pub struct Config {
    pub(crate) resolvers: Vec<SharedResolver>,
    pub(crate) functions: Functions,
    pub(crate) tokens: Tokens,
    pub(crate) types: IndexMap<Name, NodeType>,
    /// The code of those types that are native nodes.
    pub(crate) natives: HashMap<Name, Arc<dyn NativeNode>>,
    pub(crate) importers: Importers,
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) files: Arc<dyn Files>,
    pub(crate) destination: Destination,
    pub(crate) runtime: RuntimeOptions,
    pub(crate) chosen_backend: Option<Backend>,
    pub(crate) disk_cache: Option<DiskCache>,
}

impl Default for Config {
    fn default() -> Self {
        let bare = Self {
            resolvers: Vec::new(),
            functions: Functions::default(),
            tokens: Tokens::default(),
            types: IndexMap::new(),
            natives: HashMap::new(),
            importers: Importers::default(),
            folders: Vec::new(),
            files: Arc::new(DiskFiles),
            destination: Destination::Disk,
            runtime: RuntimeOptions::default(),
            chosen_backend: None,
            disk_cache: None,
        };
        bare.importer("mtlx", MaterialX::default())
    }
}

impl Config {
    /// Adds a resolver. It is asked after those added before it, and before the shipped ones.
    ///
    /// Clones of this configuration share it, and their sessions take turns to flatten.
    pub fn resolver(mut self, resolver: impl SubGraphValues + 'static) -> Self {
        self.resolvers.push(SharedResolver::new(resolver));
        self
    }

    /// Sets the functions that expressions may call, on ports and per texel.
    pub fn functions(self, functions: Functions) -> Self {
        Self { functions, ..self }
    }

    /// Sets the table for `@` keys.
    pub fn tokens(self, tokens: Tokens) -> Self {
        Self { tokens, ..self }
    }

    /// Adds a kernel as a node type. Library folders are searched before it, and the shipped nodes
    /// after.
    pub fn kernel(mut self, name: impl Into<Name>, mut kernel: Kernel) -> Self {
        let name = name.into();
        kernel.faults = kernel.errors();
        self.types.insert(
            name.clone(),
            NodeType::Primitive(Arc::new(Primitive::new(name, Arc::new(kernel)))),
        );
        self
    }

    /// Adds a graph as a node type, which is searched for as a [`kernel`](Self::kernel) is.
    pub fn subgraph(mut self, name: impl Into<Name>, graph: Graph) -> Self {
        self.types
            .insert(name.into(), NodeType::Graph(Arc::new(graph)));
        self
    }

    /// Adds a whole-image node that is written in Rust, which is searched for as a
    /// [`kernel`](Self::kernel) is.
    pub fn native_node(mut self, name: impl Into<Name>, node: impl NativeNode + 'static) -> Self {
        let name = name.into();
        self.types.insert(
            name.clone(),
            NodeType::Primitive(Arc::new(read_ports(&name, &node))),
        );
        self.natives.insert(name, Arc::new(node));
        self
    }

    /// Adds a file format. Files with this extension, in any case, can then be opened and used as
    /// node types.
    ///
    /// The extension is what follows the last dot, such as `"mtlx"`. A later importer for it
    /// replaces an earlier one. One for `"ron"` is ignored, since graphs are saved in that format.
    pub fn importer(mut self, extension: &str, importer: impl Importer + 'static) -> Self {
        self.importers.insert(extension, Arc::new(importer));
        self
    }

    /// Adds a library folder, in which `stone/cracks.ron` is the type `stone/cracks`.
    pub fn library(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Replaces where graphs, kernels and pictures are read from.
    pub fn files(self, files: impl Files + 'static) -> Self {
        Self {
            files: Arc::new(files),
            ..self
        }
    }

    /// Where files are read from so far, for [`files`](Self::files) that add a layer over them, as
    /// an editor's unsaved text does.
    pub fn current_files(&self) -> Arc<dyn Files> {
        self.files.clone()
    }

    /// Like [`files`](Self::files), and bakes and documents are written there too.
    ///
    /// ```
    /// # use texgraph::{Config, Export, Files, MemoryFiles, Options, Session};
    /// let files = MemoryFiles::default();
    /// files.insert("a.ron", r#"Graph(size: 8, nodes: {"n": (type: "noise/perlin")}, outputs: {"height": "n"})"#);
    /// let mut session = Session::new(Config::default().file_system(files.clone()));
    /// let compiled = session.compile(session.open("a.ron")?, &Options::default());
    /// session.bake(&compiled, &Export::new("out", "a"))?;
    /// assert!(files.read("out/a_height.png".as_ref(), usize::MAX).is_ok());
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn file_system(self, files: impl WriteFiles + 'static) -> Self {
        let files = Arc::new(files);
        Self {
            destination: Destination::host(files.clone()),
            files,
            ..self
        }
    }

    /// Chooses where work runs.
    pub fn backend(self, backend: Backend) -> Self {
        Self {
            runtime: self.runtime.backend(backend),
            chosen_backend: Some(backend),
            ..self
        }
    }

    /// Chooses where work runs, unless that has been chosen already.
    pub fn or_backend(self, backend: Backend) -> Self {
        if self.chosen_backend.is_some() {
            self
        } else {
            self.backend(backend)
        }
    }

    /// For tests: takes any adapter for hardware, which runs out of memory after so many requests.
    #[cfg(feature = "gpu")]
    #[doc(hidden)]
    pub fn mock_gpu(self, requests_left: Arc<std::sync::atomic::AtomicU64>) -> Self {
        Self {
            runtime: self.runtime.mock_gpu(requests_left),
            ..self
        }
    }

    /// Runs on the host's own device, so that results can stay on it as textures.
    #[cfg(feature = "gpu")]
    pub fn device(self, device: crate::wgpu::Device, queue: crate::wgpu::Queue) -> Self {
        Self {
            runtime: self.runtime.device(device, queue),
            ..self
        }
    }

    /// Limits the threads that compute and encode. 0 is one per core.
    pub fn threads(self, threads: usize) -> Self {
        Self {
            runtime: self.runtime.threads(threads),
            ..self
        }
    }

    /// Starts no worker threads: whichever thread asks for work does it, with the same results.
    ///
    /// That is also what happens where threads cannot be started. A later call to
    /// [`threads`](Self::threads) undoes this.
    ///
    /// ```
    /// let session = texgraph::Session::new(texgraph::Config::default().no_threads());
    /// ```
    pub fn no_threads(self) -> Self {
        Self {
            runtime: self.runtime.no_threads(),
            ..self
        }
    }

    /// Limits the SIMD instructions that the CPU uses. No texel depends on it.
    pub fn instruction_set(self, instruction_set: InstructionSet) -> Self {
        Self {
            runtime: self.runtime.instruction_set(instruction_set),
            ..self
        }
    }

    /// Refuses work that needs more bytes than this. The default is what the system has left.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self {
            runtime: self.runtime.memory_limit(bytes),
            ..self
        }
    }

    /// Keeps a render or a bake, with the memory cache, within this many bytes of main memory.
    /// Work that needs more is refused, unless there is a [`spill_folder`](Self::spill_folder).
    ///
    /// ```
    /// # use texgraph::{Config, Session};
    /// let config = Config::default().memory_budget(2 << 30);
    /// let session = Session::new(config.spill_folder(std::env::temp_dir()));
    /// ```
    pub fn memory_budget(self, bytes: u64) -> Self {
        Self {
            runtime: self.runtime.memory_budget(bytes),
            ..self
        }
    }

    /// Lets the images that pass the [budget](Self::memory_budget), or the machine's memory, go to
    /// temporary files in a folder. No texel changes, and work is then refused only if one step, or
    /// the encoding of one file, cannot fit.
    pub fn spill_folder(self, folder: impl AsRef<std::path::Path>) -> Self {
        Self {
            runtime: self.runtime.spill_folder(folder.as_ref()),
            ..self
        }
    }

    /// Sets how many bytes of results stay in memory, or on the device. The default is 512 MiB, and
    /// 0 keeps none.
    pub fn memory_cache(self, bytes: u64) -> Self {
        Self {
            runtime: self.runtime.memory_cache(bytes),
            ..self
        }
    }

    /// Keeps results on disk, for later sessions and other processes.
    pub fn disk_cache(self, cache: DiskCache) -> Self {
        Self {
            disk_cache: Some(cache),
            ..self
        }
    }

    /// Takes the [disk cache](Self::disk_cache) out, if there is one.
    pub fn take_disk_cache(&mut self) -> Option<DiskCache> {
        self.disk_cache.take()
    }
}

//! A session's configuration.

use super::request::bad_request;
use super::{Failure, Json, value};
use crate::import::MaterialX;
use crate::resolve::Tokens;
use crate::{Backend, Config, DiskCache, MemoryFiles, Session};
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    backend: Option<BackendName>,
    threads: Option<usize>,
    libraries: Vec<PathBuf>,
    search_paths: Vec<PathBuf>,
    /// A file's path, or the table itself.
    tokens: Json,
    /// Whether files are read and written in memory, starting with those of `write_file`.
    memory_files: bool,
    memory_cache: Option<u64>,
    memory_budget: Option<u64>,
    spill_folder: Option<PathBuf>,
    disk_cache: Option<CacheSettings>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum BackendName {
    Auto,
    Cpu,
    Gpu,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CacheSettings {
    folder: PathBuf,
    bytes: u64,
}

impl Settings {
    /// Starts a session, and gives its files if they are in memory.
    pub(super) fn start(self, config: Config) -> Result<(Session, Option<MemoryFiles>), Failure> {
        let mut config = self.configure_machine(config);
        let files = self.memory_files.then(MemoryFiles::default);
        if let Some(files) = &files {
            config = config.file_system(files.clone());
        }
        for folder in &self.libraries {
            config = config.library(folder);
        }
        if !self.search_paths.is_empty() {
            let folders = self.search_paths.iter();
            let importer = folders.fold(MaterialX::default(), MaterialX::search_path);
            config = config.importer("mtlx", importer);
        }
        let mut session = Session::new(config);
        // Files in memory are written later.
        for folder in self.libraries.iter().filter(|_| files.is_none()) {
            session.check_library_folder(folder)?;
        }
        set_tokens(&mut session, &self.tokens)?;
        Ok((session, files))
    }

    fn configure_machine(&self, mut config: Config) -> Config {
        config = match self.backend {
            Some(BackendName::Auto) => config.backend(Backend::Auto),
            Some(BackendName::Cpu) => config.backend(Backend::Cpu),
            Some(BackendName::Gpu) => config.backend(Backend::Gpu),
            None => config,
        };
        if let Some(threads) = self.threads {
            config = config.threads(threads);
        }
        if let Some(bytes) = self.memory_cache {
            config = config.memory_cache(bytes);
        }
        if let Some(bytes) = self.memory_budget {
            config = config.memory_budget(bytes);
        }
        if let Some(folder) = &self.spill_folder {
            config = config.spill_folder(folder);
        }
        if let Some(cache) = &self.disk_cache {
            config = config.disk_cache(DiskCache::new(&cache.folder, cache.bytes));
        }
        config
    }
}

pub(super) fn set_tokens(session: &mut Session, tokens: &Json) -> Result<(), Failure> {
    match tokens {
        Json::Null => {}
        Json::String(path) => session.load_tokens(path).map_err(Failure)?,
        Json::Object(table) => {
            let mut tokens = Tokens::default();
            for (name, json) in table {
                tokens = tokens.with(name.as_str(), value::read(json)?);
            }
            session.set_tokens(tokens);
        }
        _ => return Err(bad_request("`tokens` is a file's path or an object").into()),
    }
    Ok(())
}

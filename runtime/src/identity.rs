//! What decides a result besides its key, and how that is known without opening the device.
//!
//! A cached file is named after the adapter that made it, and finding the adapter loads its driver,
//! which takes several times as long as a bake that computes nothing. So the disk cache remembers
//! what was found, under a key for the machine's drivers as they are installed.

use crate::executor::Executor;
use crate::{Backend, Runtime};
use texgraph_compiler::Key;

impl Runtime {
    /// Stands for all that decides a result besides its key: the build, the back end, the adapter
    /// and its driver.
    pub fn identity(&self) -> Key {
        match self.executor() {
            Ok(executor) => self.identity_of(&*executor),
            Err(_) => self.identity_from(Backend::Gpu, ""),
        }
    }

    pub(crate) fn identity_of(&self, executor: &dyn Executor) -> Key {
        let adapter = executor.adapter();
        let description = adapter.map_or("", |adapter| &adapter.description);
        self.identity_from(executor.backend(), description)
    }

    fn identity_from(&self, backend: Backend, adapter: &str) -> Key {
        let build = self.options.fingerprint;
        Key::of(&[build, backend.name(), adapter].map(str::as_bytes))
    }

    /// The back ends whose finished files would do, with their identities, as far as those can be
    /// told without loading a driver. They serve to look files up, and never to store any.
    pub fn known_identities(&self) -> Vec<(Backend, Key)> {
        let mut known = Vec::new();
        if self.has_choice() {
            known.push((Backend::Cpu, self.identity_of(&*self.backends.cpu)));
        }
        match self.backends.opened_gpu() {
            Some(_) => known.push((self.backend(), self.identity())),
            None => known.extend(self.remembered_identity()),
        }
        known.dedup();
        known
    }

    /// The back end and the identity that were last found on this machine, if finding them again
    /// would load a driver.
    fn remembered_identity(&self) -> Option<(Backend, Key)> {
        let name = self.name_of_remembered()?;
        let bytes = self.options.disk_cache.as_ref()?.get(name)?;
        let (&is_gpu, identity) = bytes.split_first()?;
        let backend = match is_gpu {
            0 => Backend::Cpu,
            _ => Backend::Gpu,
        };
        Some((backend, Key::from_bytes(identity.try_into().ok()?)))
    }

    /// Finds the back end and the identity, and remembers them for later processes.
    pub fn find_identity(&self) -> (Backend, Key) {
        let name = self.name_of_remembered();
        let backend = self.backend();
        let identity = self.identity();
        if let Some(name) = name
            && let Some(cache) = &self.options.disk_cache
            && self.executor().is_ok()
        {
            let mut bytes = vec![u8::from(backend == Backend::Gpu)];
            bytes.extend(identity.as_bytes());
            cache.put(name, &bytes);
        }
        (backend, identity)
    }

    fn name_of_remembered(&self) -> Option<Key> {
        if self.options.disk_cache.is_none() || self.chosen == Some(Backend::Cpu) {
            return None;
        }
        let installation = self.backends.unopened_installation()?;
        let build = self.options.fingerprint.as_bytes();
        Some(Key::of(&[b"identity", build, installation.as_bytes()]))
    }
}

/// What the memory cache calls a value, whose bits differ between the back ends.
pub(crate) fn name_in_memory(key: Key, backend: Backend) -> Key {
    Key::of(&[backend.name().as_bytes(), key.as_bytes()])
}

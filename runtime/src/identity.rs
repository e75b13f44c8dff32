//! What decides a result besides its key, and how that is known without opening the device.
//!
//! A cached file is named after the adapter that made it, and finding the adapter loads its driver,
//! which takes several times as long as a bake that computes nothing. So the disk cache remembers
//! what was found, under a key for the machine's drivers as they are installed.

use crate::{Backend, Runtime};
use texgraph_compiler::Key;

impl Runtime {
    /// Stands for all that decides a result besides its key: the build, the back end, the adapter
    /// and its driver.
    pub fn identity(&self) -> Key {
        let executor = self.backends.current().ok();
        let adapter = executor.as_ref().and_then(|executor| executor.adapter());
        let description = adapter.map_or("", |adapter| &adapter.description);
        Key::of(&[
            self.options.fingerprint.as_bytes(),
            self.backend().name().as_bytes(),
            description.as_bytes(),
        ])
    }

    /// The back end and the identity that were last found on this machine, if finding them again
    /// would load a driver. They serve to look up finished files, and never to store any.
    pub fn remembered_identity(&self) -> Option<(Backend, Key)> {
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
            && self.backends.current().is_ok()
        {
            let mut bytes = vec![u8::from(backend == Backend::Gpu)];
            bytes.extend(identity.as_bytes());
            cache.put(name, &bytes);
        }
        (backend, identity)
    }

    fn name_of_remembered(&self) -> Option<Key> {
        self.options.disk_cache.as_ref()?;
        let installation = self.backends.unopened_installation()?;
        let build = self.options.fingerprint.as_bytes();
        Some(Key::of(&[b"identity", build, installation.as_bytes()]))
    }
}

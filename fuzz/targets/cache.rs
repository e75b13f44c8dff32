//! The input is a list of injuries to the files of a disk cache. They may cost hits, but never change a result.
//!
//! Each is six bytes: a file, what is done to it, a place, and two bytes to write. Whole files from the fuzzer would
//! never get past the checksum of their header.
#![no_main]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use texgraph::Key;
use texgraph::{Compiled, Config, DiskCache, Graph, MemoryFiles, Options, Session, Target};

const BLOB: &[u8] = b"the bytes of a baked file";

/// What a healthy cache holds, and the result that must come with or without it.
struct Healthy {
    files: Vec<(PathBuf, Vec<u8>)>,
    compiled: Compiled,
    texels: Vec<u32>,
}

static HEALTHY: LazyLock<Healthy> = LazyLock::new(|| {
    let text = r#"Graph(
        size: (64, 64),
        inputs: {"Gain": Float()},
        nodes: {"slow": (type: "slow"), "gain": (type: "math/multiply", wires: {"a": "slow", "b": "$Gain"})},
        outputs: {"out": "gain"},
        kernels: {"slow": Kernel(outputs: {"out": Float()}, body: "
            for (var i = 0; i < 1; i++) { for (var j = 0; j < 1; j++) { for (var k = 0; k < 1; k++) { out += uv.x; } } }
        ")},
    )"#;
    let compile = |gain: f32| {
        Session::default().compile(
            Graph::parse(text).unwrap(),
            &Options::default().set("Gain", gain),
        )
    };
    let folder = tempfile::tempdir().unwrap();
    let cache = open(folder.path());
    // After an edit, the image that feeds the edited node is stored. The loops only make it look costly enough.
    for gain in [1.0, 2.0] {
        render(&cache, &compile(gain));
    }
    assert_eq!(cache.info().entries, 1);
    cache.put(blob_key(), BLOB);
    cache.trim();
    let paths = fs::read_dir(folder.path())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .map(|path| (path.file_name().unwrap().into(), fs::read(&path).unwrap()))
        .collect();
    files.sort();
    cache.clear().unwrap();
    let compiled = compile(3.0);
    Healthy {
        files,
        texels: render(&cache, &compiled),
        compiled,
    }
});

fn open(folder: &Path) -> DiskCache {
    DiskCache::new(folder, 1 << 20)
}

fn blob_key() -> Key {
    Key::of(&[b"blob"])
}

fn render(cache: &DiskCache, compiled: &Compiled) -> Vec<u32> {
    let session = Session::new(
        Config::default()
            .files(MemoryFiles::default())
            .threads(1)
            .disk_cache(cache.clone()),
    );
    texgraph_fuzz::bits(&[session
        .render(compiled, &[Target::output("out")])
        .unwrap()
        .image(0)
        .unwrap()])
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut files = HEALTHY.files.clone();
    for &[file, injury, low, high, first, second] in input.as_chunks().0 {
        let other = files[usize::from(first) % files.len()].1.clone();
        let bytes = &mut files[usize::from(file) % HEALTHY.files.len()].1;
        let place = usize::from(u16::from_le_bytes([low, high])) % (bytes.len() + 1);
        match injury % 5 {
            0 => bytes[place..]
                .iter_mut()
                .zip([first, second])
                .for_each(|(byte, new)| *byte = new),
            1 => bytes[place..]
                .iter_mut()
                .take(second.into())
                .for_each(|byte| *byte = first),
            2 => bytes.truncate(place),
            3 => bytes.extend(std::iter::repeat_n(first, second.into())),
            _ => *bytes = [&bytes[..place], other.get(place..).unwrap_or_default()].concat(),
        }
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files.iter() {
        fs::write(folder.path().join(name), bytes).unwrap();
    }

    let cache = open(folder.path());
    assert!(cache.get(blob_key()).is_none_or(|blob| blob == BLOB));
    assert!(
        cache
            .digest(blob_key())
            .is_none_or(|digest| digest == Key::of(&[BLOB]))
    );
    assert!(render(&cache, &HEALTHY.compiled) == HEALTHY.texels);
    cache.trim();
    cache.clear().unwrap();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
});

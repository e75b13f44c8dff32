//! The disk cache, and all that can go wrong around it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};
use texgraph_compiler::Key;
use texgraph_runtime::DiskCache;

fn key(number: u8) -> Key {
    Key::of(&[&[number]])
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    files.sort();
    files
}

pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    files(folder)
        .into_iter()
        .filter(|path| {
            path.extension()
                .is_some_and(|suffix| suffix == "texgraph-entry")
        })
        .collect()
}

#[test]
fn blobs_come_back_and_nothing_is_made_until_one_is_stored() {
    let parent = tempfile::tempdir().unwrap();
    let cache = DiskCache::new(parent.path().join("a/b"), 1000);
    cache.trim();
    assert_eq!(
        (
            cache.get(key(1)),
            cache.digest(key(1)),
            cache.clear().unwrap().entries
        ),
        (None, None, 0)
    );
    assert!(files(parent.path()).is_empty());
    for blob in [&b"first"[..], b"", b"replaced"] {
        cache.put(key(1), blob);
        assert_eq!(
            (cache.get(key(1)).unwrap(), cache.digest(key(1))),
            (blob.to_vec(), Some(Key::of(&[blob])))
        );
    }
    cache.put(key(2), &[0; 1000]);
    assert_eq!(
        (
            cache.info().entries,
            cache.info().bytes,
            cache.info().budget
        ),
        (1, 64 + 8, 1000)
    );
}

#[test]
fn truncated_altered_and_swapped_entries_are_misses() {
    let folder = tempfile::tempdir().unwrap();
    let cache = DiskCache::new(folder.path(), 1 << 20);
    cache.put(key(1), b"some bytes");
    let path = entries(folder.path()).remove(0);
    let intact = fs::read(&path).unwrap();
    for at in 0..intact.len() {
        fs::write(&path, &intact[..at]).unwrap();
        assert_eq!(
            (cache.get(key(1)), cache.digest(key(1))),
            (None, None),
            "cut at {at}"
        );
        let mut altered = intact.clone();
        altered[at] ^= 1;
        fs::write(&path, altered).unwrap();
        assert_eq!(cache.get(key(1)), None, "altered at {at}");
        assert!(
            cache
                .digest(key(1))
                .is_none_or(|digest| digest == Key::of(&[b"some bytes"]))
        );
    }
    cache.put(key(2), b"more bytes");
    fs::copy(
        entries(folder.path())
            .iter()
            .find(|other| **other != path)
            .unwrap(),
        &path,
    )
    .unwrap();
    assert_eq!((cache.get(key(1)), cache.digest(key(1))), (None, None));
    cache.put(key(1), b"some bytes");
    assert_eq!(cache.get(key(1)).unwrap(), b"some bytes");
}

#[test]
fn the_least_recently_used_entries_are_evicted() {
    let folder = tempfile::tempdir().unwrap();
    let roomy = DiskCache::new(folder.path(), 1 << 20);
    roomy.put(key(0), &[0; 936]);
    roomy.trim();
    for number in 1..6 {
        roomy.put(key(number), &[0; 936]);
    }
    roomy.get(key(0)).unwrap();
    roomy.digest(key(1)).unwrap();
    DiskCache::new(folder.path(), 3500).trim();
    assert_eq!(
        (0..6)
            .filter(|&number| roomy.get(key(number)).is_some())
            .collect::<Vec<_>>(),
        [0, 1, 5]
    );
    // A host that never trims stays near the budget all the same.
    let tight = DiskCache::new(folder.path(), 20_000);
    for number in 0..100 {
        tight.put(key(number), &[0; 936]);
    }
    assert!((15_000..=22_500).contains(&tight.info().bytes));
    fs::write(folder.path().join("size.texgraph-journal"), [0; 24]).unwrap();
    DiskCache::new(folder.path(), 3500).trim();
    assert_eq!(tight.info().entries, 3);
}

#[test]
fn only_our_own_files_are_ever_removed() {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "notes.txt",
        "mine.texgraph-entry",
        "mine.texgraph-partial",
        &key(1).to_string(),
    ] {
        fs::write(folder.path().join(name), "precious").unwrap();
    }
    let nested = folder.path().join(format!("{}.texgraph-entry", key(2)));
    DiskCache::new(&nested, 1000).put(key(3), b"another cache's");
    let before = files(folder.path());
    let cache = DiskCache::new(folder.path(), 1 << 20);
    for number in 1..4 {
        cache.put(key(number), b"ours");
    }
    DiskCache::new(folder.path(), 0).trim();
    assert_eq!(cache.info().entries, 0);
    cache.put(key(1), b"ours");
    assert_eq!(cache.clear().unwrap().entries, 1);
    assert_eq!((files(folder.path()), entries(&nested).len()), (before, 1));
}

#[test]
fn temporary_files_are_swept_once_their_writers_must_be_dead() {
    let folder = tempfile::tempdir().unwrap();
    let [old, new] =
        ["a", "b"].map(|letter| folder.path().join(letter.repeat(16) + ".texgraph-partial"));
    fs::File::create(&old)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(86_400))
        .unwrap();
    fs::File::create(&new).unwrap();
    DiskCache::new(folder.path(), 1000).trim();
    assert_eq!((old.exists(), new.exists()), (false, true));
}

#[test]
fn a_folder_that_cannot_be_made_is_a_miss() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let cache = DiskCache::new(file.path().join("cache"), 100);
    cache.put(key(1), b"lost");
    cache.trim();
    assert_eq!((cache.get(key(1)), cache.info().entries), (None, 0));
}

#[cfg(unix)]
#[test]
fn a_read_only_cache_still_hits() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let cache = DiskCache::new(folder.path(), 1000);
    cache.put(key(1), b"kept");
    let set_mode =
        |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    for file in files(folder.path()) {
        set_mode(&file, 0o444);
    }
    set_mode(folder.path(), 0o555);
    cache.put(key(2), b"refused, except to the superuser");
    cache.trim();
    assert_eq!(cache.get(key(1)).unwrap(), b"kept");
    set_mode(folder.path(), 0o755);
}

const WRITER: [&str; 3] = ["--ignored", "--exact", "disk::writer"];
const BLOB_BYTES: usize = 100_000;

#[test]
#[ignore = "other tests run it as a process of its own"]
fn writer() {
    let Some(folder) = std::env::var_os("TEXGRAPH_TEST_FOLDER") else {
        return;
    };
    let cache = DiskCache::new(folder, 5 * BLOB_BYTES as u64);
    for number in (0..8).cycle().take(200) {
        cache.put(key(number), &[number; BLOB_BYTES]);
        assert!(
            cache
                .get(key(7 - number))
                .is_none_or(|blob| blob == [7 - number; BLOB_BYTES])
        );
    }
}

#[test]
fn processes_share_a_folder_and_may_be_killed() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(WRITER)
        .env("TEXGRAPH_TEST_FOLDER", folder.path())
        .stdout(Stdio::null());
    let survivors = [command.spawn().unwrap(), command.spawn().unwrap()];
    let cache = DiskCache::new(folder.path(), 5 * BLOB_BYTES as u64);
    for milliseconds in 1..12 {
        let mut victim = command.spawn().unwrap();
        std::thread::sleep(Duration::from_millis(3 * milliseconds));
        victim.kill().and_then(|()| victim.wait()).unwrap();
        assert!((0..8).all(|number| {
            cache
                .get(key(number))
                .is_none_or(|blob| blob == [number; BLOB_BYTES])
        }));
    }
    assert!(
        survivors
            .into_iter()
            .all(|mut survivor| survivor.wait().unwrap().success())
    );
    let intact = (0..8)
        .filter(|&number| cache.get(key(number)).is_some())
        .count();
    assert_eq!(intact as u64, cache.info().entries);
    cache.clear().unwrap();
    assert!(files(folder.path()).is_empty());
}

/// A limit on the size of files fails a write part of the way through, as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_no_part_of_an_entry() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"trap '' XFSZ; ulimit -f 20; exec "$0" "$@""#])
        .arg(std::env::current_exe().unwrap());
    assert!(
        command
            .args(WRITER)
            .env("TEXGRAPH_TEST_FOLDER", folder.path())
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        files(folder.path()),
        [folder.path().join("size.texgraph-journal")]
    );
}

#[test]
fn a_closed_cache_starts_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let cache = DiskCache::new(folder.path(), 1 << 20);
    cache.clone().close();
    cache.put(key(1), b"late");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

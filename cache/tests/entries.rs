use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rw_cache::{Cache, DEFAULT_CAPACITY};
use tempfile::TempDir;

fn open(capacity: u64) -> (TempDir, Cache) {
    let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap();
    let cache = Cache::open(folder.path(), capacity).unwrap();
    (folder, cache)
}

fn files_of(key: &str) -> Vec<Vec<u8>> {
    vec![key.repeat(100).into(), Vec::new(), vec![7]]
}

fn store(cache: &Cache, key: &str) {
    assert_eq!(cache.get_or_compile(key, || Ok::<_, ()>(files_of(key))), Ok(files_of(key)));
}

fn has(cache: &Cache, key: &str) -> bool {
    cache.get_or_compile(key, || Err(())).inspect(|files| assert_eq!(*files, files_of(key))).is_ok()
}

fn paths(folder: &TempDir) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn an_entry_that_is_cut_short_or_changed_anywhere_is_not_used() {
    let (folder, cache) = open(DEFAULT_CAPACITY);
    store(&cache, "a");
    let path = paths(&folder).remove(0);
    let whole = fs::read(&path).unwrap();
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 1;
        for damaged in [&whole[..at], &changed] {
            fs::write(&path, damaged).unwrap();
            assert!(!has(&cache, "a"));
        }
    }
    fs::write(&path, whole).unwrap();
    assert!(has(&cache, "a"));
}

#[test]
fn an_entry_under_another_name_is_not_used() {
    let (folder, cache) = open(DEFAULT_CAPACITY);
    ["a", "b"].into_iter().for_each(|key| store(&cache, key));
    let paths = paths(&folder);
    fs::copy(&paths[0], &paths[1]).unwrap();
    assert_ne!(has(&cache, "a"), has(&cache, "b"));
}

#[test]
fn the_least_recently_used_go_first_and_other_files_stay() {
    let (folder, cache) = open(400);
    fs::write(folder.path().join("notes"), [0; 1000]).unwrap();
    ["a", "b"].into_iter().for_each(|key| store(&cache, key));
    fs::write(folder.path().join(".abandoned.rwcode"), [0; 150]).unwrap();
    for path in paths(&folder) {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    }
    assert!(has(&cache, "a"));
    store(&cache, "c");
    assert_eq!(["a", "b", "c"].map(|key| has(&cache, key)), [true, false, true]);
    assert!(paths(&folder).len() == 3 && folder.path().join("notes").exists());
}

#[test]
fn what_others_could_write_is_not_used() {
    let (folder, cache) = open(DEFAULT_CAPACITY);
    store(&cache, "a");
    fs::set_permissions(&paths(&folder)[0], Permissions::from_mode(0o666)).unwrap();
    assert!(!has(&cache, "a"));
    fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
    assert!(Cache::open(folder.path(), DEFAULT_CAPACITY).is_none());
}

#[test]
fn writers_that_evict_each_other_all_get_their_own_files() {
    let (_folder, cache) = open(400);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..200).for_each(|turn| store(&cache, ["a", "b", "c"][turn % 3])));
        }
    });
}

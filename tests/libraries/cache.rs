use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::thread;

use crate::{BACKENDS, Finish, Folder};

fn project() -> Folder {
    Folder::with(&[
        ("main.rw", "use \"util.rw\"\ntable t\nsum(util.f(x.n) for x in t if x.s == util.wanted)"),
        ("util.rw", "fn f(n) = 2 * n\nlet wanted = \"a\""),
        ("t.csv", "n,s\n1,a\n2,a\n10,b\n"),
    ])
}

fn run(folder: &Folder, backend: &str) -> String {
    folder.rw(&format!("run main.rw --backend {backend} --format json")).prints()
}

#[track_caller]
fn only_entry(folder: &Folder, cache: &str) -> PathBuf {
    let mut entries: Vec<_> = fs::read_dir(folder.path(cache)).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries.remove(0)
}

#[test]
fn a_second_run_uses_the_entry_unless_it_is_damaged() {
    for backend in BACKENDS {
        let folder = project();
        assert_eq!(run(&folder, backend), "6\n");
        let entry = only_entry(&folder, "cache");
        // While this is open, a replacement cannot get the same inode.
        let first = fs::File::open(&entry).unwrap();
        let is_replaced = || fs::metadata(&entry).unwrap().ino() != first.metadata().unwrap().ino();
        assert_eq!(run(&folder, backend), "6\n");
        assert!(only_entry(&folder, "cache") == entry && !is_replaced());

        let mut bytes = fs::read(&entry).unwrap();
        bytes[200..].fill(0xcc);
        fs::write(&entry, bytes).unwrap();
        assert_eq!(run(&folder, backend), "6\n");
        assert!(is_replaced());
    }
}

#[test]
fn a_change_of_module_or_data_changes_the_result() {
    for backend in BACKENDS {
        let folder = project();
        assert_eq!(run(&folder, backend), "6\n");
        for (file, text, expected) in [
            ("util.rw", "fn f(n) = 3 * n\nlet wanted = \"a\"", "9\n"),
            ("util.rw", "fn f(n) = 3 * n\nlet wanted = \"b\"", "30\n"),
            ("t.csv", "n,s\n1,a\n2,a\n20,b\n", "60\n"),
            ("t.csv", "n,s\n1,a\n2,a\n5000000000,b\n", "15000000000\n"),
            ("t.csv", "s,n\na,1\na,2\nb,0.5\n", "1.5\n"),
        ] {
            folder.write(file, text);
            assert_eq!(run(&folder, backend), expected);
        }
    }
}

#[test]
fn other_flags_for_the_c_compiler_get_an_entry_of_their_own() {
    let folder = project();
    for cc in ["cc", "cc -O1", "cc"] {
        assert_eq!(folder.rw("run main.rw --backend c").env("CC", cc).prints(), "6\n");
    }
    assert_eq!(fs::read_dir(folder.path("cache")).unwrap().count(), 2);
}

#[test]
fn processes_share_it() {
    let folder = project();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!([run(&folder, "llvm"), run(&folder, "llvm")], ["6\n"; 2]));
        }
    });
    only_entry(&folder, "cache");
}

#[test]
fn it_is_private_and_can_be_turned_off() {
    let folder = project();
    let rw = |options: &str| {
        let mut rw = folder.rw(&format!("run main.rw --backend llvm {options}"));
        rw.env_remove("RW_CACHE").env_remove("XDG_CACHE_HOME").env("HOME", folder.path("home"));
        rw
    };
    assert_eq!(rw("--no-cache").prints(), "6\n");
    assert_eq!(rw("").env("RW_CACHE", "off").prints(), "6\n");
    assert_eq!(rw("").env("RW_CACHE", "t.csv/unusable").prints(), "6\n");
    assert!(!folder.path("home").exists() && !folder.path("off").exists());

    assert_eq!(rw("").prints(), "6\n");
    for path in [folder.path("home/.cache/rw"), only_entry(&folder, "home/.cache/rw")] {
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o077, 0);
    }
}

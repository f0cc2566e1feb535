//! Opens a page in headless Chromium, and runs one of the checks of `checks.js` in it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

const QUIET: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --virtual-time-budget=10000 --dump-dom";

pub struct Visit<'a> {
    pub page: &'a str,
    /// What follows the file's name in the address.
    pub fragment: &'a str,
    pub width: u32,
}

impl Visit<'_> {
    pub fn to(page: &str) -> Visit<'_> {
        Visit { page, fragment: "", width: 1280 }
    }

    /// `check` is a call in JavaScript. It fails if it throws, or if the page has an error or tries to load anything.
    #[track_caller]
    pub fn passes(&self, check: &str) {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("page.html");
        // The checks come before the page's own script, so that they see its errors.
        let checks = format!("<script>{}\nrun(() => {check});</script></head>", include_str!("checks.js"));
        fs::write(&file, self.page.replacen("</head>", &checks, 1)).unwrap();
        let is_root = fs::metadata(&file).unwrap().uid() == 0;
        let output = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args(QUIET.split_whitespace())
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
            .arg(format!("--window-size={},900", self.width))
            .arg(format!("file://{}{}", file.display(), self.fragment))
            .output()
            .expect("these tests need `chromium` on the PATH, or its path in CHROMIUM");
        let document = String::from_utf8_lossy(&output.stdout);
        let verdict = document.split_once("data-verdict=\"").and_then(|(_, rest)| rest.split('"').next());
        let verdict = verdict.unwrap_or_else(|| panic!("no verdict: {}", String::from_utf8_lossy(&output.stderr)));
        assert_eq!(verdict, "passed");
    }
}

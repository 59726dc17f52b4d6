//! Records what the manifest says about the build: the commit, the compiler and the profile.

use std::env;
use std::process::Command;

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// A packaged copy that happens to lie inside another repository must not take that repository's commit.
fn commit() -> Option<String> {
    if let Ok(packaged) = std::fs::read_to_string(".cargo_vcs_info.json") {
        return Some(packaged.split_once("\"sha1\"")?.1.split('"').nth(1)?.to_owned());
    }
    output("git", &["ls-files", "--error-unmatch", "Cargo.toml"])?;
    let log = output("git", &["rev-parse", "--git-path", "logs/HEAD"])?;
    if std::path::Path::new(&log).exists() {
        println!("cargo::rerun-if-changed={log}");
    }
    output("git", &["rev-parse", "HEAD"])
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Some(commit) = commit() {
        println!("cargo::rustc-env=SHORELINE_COMMIT={commit}");
    }
    let rustc = env::var("RUSTC").ok().and_then(|rustc| output(&rustc, &["--version"]));
    println!("cargo::rustc-env=SHORELINE_RUSTC={}", rustc.unwrap_or_default());
    println!("cargo::rustc-env=SHORELINE_OPT_LEVEL={}", env::var("OPT_LEVEL").unwrap_or_default());
}

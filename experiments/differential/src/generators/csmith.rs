//! Csmith programs. Building one takes far longer than testing it, so they are kept in the corpus cache.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use shoreline_corpus::{Cache, sha256};

const HARNESS: &str = include_str!("csmith_harness.c");
const CSMITH: &str = "--no-argc --max-funcs 6 -o program.c";
const CLANG: &str = "--target=wasm32-wasi --sysroot=/usr -I/usr/include/csmith -w -DNDEBUG -nostartfiles \
                     -Wl,--no-entry,--strip-all,-z,stack-size=262144 harness.c -o program.wasm";
const LEVELS: [&str; 4] = ["-O0", "-O1", "-O2", "-Os"];

pub(super) fn module(seed: u64) -> Result<Vec<u8>> {
    let hash = sha256([HARNESS, CSMITH, CLANG].concat().as_bytes());
    let folder = Cache::from_environment().folder("csmith", &seed.to_string(), &hash, |folder| {
        fs::write(folder.join("harness.c"), HARNESS)?;
        run("csmith", &format!("--seed {seed} {CSMITH}"), folder)?;
        run("clang", &format!("{} {CLANG}", LEVELS[seed as usize % LEVELS.len()]), folder)
    })?;
    Ok(fs::read(folder.join("program.wasm"))?)
}

fn run(tool: &str, arguments: &str, folder: &Path) -> Result<()> {
    let output = Command::new(tool).args(arguments.split(' ')).current_dir(folder).output().with_context(|| {
        format!("cannot start `{tool}`; install csmith libcsmith-dev clang lld wasi-libc libclang-rt-14-dev-wasm32")
    })?;
    ensure!(output.status.success(), "`{tool}` failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

//! Fills the cache with the named builtin corpora, and lists each program with its licence and files.
//!
//!     cargo run -p shoreline-corpus --example fetch -- real real-compile-only octane

use std::path::Path;
use std::process::ExitCode;

use shoreline_corpus::{Cache, Entry, resolve};

fn main() -> ExitCode {
    let entry = |name| Entry { builtin: Some(name), ..Entry::default() };
    let entries: Vec<Entry> = std::env::args().skip(1).map(entry).collect();
    match resolve(&entries, Path::new("."), &Cache::from_environment(), &|step| eprintln!("{step}")) {
        Ok(programs) => {
            for program in programs {
                let files: Vec<_> = program.files.iter().map(|file| file.to_string_lossy()).collect();
                println!("{}\t{}\t{}", program.name, program.licence.as_deref().unwrap_or("MIT"), files.join("\t"));
            }
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

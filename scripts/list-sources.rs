//! The build script of both IR crates. It lists their source files, so that a run can record how long each is.

use std::error::Error;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    let mut table: String = String::new();
    for file in glob::glob("src/**/*.rs")? {
        let file = file?;
        table += &format!("({file:?}, include_str!({:?})),", file.canonicalize()?);
    }
    Ok(fs::write(env::var("OUT_DIR")? + "/sources.rs", format!("&[{table}]"))?)
}

//! The sources of test modules. No module imports anything.

mod csmith;
mod smith;
mod structured;

use anyhow::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// wasm-smith, which reaches every instruction and odd module structures.
    Smith,
    /// Our own generator, aimed at the optimisers.
    Structured,
    /// Csmith programs, built by clang at four levels.
    Csmith,
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Family::Smith => "smith",
            Family::Structured => "structured",
            Family::Csmith => "csmith",
        }
    }

    /// The extension for a file that holds one of its modules.
    pub fn extension(self) -> &'static str {
        if self == Family::Structured { "wat" } else { "wasm" }
    }

    pub fn module(self, seed: u64) -> Result<Vec<u8>> {
        match self {
            Family::Smith => smith::module(seed),
            Family::Structured => Ok(structured::module(seed).into_bytes()),
            Family::Csmith => csmith::module(seed),
        }
    }
}

//! The sources of test modules. No module imports anything.

mod csmith;
mod smith;
mod structured;

use anyhow::Result;

use crate::Reference;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// wasm-smith, which reaches every instruction and odd module structures.
    Smith,
    /// Our own generator, aimed at the optimisers.
    Structured,
    /// Csmith programs, built by clang at four levels.
    Csmith,
    /// wasm-smith, with all of WebAssembly 3.0 that is deterministic.
    Smith3,
    /// Our own generator, with all of WebAssembly 3.0.
    Structured3,
    /// Our own generator, with the legacy exception instructions in place of `try_table`.
    Legacy,
    /// Loops over arrays, aimed at range-check elimination.
    Walks,
}

/// Which instructions a generator may use.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edition {
    /// WebAssembly 2.0 without SIMD.
    Second,
    Third,
    Legacy,
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Family::Smith => "smith",
            Family::Structured => "structured",
            Family::Csmith => "csmith",
            Family::Smith3 => "smith3",
            Family::Structured3 => "structured3",
            Family::Legacy => "legacy",
            Family::Walks => "walks",
        }
    }

    /// The extension for a file that holds one of its modules.
    pub fn extension(self) -> &'static str {
        if matches!(self, Family::Structured | Family::Structured3 | Family::Legacy | Family::Walks) {
            "wat"
        } else {
            "wasm"
        }
    }

    /// The cheapest engine that can run its modules.
    pub fn reference(self) -> Reference {
        match self {
            Family::Smith | Family::Structured | Family::Csmith => Reference::Wasmi,
            Family::Smith3 | Family::Structured3 | Family::Walks => Reference::Wasmtime,
            Family::Legacy => Reference::Node,
        }
    }

    pub fn module(self, seed: u64) -> Result<Vec<u8>> {
        match self {
            Family::Smith => smith::module(seed, Edition::Second),
            Family::Smith3 => smith::module(seed, Edition::Third),
            Family::Structured => Ok(structured::module(seed, Edition::Second).into_bytes()),
            Family::Structured3 => Ok(structured::module(seed, Edition::Third).into_bytes()),
            Family::Legacy => Ok(structured::module(seed, Edition::Legacy).into_bytes()),
            Family::Walks if seed % 4 == 3 => Ok(crate::walks::chains::module(seed).into_bytes()),
            Family::Walks => Ok(crate::walks::module::module(seed).into_bytes()),
            Family::Csmith => csmith::module(seed),
        }
    }
}

//! JavaScript on one of our pipelines, or in the interpreter.

use shoreline_corpus::Program;

use super::subject::{Compilation, Extra, OnMark, Subject, Tiering, Watch};
use crate::protocol::{Failure, Request};

/// How often the global function `benchmark` is called, if the program has one.
pub fn iterations(program: &Program) -> usize {
    program.iterations.unwrap_or(20) as usize
}

pub struct JavaScript;

impl JavaScript {
    pub fn new(_: &Request) -> Self {
        Self
    }
}

impl Subject for JavaScript {
    fn prepare(&mut self, _: Watch) -> Result<(), Failure> {
        Ok(())
    }

    fn compile(&mut self) -> Result<Compilation, Failure> {
        Err(Failure::error("the engine does not compile JavaScript"))
    }

    fn run(&mut self, _: OnMark, _: Extra) -> Result<Option<Tiering>, Failure> {
        Err(Failure::error("the engine does not run JavaScript"))
    }
}

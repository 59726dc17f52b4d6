//! Internal to Shoreline: the sea-of-nodes middle end, from `Bytecode` to `Scheduled`.
//!
//! `graph` says what the nodes and edges mean, and `pipeline` lists the phases.

mod build;
mod editor;
mod flow;
mod graph;
mod passes;
mod pipeline;
mod schedule;
mod worklist;

use shoreline_ir_core::switches::NodeLayout;
use shoreline_ir_core::{Bytecode, Meter, Scheduled, Switches, VerifyError};

use crate::graph::{Compact, Wide};
use crate::pipeline::Sea;

/// One worker's middle end. It keeps its buffers from one function to the next.
#[derive(Default)]
pub struct MiddleEnd {
    compact: Sea<Compact>,
    wide: Sea<Wide>,
}

impl MiddleEnd {
    /// Optimises a function into `output`. For the hybrid pipeline, checked operators are left for the CFG to lower.
    ///
    /// It fails only if the meter asks for the verifiers, and one of them finds a bug.
    pub fn compile(
        &mut self,
        function: &Bytecode,
        switches: &Switches,
        meter: &mut Meter,
        output: &mut Scheduled,
    ) -> Result<(), VerifyError> {
        match switches.layout {
            NodeLayout::Compact => self.compact.compile(function, switches, meter, output),
            NodeLayout::Wide => self.wide.compile(function, switches, meter, output),
        }
    }
}

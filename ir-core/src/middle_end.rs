//! What a middle end is: all that the engine knows of an IR.

use crate::passes::{self, PassEntry};
use crate::switches::{PipelineError, SwitchInfo};
use crate::{Bytecode, Level, Meter, Scheduled, Switches, VerifyError, text};

/// From `Bytecode` to `Scheduled`. Each compiling thread has its own, and uses it for function after function.
pub trait MiddleEnd: Send {
    /// Does all its work inside [`Meter::phase`], and ends with [`Meter::inspect_schedule`]. A phase that
    /// [`Meter::inspect`] follows is also counted, dumped and verified.
    ///
    /// It fails only if the meter asks for the verifiers, and one of them finds a bug.
    fn compile(&mut self, function: &Bytecode, meter: &mut Meter, output: &mut Scheduled) -> Result<(), VerifyError>;
}

/// A middle end that starts from a schedule, and so can be the second of a composition.
pub trait Successor: Send {
    /// Lowers the checked operators of `schedule`, which was made from `function`, and then runs its passes.
    fn resume(
        &mut self,
        schedule: &Scheduled,
        function: &Bytecode,
        meter: &mut Meter,
        output: &mut Scheduled,
    ) -> Result<(), VerifyError>;
}

pub type CreateSuccessor = fn(&Plan) -> Box<dyn Successor>;

/// The declaration of a middle end, which the engine's registry holds.
#[derive(Clone, Copy, Debug)]
pub struct MiddleEndInfo {
    /// The value of the switch `ir` that chooses it.
    pub name: &'static str,
    /// The switches that it reads, in groups, apart from those of its passes.
    pub switches: &'static [&'static [SwitchInfo]],
    /// The passes and lowerings that it comes with.
    pub passes: &'static [PassEntry],
    /// The `passes` of a pipeline that does not list its own.
    pub standard_passes: &'static [&'static str],
    pub create: fn(&Plan) -> Box<dyn MiddleEnd>,
    /// Its plan starts from machine operators.
    pub create_successor: Option<CreateSuccessor>,
    /// What `shore opt` calls, if the IR's text can be read.
    pub optimise_text: Option<OptimiseText>,
    /// Whether it knows `JumpIfThrown` and `Catch`. If not, a function that catches exceptions is refused.
    pub catches_exceptions: bool,
}

/// Runs the passes of a plan on each function of a text, and gives their text. [`text::transform`] does the shared part.
pub type OptimiseText = fn(&str, &Plan, &mut Meter) -> Result<String, text::Error>;

impl MiddleEndInfo {
    /// A middle end without switches or optional passes.
    pub const fn new(name: &'static str, create: fn(&Plan) -> Box<dyn MiddleEnd>) -> MiddleEndInfo {
        MiddleEndInfo {
            name,
            switches: &[],
            passes: &[],
            standard_passes: &[],
            create,
            create_successor: None,
            optimise_text: None,
            catches_exceptions: false,
        }
    }
}

/// What a middle end is to do to every function. It is worked out once for each engine.
#[derive(Clone, Debug)]
pub struct Plan {
    pub switches: Switches,
    /// In order, with the lowerings, and without the passes that are switched off.
    pub passes: Vec<PassEntry>,
    /// The highest level of operator that it may leave.
    pub output: Level,
}

impl Plan {
    /// Runs those of the `offered` passes that `names` lists, on a graph that starts at level `input`.
    pub fn new(
        offered: &[PassEntry],
        names: &[&str],
        switches: &Switches,
        input: Level,
        output: Level,
    ) -> Result<Plan, PipelineError> {
        // The lowerings are placed first, so that turning a pass off moves nothing else.
        let mut passes: Vec<PassEntry> = passes::arrange(offered, &passes::find(offered, names)?, input, output)?;
        passes.retain(|pass| pass.info.switch.is_none_or(|switch| switches.is_on(&switch)));
        Ok(Plan { switches: switches.clone(), passes, output })
    }
}

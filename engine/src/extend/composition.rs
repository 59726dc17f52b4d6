//! Making the middle end that a pipeline asks for: one, or two in a row that know nothing of each other.

use shoreline_ir_core::passes::standard;
use shoreline_ir_core::{
    Bytecode, Level, Meter, MiddleEnd, Opcode, PipelineError, Plan, Scheduled, Successor, Switches, VerifyError,
};

use super::{Ir, Registry};
use crate::Error;

/// How to make one thread's middle end, with every name looked up.
pub(crate) struct Recipe {
    first: Part<dyn MiddleEnd>,
    second: Option<Part<dyn Successor>>,
    /// The name of a middle end in it that does not know exceptional edges.
    cannot_catch: Option<&'static str>,
}

struct Part<T: ?Sized> {
    create: fn(&Plan) -> Box<T>,
    plan: Plan,
}

impl Recipe {
    pub fn new(registry: &Registry, ir: &Ir, passes: &[&str], switches: &Switches) -> Result<Recipe, PipelineError> {
        let cannot_catch: Option<&'static str> = ir.parts().find(|part| !part.catches_exceptions).map(|part| part.name);
        let Some((second, create)) = ir.second else {
            let plan: Plan = registry.plan(ir.first.name, passes, switches, Level::Generic, Level::Machine)?;
            return Ok(Recipe { first: Part { create: ir.first.create, plan }, second: None, cannot_catch });
        };
        let mut halves = passes.splitn(2, |&name| name == standard::LOWER.name);
        let [before, after]: [&[&str]; 2] = std::array::from_fn(|_| halves.next().unwrap_or_default());
        let early: Plan = registry.plan(ir.first.name, before, switches, Level::Generic, Level::Checked)?;
        let late: Plan = registry.plan(second.name, after, switches, Level::Machine, Level::Machine)?;
        Ok(Recipe {
            first: Part { create: ir.first.create, plan: early },
            second: Some(Part { create, plan: late }),
            cannot_catch,
        })
    }

    pub fn create(&self) -> Box<dyn MiddleEnd> {
        let first: Box<dyn MiddleEnd> = (self.first.create)(&self.first.plan);
        match &self.second {
            None => first,
            Some(Part { create, plan }) => {
                Box::new(Composition { first, second: create(plan), halfway: Scheduled::default() })
            }
        }
    }

    /// Refuses function `index` if a middle end would meet a construct that it does not know.
    #[inline]
    pub fn accept(&self, index: u32, function: &Bytecode) -> Result<(), Error> {
        match self.cannot_catch {
            Some(name) if function.opcodes.contains(Opcode::JumpIfThrown) => Err(Error::Unsupported(format!(
                "function {index} catches exceptions, and the middle end `{name}` does not declare `catches_exceptions`"
            ))),
            _ => Ok(()),
        }
    }

    /// The names of the phases of the passes, in order.
    pub fn phases(&self) -> impl Iterator<Item = &'static str> {
        let late = self.second.iter().flat_map(|second| &second.plan.passes);
        let handed_on = self.second.iter().map(|_| standard::LOWER.name);
        self.first.plan.passes.iter().map(|pass| pass.info.name).chain(handed_on).chain(late.map(|pass| pass.info.name))
    }
}

struct Composition {
    first: Box<dyn MiddleEnd>,
    second: Box<dyn Successor>,
    halfway: Scheduled,
}

impl MiddleEnd for Composition {
    fn compile(&mut self, function: &Bytecode, meter: &mut Meter, output: &mut Scheduled) -> Result<(), VerifyError> {
        self.first.compile(function, meter, &mut self.halfway)?;
        self.second.resume(&self.halfway, function, meter, output)
    }
}

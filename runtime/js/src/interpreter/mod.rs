//! The interpreter, and the feedback that it gathers for the optimiser.
//!
//! Every operation that has an inline cache is a method of the machine that takes the cache, so that compiled code can
//! use it for its slow paths too.

mod activation;
mod async_generators;
mod calls;
mod coroutines;
mod dispatch;
mod elements;
mod eval;
mod frame;
mod front_cache;
mod operators;
mod perform;
mod properties;
mod rare;
mod resolve;
mod script;
mod snapshot;

pub(crate) use coroutines::Step;
pub(crate) use dispatch::variable;
pub use frame::Frame;
use frame::Registers;
pub(crate) use frame::STACK_REGISTERS;
use front_cache::FrontCache;
use properties::StubCache;
pub(crate) use resolve::Intent;
pub use script::Script;

use crate::heap::Tracer;
use crate::objects::ShapeId;

/// How many shapes or targets a site remembers before it counts as generic.
const POLYMORPHISM: usize = 4;

/// The interpreter's part of the machine. What it learns of each function is in that function's [`Script`].
pub(crate) struct Interpreter {
    registers: Registers,
    stub_cache: StubCache,
    front_cache: FrontCache,
    /// The shape that an object is about to take.
    awaited_shape: ShapeId,
    innermost: Option<std::ptr::NonNull<activation::Activation>>,
}

impl Interpreter {
    pub(crate) fn new() -> std::io::Result<Self> {
        Ok(Self {
            registers: Registers::new(),
            stub_cache: StubCache::new(),
            front_cache: FrontCache::new()?,
            awaited_shape: ShapeId::INTERNAL,
            innermost: None,
        })
    }

    pub(crate) fn front_cache(&mut self) -> &mut FrontCache {
        &mut self.front_cache
    }

    /// Marks the frames, and empties the stub cache, which keeps nothing alive.
    pub(crate) fn trace(&mut self, tracer: &mut Tracer) {
        self.registers.trace(tracer);
        tracer.shape(self.awaited_shape);
        self.stub_cache.clear();
    }
}

//! What an IR may ask about the module around a function: what never changes in it, and which callees to inline.
//!
//! A virtual call loads its target through a chain of immutable fields. Once load elimination or escape analysis shows
//! that the chain starts at a constant, the shared rules follow it to its end, and the call becomes a direct one. If its
//! callee is small, the call is also marked *open*. The pass `inlining` then asks a [`Grafter`] for the callee's code in
//! the caller's terms, and builds that in the call's place.
//!
//! The frontend answers every question, so the policy is the one by which it inlines on `Bytecode`.
//!
//! The two IRs come to a function's calls in different orders, so a budget that the calls drew on in turn would make them
//! inline different ones. Each call has an *allowance* of its own instead. Its callee takes its size from that, and the
//! callee's calls share the rest. A budget for the whole function only stops extreme ones from growing too large.

mod graft;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use graft::{Grafter, Site};

use crate::bytecode::Builder;
use crate::references::HeapType;
use crate::{Bytecode, Operator, Type, Width};

/// How often one run of the pass inlines, and then eliminates loads and objects, which may reveal further targets.
pub const ROUNDS: u32 = 6;

/// An address that differs from instance to instance, but means the same in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    Context,
    /// What the word at this offset in the context points to, such as the elements of a table.
    Word(u32),
    /// An object that the initialiser of an immutable global makes, in the frontend's numbers.
    Object(u32),
    /// The reference to a function that the module defines.
    Function(u32),
    /// That function's machine code.
    Code(u32),
}

impl Known {
    pub fn ty(self) -> Type {
        match self {
            Known::Object(_) | Known::Function(_) => Type::Ref,
            Known::Context | Known::Word(_) | Known::Code(_) => Type::I64,
        }
    }
}

/// What a place that never changes holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Zero-extended.
    Bits(u64),
    Known(Known),
}

/// How compiled code gets a [`Known`] address.
#[derive(Clone, Copy, Debug)]
pub enum Route {
    Context,
    /// It lies at this offset in another.
    LoadedFrom(Known, u32),
    /// It points this many bytes into another.
    Within(Known, u32),
}

/// A module, as its frontend knows it. Defined types have their indices in the module.
pub trait Module: Send + Sync {
    /// What a load of this type and unsigned width gives, if that is always the same.
    fn read(&self, holder: Known, offset: u64, ty: Type, width: Width) -> Option<Content>;
    /// What lies `offset` bytes into `holder`, if references are made to it.
    fn within(&self, holder: Known, offset: u64) -> Option<Known>;
    fn route(&self, known: Known) -> Route;
    fn has_type(&self, reference: Known, heap: HeapType) -> bool;
    /// The types of a function's parameters and of its result.
    fn signature(&self, function: u32) -> (&[Type], Type);

    /// The size of a function, if it is one that may be inlined.
    fn size(&self, function: u32) -> Option<u32>;
    /// How much may be inlined in the place of one of a function's own calls, up to [`Operator::MOST_ALLOWANCE`].
    fn allowance(&self) -> u32;
    /// How much one run of the pass may inline into `caller` in all.
    fn budget(&self, caller: &Bytecode) -> u32;
    /// Writes a function that has a size, as [`Site`] describes.
    fn write(&self, function: u32, site: Site, builder: &mut Builder);
}

fn allowance_of(module: &dyn Module, call: Operator) -> u32 {
    call.allowance().unwrap_or_else(|| module.allowance())
}

/// The size of a direct call's callee, if the call's allowance covers that.
pub(crate) fn cost(module: &dyn Module, call: Operator) -> Option<u32> {
    module.size(call.callee()).filter(|&size| size <= allowance_of(module, call))
}

/// A function's link to its module.
#[derive(Default)]
pub struct Surroundings {
    /// `None` if nothing is known, as for JavaScript and for the text of an IR.
    pub module: Option<Arc<dyn Module>>,
    has_open_calls: AtomicBool,
}

impl Surroundings {
    #[inline]
    pub fn new(module: Option<Arc<dyn Module>>) -> Surroundings {
        Surroundings { module, has_open_calls: AtomicBool::new(false) }
    }

    /// Whether the rules have opened a call since [`Surroundings::take_open_calls`]. It may have been removed again.
    #[inline]
    pub fn has_open_calls(&self) -> bool {
        self.has_open_calls.load(Relaxed)
    }

    /// As [`Surroundings::has_open_calls`], for a pass that is about to look at them all.
    pub fn take_open_calls(&self) -> bool {
        self.has_open_calls.swap(false, Relaxed)
    }

    pub(crate) fn note_open_call(&self) {
        self.has_open_calls.store(true, Relaxed);
    }
}

impl Clone for Surroundings {
    fn clone(&self) -> Surroundings {
        Surroundings::new(self.module.clone())
    }
}

impl fmt::Debug for Surroundings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Surroundings").finish_non_exhaustive()
    }
}

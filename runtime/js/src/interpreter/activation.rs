//! The chain of the frames that are being interpreted, for call stacks.

use std::cell::Cell;
use std::ptr::NonNull;

use shoreline_frontend_js::bytecode::{Pc, Reg};

use super::Frame;
use crate::call_stack::{Placed, Site};
use crate::{JsResult, Value, Vm};

/// A link of the chain, which lives in the native frame that interprets its function.
pub(super) struct Activation {
    caller: Option<NonNull<Activation>>,
    callee: Value,
    pc: Cell<u32>,
}

impl Vm {
    /// Runs `action`, which keeps its position in the cell that it is given, as the innermost frame.
    #[inline(always)]
    pub(super) fn activate(
        &mut self,
        frame: &Frame,
        action: impl FnOnce(&mut Self, &Cell<u32>) -> JsResult,
    ) -> JsResult {
        let link = Activation { caller: self.interpreter.innermost, callee: frame.get(Reg::CALLEE), pc: Cell::new(0) };
        self.interpreter.innermost = Some(NonNull::from(&link));
        let result = action(self, &link.pc);
        self.interpreter.innermost = link.caller;
        result
    }

    /// Runs `action`, which is compiled code that takes the place of the innermost frame.
    pub(crate) fn replacing_innermost(&mut self, action: impl FnOnce(&mut Self) -> JsResult) -> JsResult {
        let innermost = self.interpreter.innermost;
        let caller = self.activations().next().and_then(|link| link.caller);
        self.interpreter.innermost = caller;
        let result = action(self);
        self.interpreter.innermost = innermost;
        result
    }

    fn activations(&self) -> impl Iterator<Item = &Activation> {
        // SAFETY: a link is in the chain only while the call that owns it is under way.
        let follow = |link: Option<NonNull<Activation>>| link.map(|link| unsafe { link.as_ref() });
        std::iter::successors(follow(self.interpreter.innermost), move |link| follow(link.caller))
    }

    /// From the inside out.
    pub(crate) fn interpreted_frames(&self) -> impl Iterator<Item = Placed> {
        self.activations().map(|link| {
            let function = link.callee.as_function().expect("register 0 is the callee").code().id;
            (std::ptr::from_ref(link) as usize, Site { function, pc: Pc(link.pc.get()) })
        })
    }
}

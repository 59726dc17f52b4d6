//! The answers that an IR gets about its module, and the policy for the calls whose targets it has found.
//!
//! The callees are the candidates that were translated ahead for inlining on `Bytecode`, so both IRs get them at the same
//! cost. A target is found through an object that was made in the caller, or through a constant, and inlining lets the
//! callee's code see that. So such a call is treated as one in a loop is, wherever it stands.

use shoreline_ir_core::bytecode::{Builder, Label};
use shoreline_ir_core::inlining::{self, Content, Known, Module, Route};
use shoreline_ir_core::references::HeapType;
use shoreline_ir_core::{Bytecode, Opcode, Operator, Type, Value, Width};

use super::contents::Contents;
use super::{Inliner, Site, Splicer};
use crate::translate::Handler;

/// An IR may inline so many whole allowances into any function, and as much again as the function's own length.
const FREE_ALLOWANCES: u32 = 10;

impl Inliner {
    fn contents(&self) -> &Contents {
        self.contents.as_ref().expect("only an inliner with contents is given to the IRs")
    }
}

impl Module for Inliner {
    fn read(&self, holder: Known, offset: u64, ty: Type, width: Width) -> Option<Content> {
        self.contents().read(holder, offset, ty, width)
    }

    fn within(&self, holder: Known, offset: u64) -> Option<Known> {
        self.contents().within(holder, offset)
    }

    fn route(&self, known: Known) -> Route {
        self.contents().route(known)
    }

    fn has_type(&self, reference: Known, heap: HeapType) -> bool {
        self.contents().has_type(reference, heap)
    }

    fn signature(&self, function: u32) -> (&[Type], Type) {
        self.contents().signature(function)
    }

    /// Even a trivial callee counts: it may hold further calls that turn out to be trivial, or its own.
    fn size(&self, function: u32) -> Option<u32> {
        Some(self.candidates[self.place(function)?].size.max(1))
    }

    fn allowance(&self) -> u32 {
        self.policy.allowance_in_ir
    }

    fn budget(&self, caller: &Bytecode) -> u32 {
        FREE_ALLOWANCES * self.allowance() + caller.code.len() as u32
    }

    fn write(&self, function: u32, site: inlining::Site, builder: &mut Builder) {
        let callee: &Bytecode = &self.candidates[self.place(function).expect("it has a size")].code;
        builder.set_folding(self.policy.folds);
        let arguments: Vec<Value> = (0..callee.unit.parameters.len() as u32).map(|at| builder.parameter(at)).collect();
        let handler: Option<Handler> = (site == inlining::Site::Caught).then(|| {
            let exception = builder.variable(Type::Ref);
            Handler::new(builder, exception)
        });
        let site: Site = if site == inlining::Site::Tail { Site::Tail } else { Site::Inner(handler) };
        let result: Option<Value> = Splicer::for_graft().splice(builder, self, callee, &arguments, site);
        if let Some(handler) = handler {
            let returned: Label = builder.label();
            builder.jump(returned);
            handler.leave_to_caller(builder);
            builder.bind(returned);
        }
        builder.emit(Operator::new(Opcode::Return, Type::Void), result.as_slice());
        if !self.policy.has_alias_classes {
            builder.merge_alias_classes();
        }
    }
}

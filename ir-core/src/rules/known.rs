//! Rules for what a module shows before it runs: the objects of its immutable globals, the tables that nothing changes,
//! and references to its own functions.
//!
//! Such an address is no constant, since it differs between instances. It is the `LoadFixed` from the context that gives
//! it, or a short chain of those, and these rules recognise the chain. A load from it becomes a number or another such
//! chain. Each link is valid in every instance, so the chain may float.
//!
//! ```text
//! table = LoadFixed[+64] context
//! f     = LoadField[+16] table
//! code  = LoadField[+8] f
//! CallIndirect code, context, x     =>     Call[7] x
//! ```

use std::iter::zip;

use super::shorthand::{Build, Match, Outcome, to_constant, to_operation};
use super::{Reduction, Rewriter, Rule};
use crate::Opcode::*;
use crate::inlining::{self, Content, Known, Module, Route};
use crate::references::HeapType;
use crate::{AliasClass, Field, Operator, Type, Width};

/// The longest chain that is recognised, and the widest phi in one.
const MOST_LINKS: u32 = 8;
const WIDEST_PHI: usize = 8;

fn module<R: Rewriter>(r: &R) -> Option<&dyn Module> {
    r.unit().surroundings.module.as_deref()
}

#[inline]
fn recognise<R: Rewriter>(r: &R, value: R::Value) -> Option<Known> {
    let module: &dyn Module = module(r)?;
    matches!(r.opcode(value), LoadFixed | Bitcast | Cast | Phi).then(|| follow(r, module, value, MOST_LINKS, true))?
}

fn follow<R: Rewriter>(r: &R, module: &dyn Module, value: R::Value, links: u32, may_merge: bool) -> Option<Known> {
    let (op, links): (Operator, u32) = (r.operator(value), links.checked_sub(1)?);
    match op.opcode {
        Context => Some(Known::Context),
        Cast => follow(r, module, r.input(value, 0), links, may_merge),
        LoadFixed => {
            let holder: Known = follow(r, module, r.input(value, 0), links, false)?;
            match module.read(holder, op.offset().into(), op.ty, op.width())? {
                Content::Known(known) => Some(known),
                Content::Bits(_) => None,
            }
        }
        Bitcast if op.ty == Type::Ref => {
            let address: R::Value = r.input(value, 0);
            let (base, offset): (R::Value, u64) = r.with_immediate(address, Add).unwrap_or((address, 0));
            module.within(follow(r, module, base, links, false)?, offset)
        }
        Phi if may_merge => {
            let (&first, others) = r.unshared_inputs(value).split_first()?;
            (1..WIDEST_PHI).contains(&others.len()).then_some(())?;
            let known: Known = follow(r, module, first, links, false)?;
            others.iter().all(|&other| follow(r, module, other, links, false) == Some(known)).then_some(known)
        }
        _ => None,
    }
}

/// The chain for `known`. It is at most one link longer than that of the address which it was read from.
fn build<R: Rewriter>(r: &mut R, known: Known) -> R::Value {
    match module(r).expect("it is known from its module").route(known) {
        Route::Context => r.emit(Operator::new(Context, Type::I64), &[]),
        Route::LoadedFrom(holder, offset) => {
            let (base, width): (R::Value, Width) = (build(r, holder), Width::of(known.ty()));
            let field: Field = Field { class: AliasClass::WRITE_ONCE, offset, width };
            r.emit(Operator::access(LoadFixed, known.ty(), field), &[base])
        }
        Route::Within(holder, offset) => {
            let base: R::Value = build(r, holder);
            let address: R::Value = r.apply_immediate(Add, base, offset.into());
            r.convert(Bitcast, Type::Ref, address)
        }
    }
}

/// A `LoadField` or `LoadLength`, or a `LoadElement` at a constant `index`.
#[inline]
pub fn load<R: Rewriter>(r: &mut R, op: Operator, base: R::Value, index: u64) -> Outcome<R> {
    let holder: Known = recognise(r, base)?;
    read(r, op, holder, index)
}

#[inline(never)]
fn read<R: Rewriter>(r: &mut R, op: Operator, holder: Known, index: u64) -> Outcome<R> {
    let width: Width = op.width();
    let offset: u64 = u64::from(op.offset()) + index * u64::from(width.bytes());
    match module(r)?.read(holder, offset, op.ty, width.unsigned())? {
        Content::Bits(bits) => {
            let is_negative: bool = width.is_signed() && bits >> (width.bits() - 1) == 1;
            to_constant(r, Rule::ReadConstant, op.ty, if is_negative { bits | !width.mask() } else { bits })
        }
        Content::Known(known) => r.allow(Rule::ReadConstant).then(|| Reduction::Value(build(r, known))),
    }
}

/// An `IsNull` or `IsType`.
#[inline]
pub fn test<R: Rewriter>(r: &mut R, op: Operator, a: R::Value) -> Outcome<R> {
    let reference: Known = recognise(r, a)?;
    let heap: HeapType = op.tested_type().heap.renumber(|index| r.unit().types[index].number);
    let holds: bool = module(r)?.has_type(reference, heap);
    to_constant(r, Rule::ConstantType, Type::I32, holds.into())
}

/// `Eq` or `Ne` on references. A constant is null or an `i31`.
#[inline]
pub fn identity<R: Rewriter>(r: &mut R, op: Operator, a: R::Value, b: R::Value) -> Outcome<R> {
    let left: Known = recognise(r, a)?;
    let is_same: bool = r.bits(b).is_none() && recognise(r, b)? == left;
    to_constant(r, Rule::ConstantType, Type::I32, u64::from(is_same == (op.opcode == Eq)))
}

/// A `CallIndirect` or `TailCallIndirect`. The code of a function of this module always runs in this context.
#[inline]
pub fn call<R: Rewriter>(r: &mut R, op: Operator, code: R::Value, arguments: &[R::Value]) -> Outcome<R> {
    let Known::Code(function) = recognise(r, code)? else { return None };
    call_directly(r, op, function, arguments)
}

#[inline(never)]
fn call_directly<R: Rewriter>(r: &mut R, op: Operator, function: u32, arguments: &[R::Value]) -> Outcome<R> {
    // Behind a check that always fails, the function may be of another type.
    let (parameters, result): (&[Type], Type) = module(r)?.signature(function);
    let is_tail: bool = op.opcode.is_tail_call();
    let fits: bool = result == if is_tail { r.unit().result } else { op.ty }
        && parameters.len() == arguments.len()
        && zip(parameters, arguments).all(|(&ty, &argument)| r.ty(argument) == ty);
    fits.then_some(())?;
    let direct: Operator = op.revealed(function);
    let is_open: bool = inlining::cost(module(r)?, direct).is_some();
    if is_open {
        r.unit().surroundings.note_open_call();
    }
    to_operation(r, Rule::DirectCall, direct.opened_if(is_open), arguments)
}

//! Calls, `new` and `super(...)`.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::emitter::Emitter;
use super::literals::Item;
use super::scopes::{CALLEE, NEW_TARGET, THIS};
use crate::bytecode::{ErrorKind, Instruction, Oddball, Reg, Test};

impl Emitter<'_> {
    /// Allocates the registers for a callee and its receiver.
    pub fn call_base(&mut self) -> Reg {
        let (base, _) = (self.temporary(), self.temporary());
        base
    }

    pub fn call(&mut self, dst: Reg, call: &CallExpression) {
        if call.callee.is_super() {
            return self.super_call(dst, call.span, |this, base| {
                this.finish_call(base, base, &call.arguments, true, call.span.start)
            });
        }
        if call.callee.is_specific_id("eval") && self.lookup("eval").is_none() {
            return self.unsupported(call.span, "`eval`");
        }
        let base = self.call_base();
        let method = |this: &mut Self, member: &MemberExpression| {
            let place = this.member_place(member, member.span().end, Some(base.plus(1)));
            this.read_place(base, place);
        };
        self.with_temporaries(|this| match &call.callee {
            callee if callee.is_member_expression() => method(this, callee.to_member_expression()),
            Expression::ChainExpression(chain) if chain.expression.is_member_expression() => {
                this.optional_chain(base, Oddball::Undefined, |this| {
                    method(this, chain.expression.to_member_expression())
                });
            }
            callee => {
                this.expression(base, callee);
                this.load_oddball(base.plus(1), Oddball::Undefined);
            }
        });
        self.skip_chain_if_nullish(call.optional, base);
        self.finish_call(dst, base, &call.arguments, false, call.callee.span().end);
    }

    pub fn construct(&mut self, dst: Reg, new: &NewExpression) {
        let base = self.call_base();
        self.expression(base, &new.callee);
        self.copy(base.plus(1), base);
        self.finish_call(dst, base, &new.arguments, true, new.span.start);
    }

    /// Evaluates the arguments above `base`, and calls. `offset` is where errors are said to happen.
    fn finish_call(&mut self, dst: Reg, base: Reg, arguments: &[Argument], construct: bool, offset: u32) {
        if arguments.iter().any(Argument::is_spread) {
            let items = arguments.iter().map(|argument| match argument {
                Argument::SpreadElement(spread) => Item::Spread(&spread.argument),
                _ => Item::Value(argument.to_expression()),
            });
            let array = self.temporary();
            self.array_of(array, items.collect());
            self.offset = offset;
            return self.emit(Instruction::CallSpread { dst, base, construct });
        }
        arguments.iter().for_each(|argument| _ = self.fresh(argument.to_expression()));
        let (count, slot) = (arguments.len() as u16, self.call_slot());
        self.offset = offset;
        self.emit(if construct {
            Instruction::Construct { dst, base, count, slot }
        } else {
            Instruction::Call { dst, base, count, slot }
        });
    }

    /// `construct` calls the superclass, which is laid out at the register that it is given, into that register.
    pub fn super_call(&mut self, dst: Reg, span: Span, construct: impl FnOnce(&mut Self, Reg)) {
        let base = self.call_base();
        self.read_variable(base, CALLEE, span);
        self.emit(Instruction::GetPrototype { dst: base, object: base });
        self.read_variable(base.plus(1), NEW_TARGET, span);
        construct(self, base);
        let (this, first) = (self.lookup(THIS).expect("a derived constructor declares `this`"), self.label());
        self.load_storage(base.plus(1), this);
        self.jump_if(Test::Hole, true, base.plus(1), first);
        self.throw_error(ErrorKind::Reference, "Super constructor may only be called once");
        self.bind(first);
        self.initialize(this, base);
        self.define_fields(span);
        self.copy(dst, base);
    }
}

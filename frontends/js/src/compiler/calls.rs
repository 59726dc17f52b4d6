//! Calls, tagged templates, `new` and `super(...)`.

use std::sync::Arc;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Environment;
use super::analysis::may_be_direct_eval;
use super::emitter::Emitter;
use super::literals::Item;
use super::scopes::{CALLEE, NEW_TARGET, THIS};
use crate::bytecode::{Constant, ErrorKind, Instruction, Oddball, Operation, Reg, TemplatePart, Test};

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
        let base = self.callee(&call.callee);
        self.skip_chain_if_nullish(call.optional, base);
        if may_be_direct_eval(call) {
            return self.eval_call(dst, base, call);
        }
        self.finish_call(dst, base, &call.arguments, false, call.callee.span().end);
    }

    /// Evaluates a function and its receiver, and gives the base of the call.
    fn callee(&mut self, callee: &Expression) -> Reg {
        let base = self.call_base();
        let method = |this: &mut Self, member: &MemberExpression| {
            let place = this.member_place(member, member.span().end, Some(base.plus(1)));
            this.read_place(base, place);
        };
        self.with_temporaries(|this| match callee {
            callee if callee.is_member_expression() => method(this, callee.to_member_expression()),
            Expression::ChainExpression(chain) if chain.expression.is_member_expression() => {
                this.optional_chain(base, Oddball::Undefined, |this| {
                    method(this, chain.expression.to_member_expression())
                });
            }
            Expression::Identifier(id) => this.name_as_callee(base, &id.name, id.span),
            callee => {
                this.expression(base, callee);
                this.load_oddball(base.plus(1), Oddball::Undefined);
            }
        });
        base
    }

    fn eval_call(&mut self, dst: Reg, base: Reg, call: &CallExpression) {
        let (ordinary_call, ordinary, end) =
            (self.arguments(dst, base, &call.arguments, false), self.label(), self.label());
        let scopes = self.kept_scopes.get_or_insert_with(|| Arc::new(self.scopes.clone())).clone();
        self.function.template.environments.push(Environment { scopes, scope: self.scope });
        self.at(call.span);
        let is_eval = self.performed(Operation::IsEval, &[base]);
        self.jump_if(Test::Truthy, false, is_eval, ordinary);
        let text = self.undefined();
        match ordinary_call {
            Instruction::Call { count: 0, .. } => {}
            Instruction::Call { .. } => self.copy(text, base.plus(2)),
            _ => {
                let (key, slot) = (self.integer(0), self.element_slot());
                self.emit(Instruction::GetElement { dst: text, object: base.plus(2), key, slot });
            }
        }
        let index = self.integer(self.function.template.environments.len() as i32 - 1);
        self.perform(Operation::Eval, dst, &[text, self.scope_register(), index]);
        self.jump(end);
        self.bind(ordinary);
        self.emit(ordinary_call);
        self.bind(end);
    }

    pub fn tagged_template(&mut self, dst: Reg, tagged: &TaggedTemplateExpression) {
        let base = self.callee(&tagged.tag);
        let part = |quasi: &TemplateElement| TemplatePart {
            cooked: quasi.value.cooked.as_ref().map(|text| self.string_literal(text, quasi.lone_surrogates)),
            raw: self.string(&quasi.value.raw.replace("\r\n", "\n").replace('\r', "\n")),
        };
        let strings = Constant::Strings(tagged.quasi.quasis.iter().map(part).collect());
        let strings = self.constant(strings);
        self.constant_register(strings);
        tagged.quasi.expressions.iter().for_each(|expression| _ = self.fresh(expression));
        let (count, slot) = (tagged.quasi.quasis.len() as u16, self.call_slot());
        self.at(tagged.quasi.span);
        self.emit(Instruction::Call { dst, base, count, slot });
    }

    /// `dst = function.call(this, ...arguments)`.
    pub fn call_with(&mut self, dst: Reg, function: Reg, this: Reg, arguments: &[Reg]) {
        self.with_temporaries(|emitter| {
            let (base, slot) = (Reg(emitter.function.next_register), emitter.call_slot());
            for &src in [function, this].iter().chain(arguments) {
                let copy = emitter.temporary();
                emitter.copy(copy, src);
            }
            emitter.emit(Instruction::Call { dst, base, count: arguments.len() as u16, slot });
        });
    }

    pub fn construct(&mut self, dst: Reg, new: &NewExpression) {
        let base = self.call_base();
        self.expression(base, &new.callee);
        self.copy(base.plus(1), base);
        self.finish_call(dst, base, &new.arguments, true, new.span.start);
    }

    /// Evaluates the arguments above `base`, and calls. `offset` is where errors are said to happen.
    fn finish_call(&mut self, dst: Reg, base: Reg, arguments: &[Argument], construct: bool, offset: u32) {
        let call: Instruction = self.arguments(dst, base, arguments, construct);
        self.offset = offset;
        self.emit(call);
    }

    /// Evaluates the arguments above `base`, and gives the instruction that calls with them.
    fn arguments(&mut self, dst: Reg, base: Reg, arguments: &[Argument], construct: bool) -> Instruction {
        if let [Argument::SpreadElement(spread)] = arguments {
            let list: Reg = self.fresh(&spread.argument);
            self.at(spread.span);
            self.perform(Operation::ToList, list, &[list]);
            return Instruction::CallSpread { dst, base, construct };
        }
        if arguments.iter().any(Argument::is_spread) {
            let items = arguments.iter().map(|argument| match argument {
                Argument::SpreadElement(spread) => Item::Spread(&spread.argument),
                _ => Item::Value(argument.to_expression()),
            });
            let array = self.temporary();
            self.array_of(array, items.collect());
            return Instruction::CallSpread { dst, base, construct };
        }
        arguments.iter().for_each(|argument| _ = self.fresh(argument.to_expression()));
        let (count, slot) = (arguments.len() as u16, self.call_slot());
        if construct {
            Instruction::Construct { dst, base, count, slot }
        } else {
            Instruction::Call { dst, base, count, slot }
        }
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

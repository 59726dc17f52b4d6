//! The start of compiled code: taking the arguments of a call, or the registers of an interpreter frame.

use rustc_hash::FxHashSet;
use shoreline_ir_core::layout::value;
use shoreline_ir_core::{CallFlags, Convention, Likelihood, Opcode, Type, Value};

use super::frame::assigned_in;
use super::machine::is_cell;
use super::memory::{Class, Slot};
use super::runtime::{ARGUMENTS, NEW_TARGET};
use super::{Helper, Reason, Translator};
use crate::bytecode::{FunctionKind, Instruction, Pc, Reg};
use crate::feedback::Bits;
use crate::layout::function::DIRECT_ARGUMENTS;
use crate::snapshot::Entry;

impl Translator<'_> {
    /// Gives the position to start from.
    pub(super) fn enter(&mut self) -> Pc {
        match &self.request.entry {
            Entry::Call => self.enter_call(),
            Entry::Loop { header, registers } => self.enter_loop(*header, registers),
        }
        self.frame().pc
    }

    fn enter_call(&mut self) {
        use Type::{I32, Tagged};
        self.builder.begin(Convention::Script, &[Tagged, Tagged, I32, Tagged, Tagged], Tagged, 0);
        let incoming: Vec<Value> = (0..5).map(|index| self.builder.parameter(index)).collect();
        let (callee, count, context) = (incoming[0], incoming[2], self.builder.context());
        let profile = self.frame().profile.clone();
        let template = &profile.feedback.template;
        self.write(Reg::CALLEE, callee);
        self.write(Reg::THIS, incoming[1]);
        for index in 0..template.parameters {
            let argument = if usize::from(index) < DIRECT_ARGUMENTS {
                incoming[3 + usize::from(index)]
            } else {
                let (stored, undefined) = (self.load_state(context, ARGUMENTS.nth(index.into())), self.undefined());
                let is_missing = self.compare_int(Opcode::LeU, count, index.into());
                self.op(Opcode::Select, Tagged, &[is_missing, undefined, stored])
            };
            self.write(Reg::FIRST_PARAMETER.plus(index), argument);
        }
        if template.kind == FunctionKind::BaseConstructor || template.reads_optional_new_target() {
            self.frame_mut().new_target = Some(self.load_state(context, NEW_TARGET));
        }
        for (register, helper) in [(template.arguments, Helper::Arguments), (template.rest, Helper::Rest)] {
            if let Some(register) = register {
                let list = self.call_helper(helper, Tagged, CallFlags::Plain, &incoming);
                self.write(register, list);
            }
        }
        // The interpreter cannot run `LoadNewTarget` in a rebuilt frame, so that comes before any check.
        if let Instruction::LoadNewTarget { .. } = template.code[0] {
            self.instruction(template.code[0], &profile);
            self.move_to(Pc(1));
        }
        self.limit_loose_registers();
        self.specialise_callee();
        if self.request.counts_towards_next_tier {
            let is_hot = self.count_down();
            self.when(is_hot, true, Likelihood::Unlikely, |this| {
                this.call_helper(Helper::Promote, Type::Void, CallFlags::Plain, &[callee]);
            });
        }
    }

    /// A function is taken to have one closure, whose scope is then a constant, until it shows otherwise.
    fn specialise_callee(&mut self) {
        if !self.frame().profile.history.many_closures {
            self.specialise(Reg::CALLEE, self.request.closure, Reason::Closure);
        }
    }

    fn specialise(&mut self, register: Reg, bits: Bits, reason: Reason) {
        let actual = self.read(register);
        let is_expected = self.is(actual, bits);
        self.require(is_expected, true, reason);
        let constant = self.tagged(bits);
        self.write(register, constant);
    }

    /// The one parameter is the address of the interpreter's registers.
    fn enter_loop(&mut self, header: Pc, registers: &[Bits]) {
        self.builder.begin(Convention::Script, &[Type::I64], Type::Tagged, 0);
        self.move_to(header);
        let (base, frame) = (self.builder.parameter(0), self.frame());
        let (profile, live) = (frame.profile.clone(), frame.liveness.live_before(header).collect::<Vec<Reg>>());
        for &register in &live {
            let value = self.load_state(base, Slot::new(Class::Runtime, 0, Type::Tagged).nth(register.index()));
            self.write(register, value);
        }
        self.limit_loose_registers();
        self.specialise_callee();
        if profile.history.entries_vary {
            return;
        }
        // Numbers are checked here, or else the loop's phis would have to stay tagged. And if the function has only
        // been called once, the cells that it will not replace are as good as constants.
        let template = &profile.feedback.template;
        let outermost = template.code.iter().zip(0..).find_map(|(instruction, start)| match *instruction {
            Instruction::LoopHeader { end } if header < end => Some((Pc(start), end)),
            _ => None,
        });
        let assigned: FxHashSet<Reg> =
            outermost.into_iter().flat_map(|(start, end)| assigned_in(template, start, end)).collect();
        for register in live.into_iter().filter(|&register| register != Reg::CALLEE) {
            let (bits, actual) = (registers[register.index()], self.read(register));
            let checked = if value::as_int32(bits).is_some() {
                let int = self.checked_for(Opcode::CheckInt32, Type::I32, actual, Reason::LoopEntry);
                self.tag_int(int)
            } else if value::as_number(bits).is_some() {
                let double = self.checked_for(Opcode::CheckNumber, Type::F64, actual, Reason::LoopEntry);
                self.tag_double(double)
            } else {
                if is_cell(bits) && profile.feedback.invocations <= 1 && !assigned.contains(&register) {
                    self.specialise(register, bits, Reason::LoopEntry);
                }
                continue;
            };
            self.write(register, checked);
        }
    }
}

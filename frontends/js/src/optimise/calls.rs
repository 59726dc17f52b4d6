//! Calls and `new`, specialised on their targets.

use std::sync::Arc;

use shoreline_ir_core::{Likelihood, Opcode, Type, Value};

use super::frame::Content;
use super::memory::{CODE, Class, Slot};
use super::runtime::{Callee, NEW_TARGET};
use super::{Helper, Reason, Translator};
use crate::bytecode::{FunctionKind, Instruction, Reg, Test};
use crate::feedback::{Bits, CallFeedback, CallTarget, FunctionId};
use crate::layout::context::MAX_ARGUMENTS;
use crate::layout::function;
use crate::snapshot::{KnownKind, Profile};

pub const ENTRY: Slot = Slot::new(Class::Runtime, function::ENTRY, Type::I64);
const BODY: Slot = Slot::new(Class::Runtime, function::BODY, Type::I64);

/// A call about to be made.
#[derive(Clone, Copy)]
pub struct Site<'s> {
    pub callee: Value,
    pub this: Value,
    pub arguments: &'s [Value],
    pub feedback: &'s CallFeedback,
    /// How often it is made for each run of the outermost function.
    pub frequency: f64,
}

impl Translator<'_> {
    fn site<'s>(&self, callee: Value, this: Value, arguments: &'s [Value], feedback: &'s CallFeedback) -> Site<'s> {
        let frame = self.frame();
        let share = f64::from(feedback.count.max(1)) / f64::from(frame.profile.feedback.invocations.max(1));
        Site { callee, this, arguments, feedback, frequency: frame.frequency * share }
    }

    pub(super) fn call(&mut self, base: Reg, count: u16, feedback: &CallFeedback) -> Value {
        if feedback.count == 0 && self.may_speculate() {
            return self.deoptimise(Reason::Unreached);
        }
        let (callee, this) = (self.read(base), self.read(base.plus(1)));
        if count == 2
            && self.frame().content(base.plus(3)) == Content::Arguments
            && self.is_builtin(callee, "Function.prototype.apply")
        {
            let (receiver, arguments) = (self.read(base.plus(2)), self.frame().arguments.clone());
            return self.forward(self.site(this, receiver, &arguments, feedback));
        }
        let arguments = self.read_run(base.plus(2), count);
        let site = self.site(callee, this, &arguments, feedback);
        self.call_site(site, if feedback.generic { &[] } else { &feedback.targets })
    }

    fn is_builtin(&mut self, callee: Value, path: &str) -> bool {
        matches!(self.known_kind(callee), Some(KnownKind::Builtin(actual)) if *actual == *path)
    }

    /// The call that `call` or `apply` makes.
    pub(super) fn forward(&mut self, site: Site) -> Value {
        let feedback = CallFeedback { count: site.feedback.count, ..CallFeedback::default() };
        self.call_site(Site { feedback: &feedback, ..site }, site.feedback.forwarded.as_slice())
    }

    /// Calls a getter or a setter.
    pub(super) fn call_constant(&mut self, callee: Bits, this: Value, arguments: &[Value]) -> Value {
        let feedback = CallFeedback { count: self.frame().profile.feedback.invocations, ..CallFeedback::default() };
        let callee = self.tagged(callee);
        self.call_known(self.site(callee, this, arguments, &feedback))
    }

    fn call_site(&mut self, site: Site, targets: &[CallTarget]) -> Value {
        if self.bits(site.callee).is_some() {
            return self.call_known(site);
        }
        // The feedback of an inlined `forEach` has the callbacks of all its callers.
        if let Some(&function) = self.closures.get(&site.callee).filter(|_| self.switches.devirtualisation) {
            return self.call_closure(function, site);
        }
        if !self.may_speculate() {
            return self.call_anything(site);
        }
        let site = Site { frequency: site.frequency / targets.len().max(1) as f64, ..site };
        if targets.is_empty() || (targets.len() > 1 && !self.is_worth_dispatching(targets, &site)) {
            self.require_kind(site.callee, Test::Function, Reason::Target);
            let code = self.load(site.callee, CODE);
            return self.call_through(code, site);
        }
        if targets.iter().any(|target| matches!(target, CallTarget::AnyClosure(_))) {
            self.require_kind(site.callee, Test::Function, Reason::Target);
        }
        self.dispatch(
            targets,
            Reason::Target,
            |this, &target| this.is_target(site.callee, target),
            |this, &target| match target {
                CallTarget::Exact(bits) => {
                    let callee = this.tagged(bits);
                    this.call_known(Site { callee, ..site })
                }
                CallTarget::AnyClosure(function) => this.call_closure(function, site),
            },
        )
    }

    fn is_target(&mut self, callee: Value, target: CallTarget) -> Value {
        match target {
            CallTarget::Exact(bits) => self.is(callee, bits),
            CallTarget::AnyClosure(function) => {
                let (actual, expected) = (self.load(callee, CODE), self.heap.code(function).unwrap_or(0));
                let expected = self.word(expected);
                self.compare(Opcode::Eq, Type::I64, actual, expected)
            }
        }
    }

    /// Telling several targets apart pays only if one of them is then inlined.
    fn is_worth_dispatching(&mut self, targets: &[CallTarget], site: &Site) -> bool {
        self.switches.polymorphic_inlining
            && targets.iter().any(|&target| {
                let function = match target {
                    CallTarget::AnyClosure(function) => Some(function),
                    CallTarget::Exact(bits) => match self.heap.known(bits).map(|known| known.kind) {
                        Some(KnownKind::Closure { function, .. }) => Some(function),
                        _ => None,
                    },
                };
                function.is_some_and(|function| self.profile_to_inline(function, site).is_some())
            })
    }

    /// Lets the runtime find out what the callee is.
    fn call_anything(&mut self, site: Site) -> Value {
        self.call_function(Callee::Helper(Helper::Call), site.callee, site.this, site.arguments, None)
    }

    pub(super) fn call_builtin(&mut self, site: Site) -> Value {
        self.call_function(Callee::Helper(Helper::CallBuiltin), site.callee, site.this, site.arguments, None)
    }

    fn call_through(&mut self, code: Value, site: Site) -> Value {
        let entry = self.load(code, ENTRY);
        self.call_function(Callee::Code(entry), site.callee, site.this, site.arguments, None)
    }

    fn call_known(&mut self, site: Site) -> Value {
        match self.known_kind(site.callee) {
            Some(KnownKind::Closure { function, .. }) => self.call_closure(function, site),
            Some(KnownKind::Builtin(path)) => {
                self.reduce_builtin(&path, site).unwrap_or_else(|| self.call_builtin(site))
            }
            Some(KnownKind::Bound { target, this, arguments }) if site.arguments.len() < MAX_ARGUMENTS / 2 => {
                let mut all: Vec<Value> = arguments.into_iter().map(|bits| self.tagged(bits)).collect();
                all.extend(site.arguments);
                let (callee, this) = (self.tagged(target), self.tagged(this));
                self.call_known(Site { callee, this, arguments: &all, ..site })
            }
            _ => self.call_anything(site),
        }
    }

    fn call_closure(&mut self, function: FunctionId, site: Site) -> Value {
        let is_callable = |profile: &Arc<Profile>| {
            !matches!(profile.feedback.template.kind, FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor)
        };
        // Only scripts have a size.
        let Some(code) = self.heap.size(function).and_then(|_| self.heap.code(function)) else {
            return self.call_anything(site);
        };
        if let Some(profile) = self.profile_to_inline(function, &site).filter(is_callable) {
            return self.inline(function, profile, site, None, None);
        }
        let code = self.word(code);
        self.call_through(code, site)
    }

    pub(super) fn construct(&mut self, base: Reg, count: u16, feedback: &CallFeedback) -> Value {
        if feedback.count == 0 && self.may_speculate() {
            return self.deoptimise(Reason::Unreached);
        }
        let (mut callee, mut new_target) = (self.read(base), self.read(base.plus(1)));
        if let (None, false, &[CallTarget::Exact(bits)]) = (self.bits(callee), feedback.generic, &feedback.targets[..])
            && self.may_speculate()
        {
            let is_own_target = new_target == callee || self.copies_callee(base);
            let is_expected = self.is(callee, bits);
            self.require(is_expected, true, Reason::Target);
            callee = self.tagged(bits);
            new_target = if is_own_target { callee } else { new_target };
        }
        let arguments = self.read_run(base.plus(2), count);
        self.construct_site(self.site(callee, new_target, &arguments, feedback))
    }

    pub(super) fn instance_of(&mut self, value: Reg, constructor: Reg, feedback: &CallFeedback) -> Option<Value> {
        if self.failures() > 1 {
            return None;
        }
        let (value, constructor) = (self.read(value), self.read(constructor));
        let expected = match (self.bits(constructor), &feedback.targets[..]) {
            (Some(bits), _) => bits,
            (None, &[CallTarget::Exact(bits)]) if !feedback.generic => bits,
            _ => return None,
        };
        let (prototype, assumptions) = self.heap.instance_prototype(expected)?;
        self.assume(&assumptions);
        let is_expected = self.is(constructor, expected);
        self.require(is_expected, true, Reason::Target);
        let prototype: Value = self.tagged(prototype);
        let inherits: Value = self.inherits(value, prototype);
        Some(self.tag_boolean(inherits))
    }

    /// Whether `new.target` is a copy of the callee, as it is for `new` but not for `super(...)`.
    fn copies_callee(&self, base: Reg) -> bool {
        let frame = self.frame();
        let last_write =
            frame.template().code[..frame.pc.index()].iter().rfind(|it| it.destination() == Some(base.plus(1)));
        matches!(last_write, Some(Instruction::Move { src, .. }) if *src == base)
    }

    /// The `super(...arguments)` of a default constructor.
    pub(super) fn forward_to_constructor(&mut self, base: Reg) -> Option<Value> {
        (self.frame().content(base.plus(2)) == Content::Arguments).then(|| {
            let (callee, new_target, arguments) =
                (self.read(base), self.read(base.plus(1)), self.frame().arguments.clone());
            let feedback = CallFeedback { count: self.frame().profile.feedback.invocations, ..CallFeedback::default() };
            self.construct_site(self.site(callee, new_target, &arguments, &feedback))
        })
    }

    /// `site.this` is `new.target`.
    fn construct_site(&mut self, site: Site) -> Value {
        self.construct_known(site).unwrap_or_else(|| {
            self.call_function(Callee::Helper(Helper::Construct), site.callee, site.this, site.arguments, None)
        })
    }

    fn construct_known(&mut self, site: Site) -> Option<Value> {
        let function = match self.known_kind(site.callee)? {
            KnownKind::Closure { function, .. } => function,
            KnownKind::Builtin(path) if self.bits(site.this) == self.bits(site.callee) => {
                return self.reduce_builtin(&format!("{path}.new"), site);
            }
            _ => return None,
        };
        let (profile, new_target) = (self.heap.profile(function)?, site.this);
        match profile.feedback.template.kind {
            FunctionKind::DerivedConstructor => Some(self.run_constructor(function, profile, site, new_target, None)),
            FunctionKind::Normal | FunctionKind::BaseConstructor => {
                let construction = self.heap.construction(self.bits(new_target)?)?;
                if profile.feedback.template.reads_optional_new_target() {
                    return None;
                }
                self.assume(&construction.assumptions);
                let this = self.new_object(construction.allocation);
                let result = self.run_constructor(function, profile, Site { this, ..site }, new_target, Some(this));
                let is_object = self.is_object(result);
                Some(self.choose(Type::Tagged, is_object, Likelihood::Unlikely, |_| result, |_| this))
            }
            _ => None,
        }
    }

    fn run_constructor(
        &mut self,
        function: FunctionId,
        profile: Arc<Profile>,
        site: Site,
        new_target: Value,
        receiver: Option<Value>,
    ) -> Value {
        if self.should_inline(function, &profile, &site) {
            return self.inline(function, profile, site, Some(new_target), receiver);
        }
        let (context, code) = (self.builder.context(), self.word(profile.code));
        if profile.feedback.template.kind != FunctionKind::Normal {
            self.store(context, NEW_TARGET, new_target);
        }
        let body = self.load(code, BODY);
        self.call_function(Callee::Code(body), site.callee, site.this, site.arguments, receiver)
    }
}

//! Inlining, as the calls are met. Budgets count interpreter instructions, so they favour no IR.

use std::sync::Arc;

use shoreline_ir_core::Value;

use super::Translator;
use super::calls::Site;
use super::frame::Content;
use crate::bytecode::{Pc, Reg};
use crate::feedback::FunctionId;
use crate::snapshot::Profile;

/// A function this small is inlined however seldom it is called: the call would be as large.
const TINY: usize = 24;
const MAX_SIZE: usize = 240;
/// How much may be inlined into one function; tiny functions may go on to twice this.
const BUDGET: usize = 900;
const FRUGAL_BUDGET: usize = 120;
const MAX_DEPTH: usize = 10;
/// Calls for each run of the outermost function.
const MIN_FREQUENCY: f64 = 0.1;
/// So that a rest parameter fits an array that compiled code can allocate.
const MAX_ARGUMENTS: usize = 24;

impl Translator<'_> {
    fn is_worthwhile(&self, size: usize, site: &Site) -> bool {
        if self.request.is_frugal {
            size <= TINY && self.inlined_size + size <= FRUGAL_BUDGET && site.frequency >= MIN_FREQUENCY
        } else if size <= TINY {
            self.inlined_size + size <= 2 * BUDGET
        } else {
            size <= MAX_SIZE && self.inlined_size + size <= BUDGET && site.frequency >= MIN_FREQUENCY
        }
    }

    /// The profile of `function`, if it is to be inlined at `site`.
    pub(super) fn profile_to_inline(&mut self, function: FunctionId, site: &Site) -> Option<Arc<Profile>> {
        self.heap.size(function).filter(|&size| size <= if self.request.is_frugal { TINY } else { MAX_SIZE })?;
        self.heap.profile(function).filter(|profile| self.should_inline(function, profile, site))
    }

    pub(super) fn should_inline(&self, function: FunctionId, profile: &Profile, site: &Site) -> bool {
        let template = &profile.feedback.template;
        let recursion = self.frames.iter().filter(|frame| frame.function == function).count();
        let can_do_without_arguments = template.arguments_are_only_read && !profile.history.needs_arguments;
        self.switches.inline
            && self.is_worthwhile(template.code.len(), site)
            && profile.feedback.invocations > 0
            && self.frames.len() < MAX_DEPTH
            && recursion < 2
            && site.arguments.len() <= MAX_ARGUMENTS
            && (template.arguments.is_none() || can_do_without_arguments)
    }

    /// Translates the callee in place, and gives its result. `receiver` is the object that it constructs.
    pub(super) fn inline(
        &mut self,
        function: FunctionId,
        profile: Arc<Profile>,
        site: Site,
        new_target: Option<Value>,
        receiver: Option<Value>,
    ) -> Value {
        let template = profile.feedback.template.clone();
        let surplus = site.arguments.get(template.parameters.into()..).unwrap_or_default();
        let rest = template.rest.filter(|_| !template.arguments_are_only_read).and_then(|_| self.new_array(surplus));
        let caller = self.state_after(receiver);
        if !self.builder.is_reachable() {
            return Value::NONE;
        }
        self.inlined_size += template.code.len();
        self.output.inlined += 1;
        let outer = (self.checkpoint, std::mem::take(&mut self.side_paths));
        self.push_frame(function, profile);
        let incoming = [site.callee, site.this].into_iter().chain(site.arguments.iter().copied());
        for (value, register) in incoming.zip(0..template.parameters + 2) {
            self.write(Reg(register), value);
        }
        let content = rest.map_or(Content::Arguments, Content::Value);
        let shape = self.bits(site.callee).and_then(|callee| *self.method_shapes.get(&(site.this, callee))?);
        let frame = self.frame_mut();
        frame.receiver = shape.map(|shape| (site.this, shape));
        template.arguments.or(template.rest).into_iter().for_each(|register| frame.bind(register, content));
        (frame.caller, frame.new_target, frame.frequency) = (Some(caller), new_target, site.frequency);
        frame.arguments = if template.rest.is_some() { surplus } else { site.arguments }.to_vec();

        self.builder.enter_callee();
        self.translate_from(Pc(0));
        self.builder.leave_callee();

        let frame = self.frames.pop().expect("it was pushed above");
        (self.checkpoint, self.side_paths) = outer;
        frame.result.unwrap_or_else(|| {
            frame.returns.map_or(Value::NONE, |(label, variable)| {
                self.builder.bind(label);
                self.shape_hints.clear();
                self.builder.get(variable)
            })
        })
    }
}

//! Named properties, specialised on the shapes that their inline caches saw.

use shoreline_ir_core::{CallFlags, Type, Value};

use super::elements::STRING_LENGTH;
use super::frame::Content;
use super::memory::{LENGTH, OVERFLOW};
use super::{Helper, Reason, Translator};
use crate::bytecode::{Constant, Instruction, Reg};
use crate::feedback::{Access, Bits, Location, PropertyCase, PropertyFeedback, ShapeId};
use crate::layout::object::FIRST_OVERFLOW_SLOTS;

impl Translator<'_> {
    /// The shape that `object` is expected to have at this site, whatever other receivers the site has seen.
    fn expected_shape(&mut self, object: Value) -> Option<ShapeId> {
        let hint = self.shape_hints.get(&object).copied().or_else(|| Some(self.known(object)?.shape));
        let mut receivers = self.frames.iter().filter_map(|frame| frame.receiver).filter(|_| self.failures() == 0);
        let hint = hint.or_else(|| receivers.find(|&(receiver, _)| receiver == object).map(|(_, shape)| shape));
        hint.filter(|_| self.failures() < 2)
    }

    /// Does the access that the shape of `object` calls for. Shapes with the same access share one path.
    fn by_shape(
        &mut self,
        object: Value,
        cases: &[PropertyCase],
        mut access: impl FnMut(&mut Self, Access) -> Value,
    ) -> Value {
        let mut groups: Vec<(Access, Vec<ShapeId>)> = Vec::new();
        for case in cases {
            self.assume(&case.assumptions);
            match groups.iter_mut().find(|(access, _)| *access == case.access) {
                Some((_, shapes)) => shapes.push(case.shape),
                None => groups.push((case.access, vec![case.shape])),
            }
        }
        if groups.is_empty() {
            return self.deoptimise(Reason::Unreached);
        }
        let shape = self.checked_shape(object);
        self.dispatch(
            &groups,
            Reason::Shape,
            |this, (_, shapes)| this.is_shape(shape, shapes),
            |this, (kind, shapes)| match kind {
                // What an inlined accessor loads has guards of its own.
                Access::Accessor(_) => access(this, *kind),
                _ => this.with_shapes(object, shapes, |this| access(this, *kind)),
            },
        )
    }

    /// The cases for `object`, or `None` if the access must be generic. `look_up` describes a shape that no case does.
    fn cases_for(
        &mut self,
        object: Value,
        feedback: &PropertyFeedback,
        look_up: impl FnOnce(&mut Self, ShapeId) -> Option<PropertyCase>,
    ) -> Option<Vec<PropertyCase>> {
        let has_run = feedback.generic || !feedback.cases.is_empty();
        let expected = self.expected_shape(object).filter(|_| has_run).and_then(|shape| {
            feedback.cases.iter().find(|case| case.shape == shape).cloned().or_else(|| look_up(self, shape))
        });
        expected.map(|case| vec![case]).or_else(|| (!feedback.generic).then(|| feedback.cases.clone()))
    }

    /// Checks that `key` holds the private name that the site has seen. That is free where the class's scope is constant.
    pub(super) fn private_key(&mut self, key: Reg, feedback: &PropertyFeedback) -> Option<Bits> {
        if !feedback.generic && feedback.cases.is_empty() {
            self.deoptimise(Reason::Unreached);
        }
        let (expected, actual) = (feedback.private_key?, self.read(key));
        let is_expected = self.is(actual, expected);
        self.require(is_expected, true, Reason::Shape);
        Some(expected)
    }

    /// Whether the current instruction reads `length`.
    fn reads_length(&self) -> bool {
        let template = self.frame().template();
        matches!(template.code[self.frame().pc.index()], Instruction::GetProperty { name, .. }
            if matches!(&template.constants[name.index()], Constant::String(units) if "length".encode_utf16().eq(units.iter().copied())))
    }

    /// Looks in `object`, and calls any getter on `this`.
    pub(super) fn get_property(
        &mut self,
        object: Reg,
        this: Reg,
        key: Bits,
        feedback: &PropertyFeedback,
    ) -> Option<Value> {
        if self.frame().content(object) == Content::Arguments && self.reads_length() {
            let count = self.int(self.frame().arguments.len() as i32);
            return Some(self.tag_int(count));
        }
        let (is_own_chain, object, receiver) = (object == this, self.read(object), self.read(this));
        let cases =
            self.cases_for(object, feedback, |this, shape| is_own_chain.then(|| this.heap.lookup(shape, key))?)?;
        if cases.iter().any(|case| matches!(case.access, Access::Add { .. })) {
            return None;
        }
        if let ([case], true) = (&cases[..], is_own_chain)
            && !case.assumptions.is_empty()
            && self.known(object).is_some_and(|known| known.is_dictionary && known.shape == case.shape)
        {
            self.assume(&case.assumptions);
            return Some(self.read_by(case.access, object, receiver, key));
        }
        if self.bits(object).is_none() {
            self.note_methods(object, &cases);
        }
        Some(self.by_shape(object, &cases, |this, access| this.read_by(access, object, receiver, key)))
    }

    /// Remembers which shape gives each method, for when that is inlined.
    fn note_methods(&mut self, object: Value, cases: &[PropertyCase]) {
        for case in cases {
            if let Access::Constant(method) | Access::Accessor(method) = case.access {
                let is_alone: bool = cases.iter().filter(|other| other.access == case.access).count() == 1;
                self.method_shapes.insert((object, method), is_alone.then_some(case.shape));
            }
        }
    }

    /// Reads from an object whose shape calls for `access`.
    pub(super) fn read_by(&mut self, access: Access, object: Value, receiver: Value, key: Bits) -> Value {
        let length = match access {
            Access::Constant(bits) => return self.tagged(bits),
            Access::Accessor(getter) => return self.call_constant(getter, receiver, &[]),
            Access::Field(location) | Access::Inherited { location, .. } | Access::Add { location, .. } => {
                let holder = if let Access::Inherited { holder, .. } = access { self.tagged(holder) } else { object };
                let (base, slot) = self.property_slot(holder, key, location);
                return self.load(base, slot);
            }
            Access::ArrayLength => self.load(object, LENGTH),
            Access::TypedArrayLength => self.typed_length(object),
            Access::StringLength => self.load(object, STRING_LENGTH),
        };
        self.tag_int(length)
    }

    /// Makes room for the overflow slot `index`, which is the first that is not in use.
    fn reserve_slot(&mut self, object: Value, index: u32) {
        if index == 0 {
            let (slots, _) = self.new_vector(FIRST_OVERFLOW_SLOTS);
            return self.store(object, OVERFLOW, slots);
        }
        let index: Value = self.int(index as i32);
        self.call_helper(Helper::ReserveSlot, Type::Void, CallFlags::Plain, &[object, index]);
    }

    pub(super) fn set_property(
        &mut self,
        object: Reg,
        key: Bits,
        src: Reg,
        feedback: &PropertyFeedback,
    ) -> Option<Value> {
        let (object, value) = (self.read(object), self.read(src));
        let cases = self.cases_for(object, feedback, |_, _| None)?;
        self.by_shape(object, &cases, |this, access| {
            match access {
                Access::Field(location) | Access::Add { location, .. } => {
                    if let Access::Add { location: Location::Overflow(index), grows: true, .. } = access {
                        this.reserve_slot(object, index);
                    }
                    let (base, slot) = this.property_slot(object, key, location);
                    this.store(base, slot, value);
                    if let Access::Add { shape, .. } = access {
                        this.set_shape(object, shape);
                        this.forget_receiver(object);
                    }
                }
                Access::Accessor(setter) => _ = this.call_constant(setter, object, &[value]),
                _ => _ = this.execute(),
            }
            this.undefined()
        });
        if cases.len() > 1 {
            self.shape_hints.remove(&object);
        }
        Some(value)
    }
}

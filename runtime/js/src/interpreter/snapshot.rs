//! Copies what the caches have learnt into plain data for the optimiser.

use shoreline_frontend_js::bytecode::Instruction;
use shoreline_frontend_js::feedback::{
    Access, Allocation, Assumption, ElementFeedback, ElementKind, FunctionFeedback, FunctionId, GlobalFeedback,
    PropertyCase, PropertyFeedback, Seen,
};

use super::elements::ElementCache;
use super::properties::{PropertyCache, cached};
use super::resolve::Intent;
use crate::heap::Gc;
use crate::objects::{Function, Key, ShapeId};
use crate::{Value, Vm};

impl Vm {
    /// The feedback of a function that is not a builtin. All that it mentions is kept alive from now on.
    pub(crate) fn feedback_of(&mut self, function: FunctionId) -> FunctionFeedback {
        let code = self.code(function);
        self.keep(code);
        let script = code.script().expect("builtins have no feedback");
        let mut properties = vec![PropertyFeedback::default(); script.properties.len()];
        for instruction in &script.template.code {
            let (name, slot, intent) = match *instruction {
                Instruction::GetProperty { name, slot, .. } => (Some(name), slot, Intent::Read),
                Instruction::GetSuper { name, slot, .. } => (Some(name), slot, Intent::ReadSuper),
                Instruction::SetProperty { name, slot, .. } => (Some(name), slot, Intent::Write),
                Instruction::DefineField { name, slot, .. } => (Some(name), slot, Intent::Define),
                Instruction::GetPrivate { slot, .. } => (None, slot, Intent::Read),
                Instruction::SetPrivate { slot, .. } => (None, slot, Intent::Write),
                Instruction::DefinePrivate { slot, .. } => (None, slot, Intent::Define),
                _ => continue,
            };
            let cache = &script.properties[slot.index()];
            let key: Value = name.map_or(&cache.private_key, |name| &script.constants[name.index()]).get();
            properties[slot.index()] = self.property_feedback(cache, Key::from_constant(key), intent);
        }
        let globals: Vec<_> = script.globals.iter().map(|cell| self.global_feedback(cell)).collect();
        for global in &globals {
            if let GlobalFeedback::Constant { value, .. } = global {
                self.tiering.pin(cached(*value));
            }
        }
        script.calls.iter().flat_map(|cache| cache.functions()).for_each(|function| self.tiering.pin(function));
        FunctionFeedback {
            template: script.template.clone(),
            invocations: script.invocations.get(),
            constants: script.constants.iter().map(|constant| constant.get().bits()).collect(),
            globals,
            functions: script.children.iter().map(|child| child.id).collect(),
            literals: script.literals.iter().map(|shape| shape.get().map(|shape| self.allocation(shape))).collect(),
            types: script.types.iter().map(std::cell::Cell::get).collect(),
            properties,
            elements: script.elements.iter().map(|cache| self.element_feedback(cache)).collect(),
            calls: script.calls.iter().map(|cache| cache.feedback()).collect(),
        }
    }

    fn allocation(&mut self, shape: ShapeId) -> Allocation {
        self.tiering.pin_shape(shape);
        Allocation { shape: shape.0, inline_slots: self.shape(shape).inline_slots }
    }

    fn property_feedback(&mut self, cache: &PropertyCache, key: Key, intent: Intent) -> PropertyFeedback {
        let mut feedback = PropertyFeedback { cases: Vec::new(), generic: cache.generic.get(), private_key: None };
        if key.is_private() {
            self.tiering.pin(key.raw());
            feedback.private_key = Some(key.raw().bits());
        } else if key.name().is_none() {
            // A private member that has had no key, or several.
            return feedback;
        }
        for shape in cache.shapes() {
            if !self.shape(shape).is_retired() {
                match self.property_case(shape, key, intent) {
                    Some(case) => feedback.cases.push(case),
                    None => feedback.generic = true,
                }
            }
        }
        feedback
    }

    /// What an access to `key` does on objects of `shape`.
    pub(crate) fn property_case(&mut self, shape: ShapeId, key: Key, intent: Intent) -> Option<PropertyCase> {
        let mut assumptions = Vec::new();
        let access = self.resolve(shape, key, intent, &mut |assumption| assumptions.push(assumption))?;
        self.tiering.pin_shape(shape);
        match access {
            Access::Constant(bits) | Access::Accessor(bits) | Access::Inherited { holder: bits, .. } => {
                self.tiering.pin(cached(bits));
            }
            Access::Add { shape, .. } => self.tiering.pin_shape(ShapeId(shape)),
            _ => {}
        }
        Some(PropertyCase { shape: shape.0, access, assumptions })
    }

    fn element_feedback(&self, cache: &ElementCache) -> ElementFeedback {
        let kind = |shape: ShapeId| match self.shape(shape).element {
            None if shape == ShapeId::STRING => ElementKind::String,
            None => ElementKind::Array,
            Some(element) => ElementKind::Typed(element),
        };
        // Compiled code would lengthen an `arguments` object as it does the arrays that the site has seen.
        let may_grow_arguments = cache.out_of_bounds.get()
            && cache.stored.get() != Seen::NOTHING
            && cache.shapes().any(|shape| shape == ShapeId::ARGUMENTS);
        ElementFeedback {
            cases: cache.shapes().map(|shape| (shape.0, kind(shape))).collect(),
            generic: cache.generic.get() || may_grow_arguments,
            names: cache.names.get(),
            out_of_bounds: cache.out_of_bounds.get(),
            holes: cache.holes.get(),
            double_keys: cache.double_keys.get(),
            stored: cache.stored.get(),
        }
    }

    /// The value that reading `key` from `object` gives for as long as the assumptions hold.
    fn constant_property(&mut self, object: Value, key: Key) -> Option<(Value, Vec<Assumption>)> {
        let shape = self.make_dictionary(object.as_function()?.object());
        match self.property_case(shape, key, Intent::Read)? {
            PropertyCase { access: Access::Constant(bits), assumptions, .. } => Some((cached(bits), assumptions)),
            _ => None,
        }
    }

    /// The object that `value instanceof constructor` looks for in the chain of `value`.
    pub(crate) fn instance_prototype(&mut self, constructor: Gc<Function>) -> Option<(Value, Vec<Assumption>)> {
        let (custom, mut assumptions) = self.constant_property(constructor.into(), self.names().has_instance)?;
        let (prototype, more) = self.constant_property(constructor.into(), self.names().prototype)?;
        assumptions.extend(more);
        let is_ordinary = custom == self.intrinsics().has_instance && self.bound_target(constructor.into()).is_none();
        (is_ordinary && prototype.is_object()).then_some((prototype, assumptions))
    }

    /// The object that a base constructor starts with when `new.target` is `new_target`.
    pub(crate) fn initial_allocation(&mut self, new_target: Gc<Function>) -> Option<(Allocation, Vec<Assumption>)> {
        let (prototype, assumptions) = self.constant_property(new_target.into(), self.names().prototype)?;
        let shape = self.settle_instance_shape(prototype.as_object()?)?;
        Some((self.allocation(shape), assumptions))
    }
}

//! A function's bytecode linked to one machine: its constants, globals, caches and counters.

use std::cell::Cell;
use std::sync::Arc;

use shoreline_frontend_js::bytecode::{Constant, ConstantId, FunctionKind, Template, TemplatePart};
use shoreline_frontend_js::feedback::Seen;

use super::calls::CallCache;
use super::elements::ElementCache;
use super::properties::PropertyCache;
use crate::heap::{Gc, Stable, Tracer};
use crate::objects::{Attributes, Body, Code, GlobalCell, Key, Object, Own, ShapeId, Text};
use crate::tiering::FunctionState;
use crate::{Value, Vm};

pub struct Script {
    pub template: Arc<Template>,
    /// Falls by one at each call and at each loop header; below zero, tiering is asked what to do.
    pub budget: Cell<i32>,
    pub invocations: Cell<u32>,
    pub(crate) tier: FunctionState,
    /// The computed key that named its first closure, or the hole.
    pub(crate) first_key: Cell<Value>,
    pub constants: Box<[Cell<Value>]>,
    pub globals: Box<[Stable<GlobalCell>]>,
    pub children: Box<[Stable<Code>]>,
    /// The shape of each object literal, once it has run.
    pub literals: Box<[Cell<Option<ShapeId>>]>,
    pub types: Box<[Cell<Seen>]>,
    pub properties: Box<[PropertyCache]>,
    pub elements: Box<[ElementCache]>,
    pub calls: Box<[CallCache]>,
}

impl Script {
    #[inline(always)]
    pub fn is_class(&self) -> bool {
        matches!(self.template.kind, FunctionKind::BaseConstructor | FunctionKind::DerivedConstructor)
    }

    /// Spends one unit of the budget, and tells whether it is used up.
    #[inline(always)]
    pub(super) fn spend(&self) -> bool {
        let left = self.budget.get().saturating_sub(1);
        self.budget.set(left);
        left < 0
    }

    pub(crate) fn trace(&self, tracer: &mut Tracer) {
        tracer.values(self.constants.iter().map(Cell::get));
        tracer.value(self.first_key.get());
        self.children.iter().for_each(|&child| tracer.code(child));
        if self.invocations.get() != 0 {
            self.literals.iter().filter_map(Cell::get).for_each(|shape| tracer.shape(shape));
            self.properties.iter().for_each(|cache| cache.trace(tracer));
            self.elements.iter().for_each(|cache| cache.trace(tracer));
            self.calls.iter().for_each(|cache| cache.trace(tracer));
        }
    }
}

fn defaults<T: Default>(count: usize) -> Box<[T]> {
    std::iter::repeat_with(T::default).take(count).collect()
}

impl Vm {
    /// Links `template` and the functions within it, whose nesting the compiler has bounded.
    pub(crate) fn link(&mut self, template: &Arc<Template>) -> Stable<Code> {
        let script = Script {
            template: template.clone(),
            budget: Cell::new(0),
            invocations: Cell::new(0),
            tier: FunctionState::default(),
            first_key: Cell::new(Value::HOLE),
            constants: defaults(template.constants.len()),
            globals: template
                .globals
                .iter()
                .map(|name| self.global_variable(name))
                .inspect(|cell| cell.add_user())
                .collect(),
            children: template.functions.iter().map(|child| self.link(child)).collect(),
            literals: defaults(template.literals.len()),
            types: defaults(template.slots.types as usize),
            properties: defaults(template.slots.properties as usize),
            elements: defaults(template.slots.elements as usize),
            calls: defaults(template.slots.calls as usize),
        };
        let code = self.add_code(Body::Script(script));
        // Only now is the script a root.
        let constants = &code.script().expect("just made").constants;
        for (cell, constant) in constants.iter().zip(&template.constants) {
            cell.set(match constant {
                Constant::Number(number) => Value::number(*number),
                Constant::BigInt(digits) => self.store_bigint(&digits.parse().expect("they are decimal digits")),
                Constant::String(units) => self.intern_chars(units.iter().copied().collect::<Text>().chars()).into(),
                Constant::Strings(parts) => self.tagged_strings(parts, constants),
            });
        }
        code
    }

    /// The frozen array that the tag of a template gets.
    fn tagged_strings(&mut self, parts: &[TemplatePart], constants: &[Cell<Value>]) -> Value {
        let text = |id: Option<ConstantId>| id.map_or(Value::UNDEFINED, |id| constants[id.index()].get());
        let raw = self.frozen_array(parts.iter().map(|part| text(Some(part.raw))).collect(), None);
        self.frozen_array(parts.iter().map(|part| text(part.cooked)).collect(), Some(raw)).into()
    }

    /// `strings` are alive elsewhere.
    fn frozen_array(&mut self, strings: Vec<Value>, raw: Option<Gc<Object>>) -> Gc<Object> {
        let (array, length) = (self.new_array(&strings).object(), Value::from(strings.len()));
        let fix = |vm: &mut Self, key: Key, value: Value, attributes: Attributes| {
            vm.write_own(array, key, Own { value, attributes }).expect("the array has room for its own elements");
        };
        strings
            .into_iter()
            .zip(0..)
            .for_each(|(value, index)| fix(self, Key::from_index(index), value, Attributes::ENUMERABLE));
        fix(self, self.names().length, length, Attributes::NONE);
        if let Some(raw) = raw {
            let key: Key = self.key("raw");
            fix(self, key, raw.into(), Attributes::NONE);
        }
        self.prevent_extensions(array);
        array
    }
}

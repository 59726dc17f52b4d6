//! The runtime's answers to the optimiser. Whatever an answer mentions is kept alive.

use std::sync::Arc;

use shoreline_frontend_js::feedback::{Access, Assumption, Bits, FunctionId, PropertyCase, ShapeId as ShapeNumber};
use shoreline_frontend_js::layout::{Kind, string};
use shoreline_frontend_js::snapshot::{Construction, Heap, History, Known, KnownKind, Profile};

use super::native::value;
use crate::heap::Gc;
use crate::interpreter::{Intent, variable};
use crate::objects::{Body, Key, NO_INHERITED_ELEMENTS, STANDARD_ITERATORS, STANDARD_SPECIES, Scope, ShapeId};
use crate::{Value, Vm};

pub(super) struct LiveHeap<'v>(pub &'v mut Vm);

impl Heap for LiveHeap<'_> {
    fn profile(&mut self, function: FunctionId) -> Option<Arc<Profile>> {
        let code = self.0.code(function);
        let mut history: History = code.script()?.tier.lessons.borrow().history.clone();
        history.many_closures |= code.closures.get() > 1;
        Some(Arc::new(Profile { feedback: self.0.feedback_of(function), history, code: code.address() as u64 }))
    }

    fn size(&mut self, function: FunctionId) -> Option<usize> {
        let code = self.0.code(function);
        self.0.keep(code);
        Some(code.script()?.template.code.len())
    }

    fn code(&mut self, function: FunctionId) -> Option<u64> {
        Some(self.0.code(function).address() as u64)
    }

    fn known(&mut self, cell: Bits) -> Option<Known> {
        let (vm, cell) = (&mut *self.0, value(cell));
        let kind = if let Some((target, this, arguments)) = vm.simple_binding(cell) {
            KnownKind::Bound {
                target: target.bits(),
                this: this.bits(),
                arguments: arguments.map(Value::bits).collect(),
            }
        } else if let Some(function) = cell.as_function() {
            match &function.code().body {
                Body::Script(_) => {
                    KnownKind::Closure { function: function.code().id, scope: function.scope.get().bits() }
                }
                Body::Native(native) => KnownKind::Builtin(native.path.as_str().into()),
            }
        } else if let Some(scope) = cell.downcast::<Scope>() {
            KnownKind::Scope { parent: scope.parent.get().bits() }
        } else if let Some(array) = cell.as_typed_array() {
            KnownKind::TypedArray {
                data: array.bytes().as_ptr() as u64,
                length: array.len() as u32,
                element: array.element(),
            }
        } else {
            match cell.kind()? {
                Kind::BigInt => KnownKind::BigInt,
                Kind::String => KnownKind::String { is_interned: cell.as_cell()?.has_flag(string::ATOM) },
                Kind::Symbol => KnownKind::Symbol,
                _ => KnownKind::Object,
            }
        };
        let shape = cell.shape()?;
        let prototype = vm.shape(shape).prototype.map_or(Value::NULL, Gc::value);
        vm.tiering.pin(cell);
        vm.tiering.pin_shape(shape);
        Some(Known {
            shape: shape.0,
            prototype: prototype.bits(),
            is_dictionary: vm.shape(shape).is_dictionary(),
            kind,
        })
    }

    fn character(&mut self, cell: Bits) -> Option<u16> {
        value(cell).as_string().filter(|string| string.len() == 1)?.as_flat()?.chars().get(0)
    }

    fn variable(&mut self, scope: Bits, index: u32) -> Option<Bits> {
        Some(variable(value(scope), 0, index).get().bits())
    }

    fn lookup(&mut self, shape: ShapeNumber, key: Bits) -> Option<PropertyCase> {
        let shape = Some(ShapeId(shape)).filter(|&shape| !self.0.shape(shape).is_retired())?;
        self.0.property_case(shape, Key::from_constant(value(key)), Intent::Read)
    }

    fn construction(&mut self, new_target: Bits) -> Option<Construction> {
        let (allocation, assumptions) = self.0.initial_allocation(value(new_target).as_function()?)?;
        Some(Construction { allocation, assumptions })
    }

    fn instance_prototype(&mut self, constructor: Bits) -> Option<(Bits, Vec<Assumption>)> {
        let (prototype, assumptions) = self.0.instance_prototype(value(constructor).as_function()?)?;
        Some((prototype.bits(), assumptions))
    }

    fn indexed_iteration(&mut self, shape: ShapeNumber) -> Option<Vec<Assumption>> {
        let case = self.0.property_case(ShapeId(shape), self.0.names().iterator, Intent::Read)?;
        let Access::Constant(method) = case.access else { return None };
        let is_indexed: bool = self.0.iterates_by_index(Some(self.0.shape(ShapeId(shape)).kind), value(method));
        is_indexed.then(|| [case.assumptions, vec![STANDARD_ITERATORS]].concat())
    }

    fn standard_iterators(&mut self) -> Option<Assumption> {
        self.0.holds(STANDARD_ITERATORS).then_some(STANDARD_ITERATORS)
    }

    fn array_loop(&mut self, index: usize) -> Option<(Bits, Assumption)> {
        let closure: Value = self.0.tiering.array_loops?.at(index);
        self.0.holds(STANDARD_SPECIES).then_some((closure.bits(), STANDARD_SPECIES))
    }

    fn no_inherited_elements(&mut self) -> Option<Assumption> {
        self.0.holds(NO_INHERITED_ELEMENTS).then_some(NO_INHERITED_ELEMENTS)
    }
}

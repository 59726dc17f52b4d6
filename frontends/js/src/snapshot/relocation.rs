//! A snapshot with made-up addresses and numbers of shapes in place of those of its process.
//!
//! Both are constants of the IR, and their values show in what is measured. A shape takes the number of one that the collector
//! has freed, and the [shared cache](crate::layout::cache) hashes a key's address; either may fit a short immediate, or equal
//! another constant. Made up in the order in which the translator meets them, they are the same wherever the heap lay and
//! whatever else was in it.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Construction, Entry, Heap, Known, KnownKind, Profile, Request};
use crate::feedback::{
    Access, Assumption, Bits, CallTarget, FunctionFeedback, FunctionId, GlobalFeedback, PropertyCase, ShapeId,
};
use crate::layout::shape;
use crate::optimise::is_cell;

/// Like a real address, it fits no immediate.
const FIRST_ADDRESS: u64 = 0x4000_1234_5670;
/// Wide, so that the shared cache and typed arrays overlap nothing; an odd number of granules, so that keys hash apart.
const STRIDE: u64 = (1 << 24) + 16;
/// Like most of a program's own shapes, which come after the library's, it needs a long immediate.
const FIRST_SHAPE: ShapeId = 1100;

/// Real numbers and their made-up ones, both ways.
#[derive(Default)]
struct Renaming<T> {
    made_up: FxHashMap<T, T>,
    real: FxHashMap<T, T>,
}

impl<T: Copy + Eq + Hash> Renaming<T> {
    /// A new `number` becomes what `nth` makes of the count of earlier ones.
    fn rename(&mut self, number: &mut T, nth: impl FnOnce(u32) -> T) {
        let count: u32 = self.made_up.len() as u32;
        let made_up: T = *self.made_up.entry(*number).or_insert_with(|| nth(count));
        self.real.insert(made_up, *number);
        *number = made_up;
    }

    fn real(&self, number: T) -> T {
        self.real.get(&number).copied().unwrap_or(number)
    }
}

/// Answers as `heap` does, but with made-up numbers.
pub struct Relocation<H> {
    heap: H,
    addresses: Renaming<u64>,
    shapes: Renaming<ShapeId>,
}

impl<H: Heap> Relocation<H> {
    pub fn new(heap: H) -> Self {
        Self { heap, addresses: Renaming::default(), shapes: Renaming::default() }
    }

    pub fn request(&mut self, mut request: Request) -> Request {
        self.value(&mut request.closure);
        self.address(&mut request.cache);
        if let Entry::Loop { registers, .. } = &mut request.entry {
            self.values(registers);
        }
        request
    }

    fn address(&mut self, address: &mut u64) {
        self.addresses.rename(address, |count| FIRST_ADDRESS + STRIDE * u64::from(count));
    }

    fn shape(&mut self, shape: &mut ShapeId) {
        if *shape >= shape::FIXED {
            self.shapes.rename(shape, |count| FIRST_SHAPE + count);
        }
    }

    fn value(&mut self, value: &mut Bits) {
        if is_cell(*value) {
            self.address(value);
        }
    }

    fn values<'v>(&mut self, values: impl IntoIterator<Item = &'v mut Bits>) {
        values.into_iter().for_each(|value| self.value(value));
    }

    fn moved(&mut self, mut value: Bits) -> Bits {
        self.value(&mut value);
        value
    }

    fn case(&mut self, case: &mut PropertyCase) {
        self.shape(&mut case.shape);
        match &mut case.access {
            Access::Constant(value) | Access::Accessor(value) | Access::Inherited { holder: value, .. } => {
                self.value(value);
            }
            Access::Add { shape, .. } => self.shape(shape),
            Access::Field(_) | Access::ArrayLength | Access::TypedArrayLength | Access::StringLength => {}
        }
    }

    fn feedback(&mut self, feedback: &mut FunctionFeedback) {
        self.values(&mut feedback.constants);
        for global in &mut feedback.globals {
            match global {
                GlobalFeedback::Constant { value, .. } => self.value(value),
                GlobalFeedback::Mutable { address, .. } => self.address(address),
                GlobalFeedback::Generic => {}
            }
        }
        feedback.literals.iter_mut().flatten().for_each(|literal| self.shape(&mut literal.shape));
        feedback.elements.iter_mut().flat_map(|element| &mut element.cases).for_each(|(shape, _)| self.shape(shape));
        for property in &mut feedback.properties {
            property.cases.iter_mut().for_each(|case| self.case(case));
            self.values(&mut property.private_key);
        }
        for target in feedback.calls.iter_mut().flat_map(|call| call.targets.iter_mut().chain(&mut call.forwarded)) {
            match target {
                CallTarget::Exact(function) => self.value(function),
                CallTarget::AnyClosure(_) => {}
            }
        }
    }
}

impl<H: Heap> Heap for Relocation<H> {
    fn profile(&mut self, function: FunctionId) -> Option<Arc<Profile>> {
        let mut profile: Profile = Arc::unwrap_or_clone(self.heap.profile(function)?);
        self.address(&mut profile.code);
        self.feedback(&mut profile.feedback);
        Some(Arc::new(profile))
    }

    fn size(&mut self, function: FunctionId) -> Option<usize> {
        self.heap.size(function)
    }

    fn code(&mut self, function: FunctionId) -> Option<u64> {
        let mut code: u64 = self.heap.code(function)?;
        self.address(&mut code);
        Some(code)
    }

    fn known(&mut self, cell: Bits) -> Option<Known> {
        let mut known: Known = self.heap.known(self.addresses.real(cell))?;
        self.shape(&mut known.shape);
        self.value(&mut known.prototype);
        match &mut known.kind {
            KnownKind::Closure { scope, .. } | KnownKind::Scope { parent: scope } => self.value(scope),
            KnownKind::Bound { target, this, arguments } => self.values([target, this].into_iter().chain(arguments)),
            KnownKind::TypedArray { data, .. } => self.address(data),
            KnownKind::Builtin(_)
            | KnownKind::BigInt
            | KnownKind::String { .. }
            | KnownKind::Symbol
            | KnownKind::Object => {}
        }
        Some(known)
    }

    fn character(&mut self, cell: Bits) -> Option<u16> {
        self.heap.character(self.addresses.real(cell))
    }

    fn variable(&mut self, scope: Bits, index: u32) -> Option<Bits> {
        self.heap.variable(self.addresses.real(scope), index).map(|value| self.moved(value))
    }

    fn lookup(&mut self, shape: ShapeId, key: Bits) -> Option<PropertyCase> {
        let mut case: PropertyCase = self.heap.lookup(self.shapes.real(shape), self.addresses.real(key))?;
        self.case(&mut case);
        Some(case)
    }

    fn construction(&mut self, new_target: Bits) -> Option<Construction> {
        let mut construction: Construction = self.heap.construction(self.addresses.real(new_target))?;
        self.shape(&mut construction.allocation.shape);
        Some(construction)
    }

    fn instance_prototype(&mut self, constructor: Bits) -> Option<(Bits, Vec<Assumption>)> {
        let (prototype, assumptions) = self.heap.instance_prototype(self.addresses.real(constructor))?;
        Some((self.moved(prototype), assumptions))
    }

    fn indexed_iteration(&mut self, shape: ShapeId) -> Option<Vec<Assumption>> {
        self.heap.indexed_iteration(self.shapes.real(shape))
    }

    fn no_inherited_elements(&mut self) -> Option<Assumption> {
        self.heap.no_inherited_elements()
    }

    fn standard_iterators(&mut self) -> Option<Assumption> {
        self.heap.standard_iterators()
    }

    fn array_loop(&mut self, index: usize) -> Option<(Bits, Assumption)> {
        self.heap.array_loop(index).map(|(closure, assumption)| (self.moved(closure), assumption))
    }
}

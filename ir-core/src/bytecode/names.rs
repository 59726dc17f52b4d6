//! The alias classes, types and contracts that are numbered for one function, and their numbers in another that it is copied into.

use super::Builder;
use crate::contract::{Contract, Need, Promise};
use crate::references::{DefinedType, HeapType, RefType, TypeHierarchy};
use crate::{AliasClass, Format, Opcode, Operator, Type, Unit};

/// How many classes are numbered for each function. They count down from the last, and leave the first to the frontend.
const OWN_CLASSES: usize = 56;

impl Unit {
    /// Whether [`Builder::adopt`] can tell what each of the function's classes stands for.
    pub fn can_be_adopted(&self) -> bool {
        self.classes.len() < OWN_CLASSES
    }
}

/// Where a function probably has a type or a contract. A guess is checked against the function's own tables, so none
/// is ever cleared.
#[derive(Default)]
pub(super) struct Names {
    /// By the type's number. This one is right whenever the function has the type.
    types: Vec<u32>,
    /// By a hash of the contract.
    contracts: Vec<u16>,
}

impl Names {
    const CONTRACT_BITS: u32 = 9;

    pub(super) fn note_type(&mut self, number: u32, own: u32) {
        if self.types.len() <= number as usize {
            self.types.resize(number as usize + 1, 0);
        }
        self.types[number as usize] = own;
    }

    fn contract(&mut self, contract: Contract) -> &mut u16 {
        let index = |heap: HeapType| if let HeapType::Defined(index) = heap { index + 2 } else { 1 };
        let needs: u32 = if let Need::Object(heap) | Need::Element(heap) = contract.needs { index(heap) } else { 0 };
        let gives: u32 =
            if let Promise::Reference(ty) = contract.gives { 2 * index(ty.heap) + u32::from(ty.nullable) } else { 0 };
        self.contracts.resize(1 << Names::CONTRACT_BITS, 0);
        &mut self.contracts[((needs << 16 ^ gives).wrapping_mul(0x9E37_79B9) >> (32 - Names::CONTRACT_BITS)) as usize]
    }
}

impl Builder {
    /// Sets [`crate::Unit::is_closed`].
    pub fn set_closed(&mut self, is_closed: bool) {
        self.function.unit.is_closed = is_closed;
    }

    /// Sets [`crate::Unit::module_uses_gc`].
    pub fn set_module_uses_gc(&mut self, uses_gc: bool) {
        self.function.unit.module_uses_gc = uses_gc;
    }

    /// The class of the part of memory that the frontend calls `key`. A module has far more such parts than there are
    /// classes, but few functions touch more, and in those the further ones share.
    pub fn alias_class(&mut self, key: u64) -> AliasClass {
        let keys: &mut Vec<u64> = &mut self.function.unit.classes;
        let place: usize = match keys.iter().position(|&known| known == key) {
            Some(place) => place,
            None if keys.len() == OWN_CLASSES => (key % OWN_CLASSES as u64) as usize,
            None => {
                keys.push(key);
                keys.len() - 1
            }
        };
        AliasClass::from_index(AliasClass::COUNT - 1 - place)
    }

    /// The index among the function's own types of one of `source`, which are a module's or another function's.
    #[inline]
    pub fn defined_type(&mut self, source: &TypeHierarchy, index: u32) -> u32 {
        let (number, types): (u32, &[DefinedType]) = (source[index].number, self.function.unit.types.types());
        match self.names.types.get(number as usize) {
            Some(&own) if types.get(own as usize).is_some_and(|ty| ty.number == number) => own,
            _ => self.add_type(source, index),
        }
    }

    fn add_type(&mut self, source: &TypeHierarchy, index: u32) -> u32 {
        let parent: HeapType = self.heap_type(source, source[index].parent);
        let own: u32 = self.function.unit.types.add(source[index].number, parent, source[index].is_final);
        self.names.note_type(source[index].number, own);
        own
    }

    /// As [`Builder::defined_type`], for any heap type.
    #[inline]
    pub fn heap_type(&mut self, source: &TypeHierarchy, heap: HeapType) -> HeapType {
        self.function.unit.types.descriptors = source.descriptors;
        heap.renumber(|index| self.defined_type(source, index))
    }

    /// See [`Unit::name_shape`].
    pub fn name_shape(&mut self, shape: u32) -> Option<u64> {
        self.function.unit.name_shape(shape)
    }

    /// `op` under `contract`, if there is room for that. The defined types that it names are those of `source`.
    pub fn under_contract(&mut self, op: Operator, source: &TypeHierarchy, contract: Contract) -> Operator {
        let needs: Need = match contract.needs {
            Need::Object(heap) => Need::Object(self.heap_type(source, heap)),
            Need::Element(heap) => Need::Element(self.heap_type(source, heap)),
            Need::Guards | Need::Cell | Need::Shape(_) => contract.needs,
        };
        let gives: Promise = match contract.gives {
            Promise::Reference(ty) => Promise::Reference(RefType { heap: self.heap_type(source, ty.heap), ..ty }),
            Promise::Nothing | Promise::Shape => contract.gives,
        };
        let own: Contract = Contract { needs, gives };
        let contracts: &mut Vec<Contract> = &mut self.function.unit.contracts;
        let guess: &mut u16 = self.names.contract(own);
        if contracts.get(usize::from(*guess)) != Some(&own) {
            *guess = contracts.iter().position(|&known| known == own).unwrap_or(contracts.len()) as u16;
        }
        let Some(bound) = op.with_contract(usize::from(*guess)) else { return op };
        if usize::from(*guess) == contracts.len() {
            contracts.push(own);
        }
        bound
    }

    /// An operator of the function `source`, as it is written in this one.
    #[inline]
    pub fn adopt(&mut self, source: &Unit, op: Operator) -> Operator {
        debug_assert!(source.can_be_adopted(), "a shared class has no one key");
        debug_assert!(source.shapes.is_empty(), "only WebAssembly is copied");
        let own: Operator = self.renumber(source, op.without_contract());
        op.contract().map_or(own, |number| self.under_contract(own, &source.types, source.contract(number)))
    }

    #[inline]
    fn renumber(&mut self, source: &Unit, op: Operator) -> Operator {
        match op.opcode {
            Opcode::IsType => {
                let heap: HeapType = self.heap_type(&source.types, op.tested_type().heap);
                Operator::type_test(RefType { heap, ..op.tested_type() }, op.tests_address())
            }
            Opcode::Allocate if op.ty == Type::Ref => {
                Operator::allocate_object(self.defined_type(&source.types, op.allocated_type()), op.allocated_bytes())
            }
            Opcode::AllocateSized => Operator::allocate_sized(self.defined_type(&source.types, op.allocated_type())),
            _ if !source.classes.is_empty() && op.opcode.format() == Format::Field => {
                let key: Option<&u64> = source.classes.get(AliasClass::COUNT - 1 - op.alias_class().index());
                key.map_or(op, |&key| op.with_alias_class(self.alias_class(key)))
            }
            _ => op,
        }
    }
}

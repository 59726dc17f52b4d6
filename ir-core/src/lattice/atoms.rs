//! Which atom stands for what in one function.
//!
//! The heap types form trees, so each object has one nearest named type, and that is its atom. A function that names
//! more types than there are atoms gives them first to those that it tests. The objects of a type without one count
//! among those of its parent, which loses facts and invents none.

use super::ValueSet;
use crate::contract::{Contract, Need, Promise};
use crate::layout::{reference, value};
use crate::range::Range;
use crate::references::{HeapType, RefType};
use crate::{Opcode, Operator, Type, Unit};

const NULL: u64 = 1;
pub(super) const I31: u64 = 1 << 1;
const OTHER_STRUCTS: u64 = 1 << 2;
const OTHER_ARRAYS: u64 = 1 << 3;
/// The host's values, and the functions and exceptions of no named type.
const OTHER_REFERENCES: u64 = 1 << 4;
const FIRST_DEFINED: u64 = 1 << 5;

/// The tagged values that are an atom each, from the lowest bit up.
const ODDBALLS: [u64; 5] = [value::HOLE, value::NULL, value::FALSE, value::TRUE, value::UNDEFINED];
pub(super) const HOLE: u64 = 1;
pub(super) const NUMBER: u64 = 1 << ODDBALLS.len();
pub(super) const CELL: u64 = NUMBER << 1;

/// The atoms of a heap type.
#[derive(Clone, Copy, Default)]
struct Heap {
    /// That of an object of exactly this type.
    own: u64,
    /// Those that lie wholly within it.
    inside: u64,
}

/// The meaning of the atoms in one function, and so all of the lattice that is not plain arithmetic on [`ValueSet`]s.
#[derive(Default)]
pub struct Lattice {
    has_objects: bool,
    defined: Vec<Heap>,
    /// The atoms of the named struct types, and of the named array types.
    structs: u64,
    arrays: u64,
    shapes: Vec<u32>,
    contracts: Vec<Contract>,
}

impl Lattice {
    /// Takes up a function, which `tests_references` if it has an `IsNull` or `IsType`. Its `operators` are read only
    /// if there are too few atoms for its types.
    #[inline]
    pub fn reset(&mut self, unit: &Unit, tests_references: bool, mut operators: impl Iterator<Item = Operator>) {
        self.has_objects = tests_references || unit.has_tagged_values() || unit.has_contracts();
        if self.has_objects {
            self.shapes.clone_from(&unit.shapes);
            self.contracts.clear();
            self.contracts.extend(unit.all_contracts());
            self.number_types(unit, &mut operators);
        }
    }

    fn number_types(&mut self, unit: &Unit, operators: &mut dyn Iterator<Item = Operator>) {
        let count: u32 = unit.types.len() as u32;
        let mut tested: Vec<u32> = Vec::new();
        if count > FIRST_DEFINED.leading_zeros() + 1 {
            for op in operators.filter(|op| op.opcode == Opcode::IsType) {
                if let HeapType::Defined(index) = op.tested_type().heap {
                    tested.push(index);
                }
            }
        }
        self.defined.clear();
        self.defined.resize(count as usize, Heap::default());
        let mut next: u64 = FIRST_DEFINED;
        for index in tested.into_iter().chain(0..count) {
            if self.defined[index as usize].own == 0 {
                self.defined[index as usize] = Heap { own: next, inside: next };
                next <<= 1;
            }
        }
        // A type comes after its parent.
        for index in 0..count {
            if self.defined[index as usize].own == 0 {
                self.defined[index as usize].own = self.heap(unit.types[index].parent).own;
            }
        }
        (self.structs, self.arrays) = (0, 0);
        for index in (0..count).rev() {
            let inside: u64 = self.defined[index as usize].inside;
            match unit.types[index].parent {
                HeapType::Defined(parent) => self.defined[parent as usize].inside |= inside,
                HeapType::Struct => self.structs |= inside,
                HeapType::Array => self.arrays |= inside,
                _ => {}
            }
        }
    }

    /// Whether the function has references to test or tagged values. If not, every type is just a range.
    #[inline]
    pub fn has_objects(&self) -> bool {
        self.has_objects
    }

    fn heap(&self, heap: HeapType) -> Heap {
        use HeapType::*;
        match heap {
            Defined(index) => self.defined[index as usize],
            Any | Func | Extern | Exn => Heap { own: OTHER_REFERENCES, inside: !NULL },
            Eq => Heap { own: 0, inside: self::I31 | OTHER_STRUCTS | self.structs | OTHER_ARRAYS | self.arrays },
            I31 => Heap { own: self::I31, inside: self::I31 },
            Struct => Heap { own: OTHER_STRUCTS, inside: OTHER_STRUCTS | self.structs },
            Array => Heap { own: OTHER_ARRAYS, inside: OTHER_ARRAYS | self.arrays },
            None | NoFunc | NoExtern | NoExn => Heap::default(),
        }
    }

    /// The least type that holds all the references of `ty`.
    pub fn around(&self, ty: RefType) -> ValueSet {
        ValueSet::of_atoms(self.heap(ty.heap).own | self.inside(ty))
    }

    /// The atoms that hold only references of `ty`.
    pub(super) fn inside(&self, ty: RefType) -> u64 {
        self.heap(ty.heap).inside | if ty.nullable { NULL } else { 0 }
    }

    /// The objects of exactly the defined type `index`.
    pub(super) fn exactly(&self, index: u32) -> ValueSet {
        ValueSet::of_atoms(self.defined[index as usize].own)
    }

    /// The atom that holds `bits` and nothing else, or zero.
    pub(super) fn sole_atom(&self, ty: Type, bits: u64) -> u64 {
        let position: Option<usize> = match ty {
            Type::Ref => (bits == 0).then_some(0),
            Type::Tagged => ODDBALLS.iter().position(|&oddball| oddball == bits),
            Type::I32 => self.shapes.iter().position(|&shape| u64::from(shape) == bits),
            _ => None,
        };
        position.map_or(0, |position| 1 << position)
    }

    /// The type of a constant with these zero-extended bits.
    #[inline]
    pub fn constant(&self, ty: Type, bits: u64) -> ValueSet {
        let atoms: u64 = if self.has_objects { self.atoms_of(ty, bits) } else { u64::MAX };
        ValueSet { range: Range::constant(ty, bits), atoms }
    }

    fn atoms_of(&self, ty: Type, bits: u64) -> u64 {
        match (self.sole_atom(ty, bits), ty) {
            (atom @ 1.., _) => atom,
            (_, Type::Ref) if reference::is_i31(bits) => I31,
            (_, Type::Ref) => !(NULL | I31),
            (_, Type::Tagged) if value::as_number(bits).is_some() => NUMBER,
            (_, Type::Tagged) if bits & value::NOT_CELL_MASK == 0 => CELL,
            (_, Type::Tagged) => CELL << 1,
            (_, Type::I32) => u64::MAX << self.shapes.len(),
            _ => u64::MAX,
        }
    }

    /// The contract of `op`, or that which needs everything and promises nothing.
    #[inline]
    pub fn contract(&self, op: Operator) -> Contract {
        op.contract().and_then(|number| self.contracts.get(number)).copied().unwrap_or_default()
    }

    /// Whether `op` loads the shape of its base.
    #[inline]
    pub fn is_shape(&self, op: Operator) -> bool {
        self.contract(op).gives == Promise::Shape
    }

    /// Whether the atoms of the value that `op` gives are worth narrowing.
    #[inline]
    pub fn is_narrowed(&self, op: Operator) -> bool {
        (matches!(op.ty, Type::Ref | Type::Tagged) && op.opcode != Opcode::Const) || self.is_shape(op)
    }

    /// Whether a base of this type meets `need`. For [`Need::Shape`] it is the type of the base's shape.
    pub fn meets(&self, need: Need, known: ValueSet) -> bool {
        let allowed: u64 = match need {
            Need::Guards => 0,
            Need::Object(heap) | Need::Element(heap) => self.inside(RefType::non_null(heap)),
            Need::Cell => CELL,
            Need::Shape(shapes) => shapes,
        };
        !known.is_empty() && known.atoms & !allowed == 0
    }
}

//! The types that a module defines, in their recursive groups, and the layout of its structs and arrays.

use std::collections::HashMap;
use std::ops::Range;

use shoreline_ir_core::layout::allocation;
use shoreline_ir_core::references::HeapType;
use shoreline_ir_core::{Type, Width};
use wasmparser::types::{CoreTypeId, TypesRef};
use wasmparser::{CompositeInnerType, StorageType, TypeSectionReader};

use crate::ModuleInfo;
use crate::layout::{ARRAY_LENGTH, OBJECT_FIELDS};
use crate::types::{self, FuncType, ValueType, machine_type};

/// A field of a struct, or the elements of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldType {
    /// `I32` if it is packed.
    pub content: ValueType,
    /// Unsigned.
    pub width: Width,
    pub mutable: bool,
    /// From the start of the object. For an array, that of its first element.
    pub offset: u32,
}

impl FieldType {
    /// A field at the first aligned offset from `free` on. So a subtype's fields start where its supertype's do.
    fn new(field: wasmparser::FieldType, free: u32) -> FieldType {
        let content: ValueType = types::value_type(field.element_type.unpack());
        let width: Width = match field.element_type {
            StorageType::I8 => Width::U8,
            StorageType::I16 => Width::U16,
            StorageType::Val(_) => Width::of(machine_type(content)),
        };
        FieldType { content, width, mutable: field.mutable, offset: aligned(free, width) }
    }

    /// An immutable field, placed in the same way.
    pub(crate) fn unpacked(content: ValueType, free: u32) -> FieldType {
        let width: Width = Width::of(machine_type(content));
        FieldType { content, width, mutable: false, offset: aligned(free, width) }
    }

    pub fn machine_type(&self) -> Type {
        machine_type(self.content)
    }

    pub(crate) fn end(&self) -> u32 {
        self.offset + self.width.bytes()
    }

    /// The size of the cell of an array with these elements.
    pub fn array_bytes(&self, length: u32) -> u64 {
        let end: u64 = u64::from(self.offset) + u64::from(length) * u64::from(self.width.bytes());
        end.next_multiple_of(allocation::GRANULE.into())
    }
}

fn aligned(free: u32, width: Width) -> u32 {
    free.next_multiple_of(width.bytes().min(8))
}

/// The size of the cell of a struct with these fields.
pub fn struct_bytes(fields: &[FieldType]) -> u32 {
    allocation::round_up(fields.last().map_or(OBJECT_FIELDS, FieldType::end))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Composite {
    Function(FuncType),
    Struct(Box<[FieldType]>),
    Array(FieldType),
}

/// A defined type, as it is declared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SubType {
    /// Its declared supertype, or else its kind.
    pub parent: HeapType,
    pub is_final: bool,
    pub composite: Composite,
}

impl SubType {
    fn new(ty: &wasmparser::SubType) -> SubType {
        let (kind, composite): (HeapType, Composite) = match &ty.composite_type.inner {
            CompositeInnerType::Func(function) => (HeapType::Func, Composite::Function(types::function_type(function))),
            CompositeInnerType::Array(array) => {
                (HeapType::Array, Composite::Array(FieldType::new(array.0, ARRAY_LENGTH + 4)))
            }
            CompositeInnerType::Struct(record) => {
                let place = |free: &mut u32, &field: &wasmparser::FieldType| {
                    let placed: FieldType = FieldType::new(field, *free);
                    *free = placed.end();
                    Some(placed)
                };
                (HeapType::Struct, Composite::Struct(record.fields.iter().scan(OBJECT_FIELDS, place).collect()))
            }
            CompositeInnerType::Cont(_) => unreachable!("validation refuses continuations"),
        };
        let declared: Option<u32> = ty.supertype_idxs.first().and_then(|index| index.as_module_index());
        SubType { parent: declared.map_or(kind, HeapType::Defined), is_final: ty.is_final, composite }
    }

    /// The same type, where defined types are numbered in another way.
    pub fn renumber(&self, new_index: impl Fn(u32) -> u32 + Copy) -> SubType {
        let field = |field: &FieldType| FieldType { content: field.content.renumber(new_index), ..*field };
        let list = |types: &[ValueType]| -> Vec<ValueType> { types.iter().map(|ty| ty.renumber(new_index)).collect() };
        let composite: Composite = match &self.composite {
            Composite::Function(ty) => Composite::Function(FuncType::new(&list(ty.params()), &list(ty.results()))),
            Composite::Struct(fields) => Composite::Struct(fields.iter().map(field).collect()),
            Composite::Array(element) => Composite::Array(field(element)),
        };
        SubType { parent: self.parent.renumber(new_index), is_final: self.is_final, composite }
    }
}

/// The lowest index of each type that the validator tells apart.
pub(crate) type TypeNumbers = HashMap<CoreTypeId, u32>;

impl ModuleInfo {
    /// Reads a type section that `validated` has been through.
    pub(crate) fn read_types(
        &mut self,
        section: TypeSectionReader,
        validated: TypesRef,
    ) -> wasmparser::Result<TypeNumbers> {
        let mut numbers: TypeNumbers = HashMap::with_capacity(section.count() as usize);
        for group in section {
            let first: u32 = self.types.len() as u32;
            for (ty, index) in group?.types().zip(first..) {
                let ty: SubType = SubType::new(ty);
                let number: u32 = *numbers.entry(validated.core_type_at_in_module(index)).or_insert(index);
                self.hierarchy.add(number, ty.parent, ty.is_final);
                self.uses_gc |= !matches!(ty.composite, Composite::Function(_));
                self.types.push(ty);
            }
            self.groups.push(Range { start: first, end: self.types.len() as u32 });
        }
        Ok(numbers)
    }

    // Validation has seen to it that a type is of the kind that its use calls for.

    #[inline]
    pub fn signature(&self, index: u32) -> &FuncType {
        let Composite::Function(ty) = &self.types[index as usize].composite else { unreachable!("validated") };
        ty
    }

    pub fn fields(&self, index: u32) -> &[FieldType] {
        let Composite::Struct(fields) = &self.types[index as usize].composite else { unreachable!("validated") };
        fields
    }

    pub fn array_element(&self, index: u32) -> FieldType {
        let Composite::Array(element) = self.types[index as usize].composite else { unreachable!("validated") };
        element
    }
}

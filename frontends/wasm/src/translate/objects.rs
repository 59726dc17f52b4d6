//! Allocation, the alias classes of the heap, and structs.

use shoreline_ir_core::Type::{I64, Void};
use shoreline_ir_core::contract::Need;
use shoreline_ir_core::layout::MAX_INLINE_ALLOCATION;
use shoreline_ir_core::references::HeapType;
use shoreline_ir_core::{AliasClass, Field, Opcode, Operator, TrapCode, Value, Width};

use super::Function;
use crate::{FieldType, struct_bytes};

/// A part of memory that overlaps no other. Types are given by their numbers, which equal types share.
#[derive(Clone, Copy)]
pub(super) enum Region {
    Global(u32),
    /// A field, under the topmost type that has it. Subtypes see the same field there.
    Field {
        owner: u32,
        index: u32,
    },
    /// The elements of the arrays under this topmost type.
    Elements(u32),
}

/// The width at which a packed field is read with its sign.
pub(super) fn signed(width: Width) -> Width {
    if width == Width::U8 { Width::S8 } else { Width::S16 }
}

impl Function<'_> {
    pub(super) fn class_of(&mut self, region: Region) -> AliasClass {
        let (kind, first, second): (u64, u32, u32) = match region {
            Region::Global(index) => (0, 0, index),
            Region::Field { owner, index } => (1, owner, index),
            Region::Elements(owner) => (2, 0, owner),
        };
        self.b.builder.alias_class(kind << 60 | u64::from(first) << 32 | u64::from(second))
    }

    /// The number of the topmost of `ty` and its supertypes that `has` accepts.
    pub(super) fn topmost(&self, ty: u32, has: impl Fn(&u32) -> bool) -> u32 {
        self.info.hierarchy[self.info.hierarchy.ancestry(ty).take_while(has).last().unwrap_or(ty)].number
    }

    /// Where a field or the elements lie. Only what is mutable needs a class of its own.
    pub(super) fn place_of(&mut self, field: FieldType, region: impl FnOnce(&Self) -> Region) -> Field {
        let class: AliasClass = if field.mutable { self.class_of(region(self)) } else { AliasClass::WRITE_ONCE };
        Field { class, offset: field.offset, width: field.width }
    }

    fn field_place(&mut self, ty: u32, index: u32) -> Field {
        self.place_of(self.info.fields(ty)[index as usize], |this| {
            let owner: u32 = this.topmost(ty, |&above| this.info.fields(above).len() > index as usize);
            Region::Field { owner, index }
        })
    }

    pub(super) fn allocate(&mut self, ty: u32, bytes: u64) -> Value {
        if bytes > MAX_INLINE_ALLOCATION.into() {
            let size: Value = self.b.builder.constant(I64, bytes);
            return self.allocate_sized(ty, size);
        }
        let own: u32 = self.b.builder.defined_type(&self.info.hierarchy, ty);
        self.emit(Operator::allocate_object(own, bytes as u32), &[])
    }

    pub(super) fn allocate_sized(&mut self, ty: u32, size: Value) -> Value {
        let own: u32 = self.b.builder.defined_type(&self.info.hierarchy, ty);
        self.emit(Operator::allocate_sized(own), &[size])
    }

    pub(super) fn initialise(&mut self, object: Value, place: Field, value: Value) {
        self.emit(Operator::access(Opcode::StoreField, Void, place).initialising_if(true), &[object, value]);
    }

    pub(super) fn visit_struct_new(&mut self, ty: u32) {
        let fields: &[FieldType] = self.info.fields(ty);
        let object: Value = self.allocate(ty, struct_bytes(fields).into());
        let first: usize = self.b.stack.len() - fields.len();
        for index in 0..fields.len() {
            let place: Field = self.field_place(ty, index as u32);
            self.initialise(object, place, self.b.stack[first + index]);
        }
        self.b.stack.truncate(first);
        self.push(object);
    }

    /// The cell is zeroed, and the stores only tell later loads so. A large struct goes without them, or two bytes of a
    /// module could stand for thousands of operations.
    pub(super) fn visit_struct_new_default(&mut self, ty: u32) {
        const MOST_STORES: usize = 32;
        let fields: &[FieldType] = self.info.fields(ty);
        if fields.len() > MOST_STORES {
            let object: Value = self.allocate(ty, struct_bytes(fields).into());
            return self.push(object);
        }
        fields.iter().for_each(|field| self.push_constant(field.machine_type(), 0));
        self.visit_struct_new(ty);
    }

    fn get_field(&mut self, ty: u32, index: u32, extend: fn(Width) -> Width) {
        let (object, place): (Value, Field) = (self.pop_non_null(TrapCode::NullStruct), self.field_place(ty, index));
        let field: FieldType = self.info.fields(ty)[index as usize];
        let load: Operator =
            Operator::access(Opcode::LoadField, field.machine_type(), Field { width: extend(place.width), ..place });
        // A subtype may narrow the type of a field, and the load then promises more than its supertypes do.
        let alike: u32 = self.topmost(ty, |&above| self.info.fields(above).get(index as usize) == Some(&field));
        let needs: Need = Need::Object(HeapType::Defined(alike));
        let load: Operator = self.declare(load, needs, Some(field.content));
        let value: Value = self.emit(load, &[object]);
        self.push(value);
    }

    pub(super) fn visit_struct_get(&mut self, ty: u32, index: u32) {
        self.get_field(ty, index, Width::unsigned);
    }

    pub(super) fn visit_struct_get_u(&mut self, ty: u32, index: u32) {
        self.get_field(ty, index, Width::unsigned);
    }

    pub(super) fn visit_struct_get_s(&mut self, ty: u32, index: u32) {
        self.get_field(ty, index, signed);
    }

    pub(super) fn visit_struct_set(&mut self, ty: u32, index: u32) {
        let (value, object): (Value, Value) = (self.pop(), self.pop_non_null(TrapCode::NullStruct));
        let place: Field = self.field_place(ty, index);
        self.emit(Operator::access(Opcode::StoreField, Void, place), &[object, value]);
    }
}

//! References, between the embedder's values and the words of generated code.

use std::num::NonZeroU64;

use shoreline_ir_core::layout::reference::{HOST_TAG, from_i31, is_address, is_i31};
use shoreline_ir_core::references::{HeapType, RefType};

use crate::instance::InstanceState;
use crate::object::Cell;
use crate::types::Types;
use crate::{Func, Object, Value};

/// A reference of type `any` that is not null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnyRef {
    /// Only its low 31 bits count. It is given out sign-extended.
    I31(i32),
    Struct(Object),
    Array(Object),
    /// The number of a [`Value::ExternRef`], after `any.convert_extern`.
    Host(u32),
}

impl Value {
    /// The handle in it, if there is one.
    pub(crate) fn object(self) -> Option<Object> {
        match self {
            Value::AnyRef(Some(AnyRef::Struct(object) | AnyRef::Array(object)))
            | Value::Externalised(AnyRef::Struct(object) | AnyRef::Array(object))
            | Value::ExnRef(Some(object)) => Some(object),
            _ => None,
        }
    }
}

impl InstanceState {
    /// The value of a `word` of the module's type `ty`. A handle in it `keeps` its object alive, or does not.
    pub fn read_reference(&self, ty: RefType, word: u64, keeps: bool) -> Value {
        let object = || self.heap.handles.borrow_mut().open(self.store, word as usize, keeps);
        let any = || match self.exact_type(word) {
            HeapType::I31 => AnyRef::I31((word as i32) << 1 >> 1),
            HeapType::Any => AnyRef::Host(word as u32),
            exact if self.heap.types.borrow().hierarchy.is_subtype(exact, HeapType::Array) => AnyRef::Array(object()),
            _ => AnyRef::Struct(object()),
        };
        match self.info().hierarchy.top(ty.heap) {
            HeapType::Func => Value::FuncRef(NonZeroU64::new(word).map(|record| Func { store: self.store, record })),
            HeapType::Exn => Value::ExnRef((word != 0).then(object)),
            HeapType::Any => Value::AnyRef((word != 0).then(any)),
            _ if word == 0 => Value::ExternRef(None),
            _ => match any() {
                AnyRef::Host(number) => Value::ExternRef(Some(number)),
                inner => Value::Externalised(inner),
            },
        }
    }

    /// The store's type of a reference that is not null, taking an `externref` for what it wraps.
    fn exact_type(&self, word: u64) -> HeapType {
        match word {
            _ if is_address(word) => Types::heap_type(Cell(word as usize).descriptor()),
            _ if is_i31(word) => HeapType::I31,
            _ => HeapType::Any,
        }
    }

    /// The word of a reference that is in the same tree of types as the module's type `ty`, or what is wrong with it.
    pub fn write_reference(&self, ty: RefType, value: Value) -> Result<u64, String> {
        let word: u64 = match (value, value.object()) {
            (_, Some(object)) if object.store != self.store => return Err("the object belongs to another store".into()),
            (_, Some(object)) => {
                self.heap.handles.borrow().address(object).ok_or("the object has been collected")? as u64
            }
            (Value::FuncRef(Some(function)), _) if function.store != self.store => {
                return Err("the function reference belongs to another store".into());
            }
            (Value::FuncRef(Some(function)), _) => function.record.get(),
            (Value::ExternRef(Some(number)), _) => HOST_TAG | u64::from(number),
            (Value::AnyRef(Some(inner)) | Value::Externalised(inner), _) => match inner {
                AnyRef::I31(number) => from_i31(number as u32),
                AnyRef::Host(number) => HOST_TAG | u64::from(number),
                AnyRef::Struct(_) | AnyRef::Array(_) => unreachable!("it has a handle"),
            },
            _ => 0,
        };
        let fits: bool = match ty.heap.renumber(|index| self.types[index as usize]) {
            _ if word == 0 => ty.nullable,
            HeapType::Extern => true,
            heap => self.heap.types.borrow().hierarchy.is_subtype(self.exact_type(word), heap),
        };
        if fits { Ok(word) } else { Err(format!("expected (ref {ty}), got {value}")) }
    }
}

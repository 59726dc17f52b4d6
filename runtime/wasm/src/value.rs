//! Values, as the embedder sees them and as generated code does.

use std::fmt;
use std::num::NonZeroU64;

use shoreline_frontend_wasm::ValueType;

use crate::store::StoreId;

/// A WebAssembly value. Floats keep their exact bits, NaNs included.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    I32(i32),
    I64(i64),
    F32(f32),
    F64(f64),
    FuncRef(Option<Func>),
    /// A number that means something to the embedder alone.
    ExternRef(Option<u32>),
}

/// A reference to a function. It can be passed back into the store that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Func {
    store: StoreId,
    record: NonZeroU64,
}

impl Value {
    pub fn ty(&self) -> ValueType {
        match self {
            Value::I32(_) => ValueType::I32,
            Value::I64(_) => ValueType::I64,
            Value::F32(_) => ValueType::F32,
            Value::F64(_) => ValueType::F64,
            Value::FuncRef(_) => ValueType::FuncRef,
            Value::ExternRef(_) => ValueType::ExternRef,
        }
    }

    /// The upper half of the slot of a 32-bit value is ignored. A null reference is zero.
    pub(crate) fn from_slot(ty: ValueType, slot: u64, store: StoreId) -> Value {
        match ty {
            ValueType::I32 => Value::I32(slot as i32),
            ValueType::I64 => Value::I64(slot as i64),
            ValueType::F32 => Value::F32(f32::from_bits(slot as u32)),
            ValueType::F64 => Value::F64(f64::from_bits(slot)),
            ValueType::FuncRef => Value::FuncRef(NonZeroU64::new(slot).map(|record| Func { store, record })),
            _ => Value::ExternRef(slot.checked_sub(1).map(|number| number as u32)),
        }
    }

    /// `None` for a function of another store, which may be gone.
    fn to_slot(self, store: StoreId) -> Option<u64> {
        Some(match self {
            Value::I32(value) => (value as u32).into(),
            Value::I64(value) => value as u64,
            Value::F32(value) => value.to_bits().into(),
            Value::F64(value) => value.to_bits(),
            Value::FuncRef(None) | Value::ExternRef(None) => 0,
            Value::FuncRef(Some(function)) => (function.store == store).then_some(function.record.get())?,
            Value::ExternRef(Some(number)) => u64::from(number) + 1,
        })
    }
}

pub(crate) fn read_slots(types: &[ValueType], slots: &[u64], store: StoreId) -> Vec<Value> {
    types.iter().zip(slots).map(|(&ty, &slot)| Value::from_slot(ty, slot, store)).collect()
}

/// Puts the embedder's values where generated code expects them, or says what is wrong with them.
pub(crate) fn write_slots(
    values: &[Value],
    types: &[ValueType],
    slots: &mut [u64],
    store: StoreId,
) -> Result<(), String> {
    if !values.iter().map(Value::ty).eq(types.iter().copied()) {
        return Err(format!("expected {types:?}, got {values:?}"));
    }
    for (slot, value) in slots.iter_mut().zip(values) {
        *slot = value.to_slot(store).ok_or("the function reference belongs to another store")?;
    }
    Ok(())
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::I32(value) => value.fmt(f),
            Value::I64(value) => value.fmt(f),
            Value::F32(value) => value.fmt(f),
            Value::F64(value) => value.fmt(f),
            Value::FuncRef(None) | Value::ExternRef(None) => f.write_str("null"),
            Value::FuncRef(Some(_)) => f.write_str("funcref"),
            Value::ExternRef(Some(number)) => number.fmt(f),
        }
    }
}

//! Values, as the embedder sees them and as generated code does.

use std::fmt;
use std::num::NonZeroU64;

use shoreline_frontend_wasm::{ValueType, layout};

use crate::store::StoreId;

/// A WebAssembly value. Floats keep their exact bits, NaNs included.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    I32(i32),
    I64(i64),
    F32(f32),
    F64(f64),
    /// Lane 0 is in the lowest bits.
    V128(u128),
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
            Value::V128(_) => ValueType::V128,
            Value::FuncRef(_) => ValueType::FuncRef,
            Value::ExternRef(_) => ValueType::ExternRef,
        }
    }

    /// The upper half of the slot of a 32-bit value is ignored. A null reference is zero.
    pub(crate) fn from_bits(ty: ValueType, bits: u128, store: StoreId) -> Value {
        let slot: u64 = bits as u64;
        match ty {
            ValueType::I32 => Value::I32(slot as i32),
            ValueType::I64 => Value::I64(slot as i64),
            ValueType::F32 => Value::F32(f32::from_bits(slot as u32)),
            ValueType::F64 => Value::F64(f64::from_bits(slot)),
            ValueType::V128 => Value::V128(bits),
            ValueType::FuncRef => Value::FuncRef(NonZeroU64::new(slot).map(|record| Func { store, record })),
            _ => Value::ExternRef(slot.checked_sub(1).map(|number| number as u32)),
        }
    }

    /// The first slot of a value. `None` for a function of another store, which may be gone.
    fn to_slot(self, store: StoreId) -> Option<u64> {
        Some(match self {
            Value::I32(value) => (value as u32).into(),
            Value::I64(value) => value as u64,
            Value::F32(value) => value.to_bits().into(),
            Value::F64(value) => value.to_bits(),
            Value::V128(bits) => bits as u64,
            Value::FuncRef(None) | Value::ExternRef(None) => 0,
            Value::FuncRef(Some(function)) => (function.store == store).then_some(function.record.get())?,
            Value::ExternRef(Some(number)) => u64::from(number) + 1,
        })
    }
}

pub(crate) fn read_slots(types: &[ValueType], slots: &[u64], store: StoreId) -> Vec<Value> {
    let high = |word: usize, ty: ValueType| if ty == ValueType::V128 { u128::from(slots[word + 1]) << 64 } else { 0 };
    layout::slots(types)
        .map(|(word, ty)| Value::from_bits(ty, high(word, ty) | u128::from(slots[word]), store))
        .collect()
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
    for ((word, _), value) in layout::slots(types).zip(values) {
        slots[word] = value.to_slot(store).ok_or("the function reference belongs to another store")?;
        if let Value::V128(bits) = value {
            slots[word + 1] = (bits >> 64) as u64;
        }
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
            Value::V128(bits) => write!(f, "{bits:#034x}"),
            Value::FuncRef(None) | Value::ExternRef(None) => f.write_str("null"),
            Value::FuncRef(Some(_)) => f.write_str("funcref"),
            Value::ExternRef(Some(number)) => number.fmt(f),
        }
    }
}

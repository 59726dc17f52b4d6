//! Values, as the embedder sees them and as generated code does.

use std::fmt;
use std::num::NonZeroU64;

use shoreline_frontend_wasm::{ValueType, layout};
use shoreline_ir_core::references::{HeapType, RefType};

use crate::instance::InstanceState;
use crate::store::StoreId;
use crate::{AnyRef, Object};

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
    /// An `externref` that `extern.convert_any` made.
    Externalised(AnyRef),
    AnyRef(Option<AnyRef>),
    ExnRef(Option<Object>),
}

/// A reference to a function. It can be passed back into the store that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Func {
    pub(crate) store: StoreId,
    pub(crate) record: NonZeroU64,
}

impl Value {
    /// For a reference, this is the most general type that it has.
    pub fn ty(&self) -> ValueType {
        match self {
            Value::I32(_) => ValueType::I32,
            Value::I64(_) => ValueType::I64,
            Value::F32(_) => ValueType::F32,
            Value::F64(_) => ValueType::F64,
            Value::V128(_) => ValueType::V128,
            Value::FuncRef(_) => ValueType::FuncRef,
            Value::ExternRef(_) | Value::Externalised(_) => ValueType::ExternRef,
            Value::AnyRef(_) => ValueType::Ref(RefType::nullable(HeapType::Any)),
            Value::ExnRef(_) => ValueType::Ref(RefType::nullable(HeapType::Exn)),
        }
    }

    /// The upper half of the slot of a 32-bit value is ignored. A handle `keeps` its object alive, or does not.
    pub(crate) fn from_bits(ty: ValueType, bits: u128, instance: &InstanceState, keeps: bool) -> Value {
        let slot: u64 = bits as u64;
        match ty {
            ValueType::I32 => Value::I32(slot as i32),
            ValueType::I64 => Value::I64(slot as i64),
            ValueType::F32 => Value::F32(f32::from_bits(slot as u32)),
            ValueType::F64 => Value::F64(f64::from_bits(slot)),
            ValueType::V128 => Value::V128(bits),
            _ => instance.read_reference(ty.as_reference().expect("it is no number"), slot, keeps),
        }
    }

    /// The first slot of a value. It fails for a reference that is not of type `ty`, or not alive in the instance's store.
    fn to_slot(self, ty: ValueType, instance: &InstanceState) -> Result<u64, String> {
        Ok(match self {
            Value::I32(value) => (value as u32).into(),
            Value::I64(value) => value as u64,
            Value::F32(value) => value.to_bits().into(),
            Value::F64(value) => value.to_bits(),
            Value::V128(bits) => bits as u64,
            _ => instance.write_reference(ty.as_reference().expect("it is no number"), self)?,
        })
    }
}

pub(crate) fn read_slots(types: &[ValueType], slots: &[u64], instance: &InstanceState, keeps: bool) -> Vec<Value> {
    let high = |word: usize, ty: ValueType| if ty == ValueType::V128 { u128::from(slots[word + 1]) << 64 } else { 0 };
    layout::slots(types)
        .map(|(word, ty)| Value::from_bits(ty, high(word, ty) | u128::from(slots[word]), instance, keeps))
        .collect()
}

/// Puts the embedder's values where generated code expects them, or says what is wrong with them.
pub(crate) fn write_slots(
    values: &[Value],
    types: &[ValueType],
    slots: &mut [u64],
    instance: &InstanceState,
) -> Result<(), String> {
    let fits = |(value, &ty): (&Value, &ValueType)| match ty {
        // The index of a type does not show the embedder which tree it is in, so either null will do.
        ValueType::Ref(RefType { heap: HeapType::Defined(_), .. })
            if matches!(value, Value::AnyRef(None) | Value::FuncRef(None)) =>
        {
            true
        }
        ValueType::Ref(ty) => {
            value.ty().as_reference() == Some(RefType::nullable(instance.info().hierarchy.top(ty.heap)))
        }
        _ => value.ty() == ty,
    };
    if values.len() != types.len() || !values.iter().zip(types).all(fits) {
        return Err(format!("expected {types:?}, got {values:?}"));
    }
    for ((word, ty), value) in layout::slots(types).zip(values) {
        slots[word] = value.to_slot(ty, instance)?;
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
            Value::FuncRef(None) | Value::ExternRef(None) | Value::AnyRef(None) | Value::ExnRef(None) => {
                f.write_str("null")
            }
            Value::ExnRef(Some(_)) => f.write_str("exnref"),
            Value::AnyRef(Some(inner)) | Value::Externalised(inner) => match inner {
                AnyRef::I31(number) => number.fmt(f),
                AnyRef::Host(number) => number.fmt(f),
                AnyRef::Struct(_) => f.write_str("structref"),
                AnyRef::Array(_) => f.write_str("arrayref"),
            },
            Value::FuncRef(Some(_)) => f.write_str("funcref"),
            Value::ExternRef(Some(number)) => number.fmt(f),
        }
    }
}

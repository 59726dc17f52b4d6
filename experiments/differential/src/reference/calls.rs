//! Which calls are made to a module. The arguments depend only on the functions' names and types, so that they stay the
//! same while a module shrinks.

use anyhow::Result;
use shoreline::Value;
use wasmparser::types::{EntityType, Types};
use wasmparser::{CompositeInnerType, HeapType, RefType, ValType, Validator, WasmFeatures};

use crate::random::Random;

/// Rounds of calls to every exported function, in a module where some function takes arguments.
const ROUNDS: u64 = 6;

pub(super) fn validate(module: &[u8]) -> Result<Types> {
    Ok(Validator::new_with_features(WasmFeatures::all()).validate_all(module)?)
}

/// The names and arguments, in order. A function that takes a reference which cannot be null is left out.
pub(super) fn plan(module: &[u8]) -> Result<Vec<(String, Vec<Value>)>> {
    let types: Types = validate(module)?;
    let exports = types.as_ref().core_exports().into_iter().flatten();
    let mut functions: Vec<(&str, &[ValType])> = exports
        .filter_map(|(name, entity)| match entity {
            EntityType::Func(ty) | EntityType::FuncExact(ty) => Some((name, types[ty].unwrap_func().params())),
            _ => None,
        })
        .collect();
    functions.sort_by_key(|&(name, _)| name);
    let rounds: u64 = if functions.iter().all(|(_, parameters)| parameters.is_empty()) { 1 } else { ROUNDS };
    let calls = (0..rounds).flat_map(|round| functions.iter().map(move |&function| (round, function)));
    Ok(calls
        .filter_map(|(round, (name, parameters))| {
            let mut random = Random::new(name.bytes().fold(round, |hash, b| hash.wrapping_mul(257) ^ u64::from(b)));
            let arguments = parameters.iter().map(|&ty| argument(ty, &types, &mut random));
            Some((name.into(), arguments.collect::<Option<_>>()?))
        })
        .collect())
}

fn argument(ty: ValType, types: &Types, random: &mut Random) -> Option<Value> {
    Some(match ty {
        ValType::I32 => Value::I32(random.integer(32) as i32),
        ValType::I64 => Value::I64(random.integer(64)),
        ValType::F32 => Value::F32(random.float() as f32),
        ValType::F64 => Value::F64(random.float()),
        ValType::V128 => Value::V128((0..4).fold(0, |bits, _| bits << 32 | u128::from(random.integer(32) as u32))),
        ValType::Ref(ty) => return null(ty, types),
    })
}

fn null(ty: RefType, types: &Types) -> Option<Value> {
    use wasmparser::AbstractHeapType::{Exn, Extern, Func, NoExn, NoExtern, NoFunc};
    ty.is_nullable().then_some(match ty.heap_type() {
        HeapType::Abstract { ty: Func | NoFunc, .. } => Value::FuncRef(None),
        HeapType::Abstract { ty: Extern | NoExtern, .. } => Value::ExternRef(None),
        HeapType::Abstract { ty: Exn | NoExn, .. } => Value::ExnRef(None),
        HeapType::Concrete(index)
            if matches!(types[index.as_core_type_id()?].composite_type.inner, CompositeInnerType::Func(_)) =>
        {
            Value::FuncRef(None)
        }
        _ => Value::AnyRef(None),
    })
}

//! wasm-smith, set up so that its modules run and show their state.

use anyhow::Result;
use arbitrary::Unstructured;
use wasm_smith::{Config, MemoryOffsetChoices, Module};

use super::Edition;
use crate::random::Random;

pub(super) fn module(seed: u64, edition: Edition) -> Result<Vec<u8>> {
    let mut random = Random::new(seed);
    // With all features at once, the hundreds of vector instructions would crowd out the others.
    let [gc, simd, exceptions, rest]: [bool; 4] = match edition {
        Edition::Second => [false; 4],
        _ => [random.percent(70), random.percent(40), random.percent(50), true],
    };
    let config = Config {
        export_everything: true,
        canonicalize_nans: true,
        // Left to itself, nearly every function traps within a few instructions.
        disallow_traps: random.percent(70),
        allow_start_export: random.percent(10),
        memory_offset_choices: MemoryOffsetChoices(95, 4, 1),
        max_imports: 0,
        min_types: 2,
        max_types: if gc { 12 } else { 6 },
        min_funcs: 2,
        max_funcs: 5,
        min_globals: 2,
        max_globals: 8,
        min_memories: 1,
        max_memory32_bytes: 2 << 16,
        max_memory64_bytes: 2 << 16,
        max_memories: if rest { 2 } else { 1 },
        memory_max_size_required: true,
        max_tables: 2,
        max_table_elements: 50,
        table_max_size_required: true,
        max_data_segments: 2,
        max_element_segments: 2,
        max_elements: 8,
        max_instructions: 400,
        compact_imports_enabled: false,
        exceptions_enabled: exceptions,
        max_tags: 3,
        extended_const_enabled: rest,
        gc_enabled: gc,
        limit_arrays_in_const_exprs: true,
        memory64_enabled: rest,
        relaxed_simd_enabled: false,
        simd_enabled: simd,
        tail_call_enabled: rest,
        // It would wait for other threads.
        threads_enabled: false,
        wide_arithmetic_enabled: false,
        ..Config::default()
    };
    let mut module = Module::new(config, &mut Unstructured::new(&random.bytes(1 << 14)))?;
    module.ensure_termination(300)?;
    Ok(module.to_bytes())
}

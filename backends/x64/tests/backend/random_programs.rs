//! Seeded programs through both allocators, their checker and the processor.

use shoreline_backend_x64::{Backend, Features, disassemble};
use shoreline_ir_core::Convention;
use shoreline_ir_core::layout::value::EXCEPTION;
use shoreline_ir_core::switches::Allocator;

use crate::builder::ALLOCATORS;
use crate::generator::generate;
use crate::interpreter::interpret;
use crate::machine::run;

/// `SHORELINE_PROGRAMS` asks for a longer run.
pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SHORELINE_PROGRAMS").map_or(300, |count| count.parse().unwrap())
}

/// Returns how many programs deoptimised or caught an exception.
fn agree_with_the_interpreter(convention: Convention) -> usize {
    let mut backend = Backend::default();
    let is_disturbed = |&seed: &u64| {
        let (program, arguments) = generate(seed, convention);
        let expected = interpret(&program, &arguments);
        // Each allocator meets each level of the processor on every other seed.
        let mut levels = [Features::BASELINE, Features::host().unwrap()];
        levels.rotate_left(seed as usize % 2);
        for (allocator, features) in ALLOCATORS.into_iter().zip(levels) {
            let code = program.compile(&mut backend, features, allocator);
            let outcome = run(&program.unit, &code, &arguments, 0);
            assert!(
                outcome == expected,
                "{}{}seed {seed} with {allocator:?} and {features:?}",
                program.function,
                disassemble(&code)
            );
        }
        expected.exit.is_some() || expected.caught > 0
    };
    seeds().filter(is_disturbed).count()
}

#[test]
fn webassembly_functions_agree_with_the_interpreter_even_when_calls_throw() {
    assert!(agree_with_the_interpreter(Convention::Wasm) > 20);
}

#[test]
fn script_functions_agree_with_the_interpreter_even_when_they_deoptimise() {
    assert!(agree_with_the_interpreter(Convention::Script) > 20);
}

#[test]
fn code_does_not_depend_on_what_the_backend_compiled_before() {
    let mut used = Backend::default();
    for seed in 0..20 {
        let (program, _) = generate(seed, [Convention::Wasm, Convention::Script][seed as usize % 2]);
        for allocator in ALLOCATORS {
            let compile = |backend: &mut Backend| program.compile(backend, Features::V3, allocator);
            assert_eq!(compile(&mut used), compile(&mut Backend::default()));
        }
    }
}

#[test]
fn a_script_function_without_stack_returns_what_the_helper_does() {
    let programs = (0..20).map(|seed| generate(seed, Convention::Script));
    let calling: Vec<_> = programs.filter(|(program, _)| program.function.to_string().contains("CallHelper")).collect();
    assert!(!calling.is_empty());
    for (program, arguments) in calling {
        let code = program.compile(&mut Backend::default(), Features::BASELINE, Allocator::LinearScan);
        assert_eq!(run(&program.unit, &code, &arguments, usize::MAX).result, EXCEPTION);
    }
}

use shoreline_ir_core::bytecode::{Builder, LoopId};
use shoreline_ir_core::{Convention, Likelihood, Opcode, Operator, Switches, Type};

#[test]
fn a_variable_that_only_the_outer_loop_reads_is_live_in_the_inner_one() {
    let mut builder = Builder::default();
    builder.begin(Convention::Wasm, &[Type::I32], Type::Void, 0);
    let condition = builder.parameter(0);
    let (carried, scratch) = (builder.variable(Type::I32), builder.variable(Type::I32));
    let (next, done) = (builder.label(), builder.label());
    builder.begin_loop();
    let read = builder.get(carried);
    builder.jump_if(read, true, done, Likelihood::Unknown);
    builder.begin_loop();
    builder.jump_if(condition, true, next, Likelihood::Unknown);
    builder.set(carried, condition);
    builder.set(scratch, condition);
    builder.end_loop();
    builder.bind(next);
    builder.end_loop();
    builder.bind(done);
    builder.emit(Operator::new(Opcode::Return, Type::Void), &[]);
    let function = builder.finish();

    assert_eq!(function.assigned(LoopId(0)), [carried, scratch]);
    assert!(function.is_live_at_loop(LoopId(1), carried) && function.is_live_at_label(next, carried));
    assert!(!function.is_live_at_loop(LoopId(1), scratch) && !function.is_live_at_label(done, carried));
}

#[test]
fn a_loop_is_not_copied_if_a_value_leaves_it_outside_a_variable() {
    for leaks in [false, true] {
        let mut builder = Builder::default();
        builder.begin(Convention::Wasm, &[Type::I32], Type::I32, 0);
        let (outside, done) = (builder.parameter(0), builder.label());
        builder.begin_loop();
        let inside = builder.emit(Operator::new(Opcode::Clz, Type::I32), &[outside]);
        builder.jump_if(inside, true, done, Likelihood::Unknown);
        builder.end_loop();
        builder.bind(done);
        builder.emit(Operator::new(Opcode::Return, Type::Void), &[if leaks { inside } else { outside }]);
        let plan = builder.finish().loops[LoopId(0)].plan(&Switches::default());
        assert_eq!(plan.unroll > 1, !leaks);
    }
}

#[test]
fn a_counter_needs_a_phi_in_its_own_loop_only_however_deep_the_nest() {
    const DEPTH: u32 = 3_000;
    let mut builder = Builder::default();
    builder.begin(Convention::Wasm, &[Type::I32], Type::Void, 0);
    let start = builder.parameter(0);
    let counters: Vec<_> = (0..DEPTH).map(|_| builder.variable(Type::I32)).collect();
    for &counter in &counters {
        builder.set(counter, start);
        builder.begin_loop();
    }
    for &counter in counters.iter().rev() {
        let (count, done) = (builder.get(counter), builder.label());
        let next = builder.emit(Operator::new(Opcode::Clz, Type::I32), &[count]);
        builder.set(counter, next);
        builder.jump_if(next, true, done, Likelihood::Unknown);
        builder.end_loop();
        builder.bind(done);
    }
    builder.emit(Operator::new(Opcode::Return, Type::Void), &[]);
    let function = builder.finish();

    for (id, &counter) in (0..DEPTH).map(LoopId).zip(&counters) {
        assert!(function.assigned(id).len() <= 2);
        let carried = function.assigned(id).iter().filter(|&&variable| function.is_live_at_loop(id, variable));
        assert_eq!(carried.collect::<Vec<_>>(), [&counter]);
    }
}

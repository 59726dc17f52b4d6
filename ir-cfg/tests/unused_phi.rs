use shoreline_ir_cfg::MIDDLE_END;
use shoreline_ir_core::bytecode::Builder;
use shoreline_ir_core::{
    Convention, Level, Likelihood, Meter, MeterOptions, Opcode, Operator, Plan, Scheduled, Switches, Type,
};

#[test]
fn objects_that_only_an_unused_phi_holds_go_with_that_phi() {
    let mut builder = Builder::default();
    builder.begin(Convention::Script, &[Type::I32], Type::I32, 0);
    let (condition, object, merge) = (builder.parameter(0), builder.variable(Type::Tagged), builder.label());
    let allocate = |builder: &mut Builder| {
        let new = builder.emit(Operator::allocate(16), &[]);
        builder.set(object, new);
    };
    allocate(&mut builder);
    builder.jump_if(condition, true, merge, Likelihood::Unknown);
    allocate(&mut builder);
    builder.bind(merge);
    builder.get(object);
    builder.emit(Operator::new(Opcode::Return, Type::Void), &[condition]);
    let function = builder.finish();

    for (dead_code, allocations) in [(true, 0), (false, 2)] {
        let (mut switches, mut output) = (Switches::default(), Scheduled::default());
        switches.dead_code = dead_code;
        let plan = Plan::new(MIDDLE_END.passes, MIDDLE_END.standard_passes, &switches, Level::Generic, Level::Machine);
        let meter = &mut Meter::new(MeterOptions { verify: true, ..MeterOptions::default() });
        (MIDDLE_END.create)(&plan.unwrap()).compile(function, meter, &mut output).unwrap();
        assert_eq!(output.to_string().matches("Allocate").count(), allocations, "{output}");
    }
}

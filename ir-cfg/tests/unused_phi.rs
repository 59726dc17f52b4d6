use shoreline_ir_cfg::MiddleEnd;
use shoreline_ir_core::bytecode::Builder;
use shoreline_ir_core::{Convention, Likelihood, Meter, MeterOptions, Opcode, Operator, Scheduled, Switches, Type};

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

    for (dead_code, allocations) in [("true", 0), ("false", 2)] {
        let (mut switches, mut output) = (Switches::named("cfg").unwrap(), Scheduled::default());
        switches.set("dead_code", dead_code).unwrap();
        let meter = &mut Meter::new(MeterOptions { verify: true, ..MeterOptions::default() });
        MiddleEnd::default().compile(function, &switches, meter, &mut output).unwrap();
        assert_eq!(output.to_string().matches("Allocate").count(), allocations, "{output}");
    }
}

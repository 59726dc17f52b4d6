//! The pass of `docs/adding-a-pass.md`: `popcnt(x) == 0` becomes `x == 0`.

use shoreline_ir_core::bytecode::Builder;
use shoreline_ir_core::{
    Convention, Level, Meter, Opcode, Operator, Phase, Rewriter, Rule, Scheduled, Switches, Type, View,
};

use super::{Compilation, Sea};
use crate::editor::Editor;
use crate::graph::{Compact, Storage};

fn skip_population_counts<S: Storage>(editor: &mut Editor<'_, S>) {
    for node in editor.graph.ids() {
        editor.visit(node);
        if let (Opcode::Eq, &[count, zero]) = (editor.graph.opcode(node), editor.graph.inputs(node))
            && editor.graph.opcode(count) == Opcode::Popcnt
            && editor.bits(zero) == Some(0)
            && editor.allow(Rule::CompareDifference)
        {
            // This queues the node for the peepholes, and the count dies if that was its last use.
            editor.set_input(node, 0, editor.input(count, 0));
            editor.changed();
        }
    }
}

#[test]
fn example_pass_removes_the_count() {
    let mut builder = Builder::default();
    builder.begin(Convention::Wasm, &[Type::I32], Type::I32, 0);
    let (x, zero) = (builder.parameter(0), builder.constant(Type::I32, 0));
    let count = builder.emit(Operator::new(Opcode::Popcnt, Type::I32), &[x]);
    let is_zero = builder.emit(Operator::compare(Opcode::Eq, Type::I32), &[count, zero]);
    builder.emit(Operator::new(Opcode::Return, Type::Void), &[is_zero]);
    let (function, switches) = (builder.finish(), &Switches::named("son").unwrap());

    for is_on in [false, true] {
        let (sea, meter, mut output) = (&mut Sea::<Compact>::default(), &mut Meter::default(), Scheduled::default());
        let mut compilation = Compilation { sea, function, switches, meter };
        compilation.build().unwrap();
        compilation.optimise(is_on, Phase::Simplify, |_, editor| skip_population_counts(editor)).unwrap();
        compilation.schedule(&mut output, Level::Machine).unwrap();
        assert_eq!(output.to_string().contains("Popcnt"), !is_on, "{output}");
    }
}

use shoreline_ir_core::memory::{Access, Alias};
use shoreline_ir_core::{Opcode, Operator, Rewriter, Type, Width};

use crate::expressions::Expressions;

/// How two stores relate, each given by what it adds to one index, its offset and its width.
fn relation(accesses: [(i32, u32, Width); 2]) -> Alias {
    let mut graph = Expressions::folding();
    let base = graph.parameter(0, Type::I32);
    let [a, b] = accesses.map(|(displacement, offset, width)| {
        let constant = graph.constant(Type::I32, u64::from(displacement as u32));
        let index = graph.emit(Operator::new(Opcode::Add, Type::I32), &[base, constant]);
        Access::of(&graph, Operator::store(width, offset), &[index, base])
    });
    assert_eq!(a.alias(&b, &graph), b.alias(&a, &graph));
    a.alias(&b, &graph)
}

#[test]
fn accesses_from_one_index_overlap_only_if_their_bytes_do() {
    assert_eq!(relation([(0, 0, Width::U32), (0, 4, Width::U32)]), Alias::No);
    assert_eq!(relation([(-4, 0, Width::U32), (0, 0, Width::U64)]), Alias::No);
    assert_eq!(relation([(0, 0, Width::U64), (0, 7, Width::U8)]), Alias::May);
    assert_eq!(relation([(8, 4, Width::U16), (8, 4, Width::U16)]), Alias::Same);
}

#[test]
fn an_offset_is_not_a_displacement_because_only_the_index_wraps() {
    assert_eq!(relation([(4, 0, Width::U32), (0, 4, Width::U32)]), Alias::May);
}

//! The parts of the text that every IR writes alike.

use std::fmt::{self, Display};

use crate::{BlockId, Constant, Convention, Operator, Type, Unit};

/// `a, b, c`.
pub fn list(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |f| {
        let mut items = items.clone().into_iter().enumerate();
        items.try_for_each(|(position, item)| write!(f, "{}{item}", if position == 0 { "" } else { ", " }))
    })
}

/// The lines that start a function.
pub fn header(unit: &Unit) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "function ({})", list(&unit.parameters))?;
        if unit.result != Type::Void {
            write!(f, " -> {}", unit.result)?;
        }
        match unit.convention {
            Convention::Wasm => {}
            Convention::Script => f.write_str(", script")?,
        }
        if unit.minimum_memory != 0 {
            write!(f, ", memory {}", unit.minimum_memory)?;
        }
        writeln!(f)?;
        for index in 1..=unit.vectors.last_index() {
            writeln!(f, "vector {index} {:#034x}", unit.vectors.get(index))?;
        }
        for (index, ty) in unit.types.iter().enumerate() {
            writeln!(f, "type {index} under {}{}", ty.parent, if ty.is_final { " final" } else { "" })?;
        }
        if !unit.shapes.is_empty() {
            writeln!(f, "shapes {:?}", unit.shapes)?;
        }
        for (number, contract) in unit.all_contracts().enumerate() {
            writeln!(f, "contract {number}{}", contract.display(unit))?;
        }
        let mut tables = unit.switch_tables.iter().chain(unit.inlined_switch_tables.iter()).enumerate();
        tables.try_for_each(|(number, table)| writeln!(f, "table {number} {:?} default {}", table.cases, table.default))
    })
}

/// An operator, or the constant that has these `bits`.
pub fn label(op: Operator, bits: Option<u64>) -> impl Display {
    fmt::from_fn(move |f| match bits {
        Some(bits) => Constant(op.ty, bits).fmt(f),
        None => op.fmt(f),
    })
}

/// An operation in a block, such as `v3 = Add.i32 v1, v2`. One that nothing can use has no name.
pub fn operation<V: Display>(name: V, op: Operator, bits: Option<u64>, inputs: &[V]) -> impl Display {
    fmt::from_fn(move |f| {
        if op.ty != Type::Void || op.opcode.is_frame_description() {
            write!(f, "{name} = ")?;
        }
        write!(f, "{}{}{}", label(op, bits), if inputs.is_empty() { "" } else { " " }, list(inputs))
    })
}

/// A block with its edges and its operations.
pub fn block(
    f: &mut fmt::Formatter<'_>,
    block: BlockId,
    predecessors: &[BlockId],
    dominator: Option<BlockId>,
    operations: impl IntoIterator<Item: Display>,
    successors: &[BlockId],
) -> fmt::Result {
    write!(f, "{block}:")?;
    if let Some(&last) = predecessors.last() {
        write!(f, "{} from {predecessors:?}", if last >= block { " loop" } else { "" })?;
        dominator.iter().try_for_each(|dominator| write!(f, ", under {dominator}"))?;
    }
    operations.into_iter().try_for_each(|operation| write!(f, "\n  {operation}"))?;
    if !successors.is_empty() {
        write!(f, " -> {successors:?}")?;
    }
    writeln!(f)
}

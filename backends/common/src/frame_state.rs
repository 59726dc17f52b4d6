//! Frame states: trees in `Scheduled`, lists of operands in the LIR, and tables in `CompiledCode`.
//!
//! A site pays for each value of its tree, since it may find that in any register. Under a `StateValues` that would be
//! quadratic. So those values are *kept*: stored when they are defined, in a slot that stays theirs as long as any site
//! may name them. Each `StateValues` then has one list of operands and one table, to which the sites refer.

use shoreline_ir_core::compiled::{DeoptItem, Location};
use shoreline_ir_core::{Instructions, Opcode, Operator, Value};

use crate::Target;
use crate::lir::{Lir, Operand};

/// Visits the tree of a frame state in preorder. `stack` is empty before and after.
#[inline]
fn walk(code: &Instructions, root: Value, shares: bool, stack: &mut Vec<Value>, mut visit: impl FnMut(Value, bool)) {
    stack.push(root);
    while let Some(value) = stack.pop() {
        let opcode: Opcode = code.opcode(value);
        let is_shared: bool = opcode == Opcode::StateValues && shares && value != root;
        let is_leaf: bool = is_shared || !opcode.is_frame_description();
        visit(value, is_leaf);
        if !is_leaf {
            stack.extend(code.inputs(value).iter().rev());
        }
    }
}

/// Visits the leaves that are not constants. If the function `shares` states, each `StateValues` below `root` is one.
#[inline]
pub fn for_each_operand(
    code: &Instructions,
    root: Value,
    shares: bool,
    stack: &mut Vec<Value>,
    mut visit: impl FnMut(Value),
) {
    walk(code, root, shares, stack, |value, is_leaf| {
        if is_leaf && code.opcode(value) != Opcode::Const {
            visit(value);
        }
    });
}

/// The table of an exit or of a `StateValues`. `operands` are its values, and `locate` finds those that are not constants.
pub fn describe<T: Target>(
    code: &Instructions,
    lir: &Lir<T>,
    root: Value,
    operands: &[Operand],
    stack: &mut Vec<Value>,
    locate: impl Fn(Operand) -> Location,
) -> Vec<DeoptItem> {
    let mut items: Vec<DeoptItem> = Vec::with_capacity(operands.len() + code.inputs(root).len() + 1);
    let mut operands = operands.iter();
    walk(code, root, lir.shares_states, stack, |value, is_leaf| {
        let op: Operator = code.operator(value);
        let inputs: u32 = code.inputs(value).len() as u32;
        items.push(match op.opcode {
            Opcode::FrameState => DeoptItem::Frame { id: op.frame(), inputs },
            Opcode::StateValues if is_leaf => {
                DeoptItem::Shared(lir.shared_index(value).expect("selection listed it") as u32)
            }
            Opcode::StateValues => DeoptItem::Values { id: op.frame(), inputs },
            Opcode::VirtualObject => {
                DeoptItem::Object { identity: op.identity(), bytes: op.object_bytes(), fields: inputs }
            }
            Opcode::VirtualField => DeoptItem::Field { field: op.field(), tagged: op.is_tagged_field() },
            _ => {
                let location: Location = code.constant(value).map(Location::Constant).unwrap_or_else(|| {
                    let operand: Operand = *operands.next().expect("selection walked the same tree");
                    // Selection may have found that the leaf is only another name for a constant.
                    code.constant(operand.value).map_or_else(|| locate(operand), Location::Constant)
                });
                DeoptItem::Value { ty: op.ty, location }
            }
        });
    });
    items
}

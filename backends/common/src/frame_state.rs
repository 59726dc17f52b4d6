//! Frame states: trees in `Scheduled`, lists of operands in the LIR, and tables in `CompiledCode`.

use shoreline_ir_core::compiled::{DeoptItem, Location};
use shoreline_ir_core::{Instructions, Opcode, Operator, Value};

use crate::lir::Operand;

/// Visits the tree of a frame state in preorder. `stack` is empty before and after.
#[inline]
fn walk(code: &Instructions, root: Value, stack: &mut Vec<Value>, mut visit: impl FnMut(Value)) {
    stack.push(root);
    while let Some(value) = stack.pop() {
        visit(value);
        if code.opcode(value).is_frame_description() {
            stack.extend(code.inputs(value).iter().rev());
        }
    }
}

/// Visits the leaves that need an operand in a site's state: those that are not constants.
#[inline]
pub fn for_each_operand(code: &Instructions, root: Value, stack: &mut Vec<Value>, mut visit: impl FnMut(Value)) {
    walk(code, root, stack, |value| {
        if code.opcode(value) != Opcode::Const && !code.opcode(value).is_frame_description() {
            visit(value);
        }
    });
}

/// The table of an exit. `operands` are its site's state, and `locate` finds those that are not constants.
pub fn describe(
    code: &Instructions,
    root: Value,
    operands: &[Operand],
    stack: &mut Vec<Value>,
    locate: impl Fn(Operand) -> Location,
) -> Vec<DeoptItem> {
    let mut items: Vec<DeoptItem> = Vec::with_capacity(operands.len() + code.inputs(root).len() + 1);
    let mut operands = operands.iter();
    walk(code, root, stack, |value| {
        let op: Operator = code.operator(value);
        let inputs: u32 = code.inputs(value).len() as u32;
        items.push(match op.opcode {
            Opcode::FrameState => DeoptItem::Frame { id: op.frame(), inputs },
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

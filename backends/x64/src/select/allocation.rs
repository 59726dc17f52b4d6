//! New cells, and which of their bytes need zeroing.
//!
//! An `Allocate` promises a zeroed cell, and the heap hands out memory that still holds dead ones. Most of a cell is
//! stored to at once, though. Bytes need no zeroing if a store writes them before anything can look: before any other use
//! of the cell, and before any call, allocation, trap or exit, after which the collector might find it.

use shoreline_backend_common::lir::Output;
use shoreline_ir_core::layout::allocation::GRANULE;
use shoreline_ir_core::layout::reference::OBJECT_DESCRIPTOR;
use shoreline_ir_core::references::HeapType;
use shoreline_ir_core::{Effects, Opcode, Operator, Type, Value};

use super::Selector;
use crate::lir::{Inst, LEFT, NewCell};

/// How many operations after an allocation are searched for its stores.
const WINDOW: u32 = 96;
const MAY_REVEAL: Effects =
    Effects::CALLS.with(Effects::ALLOCATES).with(Effects::TRAPS).with(Effects::DEOPTS).with(Effects::ENDS);

impl Selector<'_> {
    pub(super) fn allocate(&mut self, value: Value, op: Operator) -> Inst {
        let is_sized: bool = op.opcode == Opcode::AllocateSized;
        let mut cell: NewCell = NewCell { bytes: if is_sized { 0 } else { op.allocated_bytes() as u16 }, unwritten: 0 };
        if cell.is_short() {
            cell.unwritten = self.unwritten_granules(value, cell.bytes.into());
        }
        let mut inst = Inst::allocate(cell, op.ty, value);
        if is_sized {
            (inst.uses[LEFT], inst.output) = (self.input(value, 0), Output::Distinct);
        }
        if op.ty == Type::Ref {
            inst.disp = self.unit.types.descriptor(HeapType::Defined(op.allocated_type())) as i32;
            // The slow path calls the runtime, which needs an aligned stack.
            self.lir.notes.has_calls = true;
        }
        inst.site = self.site(self.lir.operands.len(), Value::NONE, None);
        inst
    }

    fn unwritten_granules(&self, cell: Value, bytes: u32) -> u16 {
        // A bit for each byte.
        let mut written: [u16; NewCell::LONGEST_SHORT as usize / GRANULE as usize] = Default::default();
        let mut write = |offset: u64, count: u32| {
            if let Some(granule) = written.get_mut((offset / u64::from(GRANULE)) as usize) {
                *granule |= (((1_u32 << count) - 1) << (offset % u64::from(GRANULE))) as u16;
            }
        };
        if self.code.ty(cell) == Type::Ref {
            write(OBJECT_DESCRIPTOR.into(), 8);
        }
        for value in (1..=WINDOW).map(|step| Value(cell.0 + step)) {
            let (op, inputs): (Operator, &[Value]) = (self.code.operator(value), self.code.inputs(value));
            let is_store: bool = matches!(op.opcode, Opcode::StoreField | Opcode::StoreElement);
            if op.has(MAY_REVEAL) || inputs[usize::from(is_store)..].contains(&cell) {
                break;
            }
            if is_store && inputs[0] == cell && !(op.initialises() && self.stores_zero(value)) {
                let index: Option<u64> = if op.is_element_access() { self.code.constant(inputs[1]) } else { Some(0) };
                let count: u32 = op.width().bytes();
                index.inspect(|index| write(u64::from(op.offset()) + index * u64::from(count), count));
            }
        }
        let granules = written[..(bytes / GRANULE) as usize].iter().rev();
        granules.fold(0, |bits, &granule| bits << 1 | u16::from(granule != u16::MAX))
    }
}

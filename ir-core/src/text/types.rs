//! Which types each operator can have, and whether the inputs of an operation suit it.

use super::tokens::Parsed;
use super::{DEAD, Error, Function, Operation};
use crate::Type::{self, *};
use crate::contract::{Contract, Need, Promise};
use crate::references::HeapType;
use crate::{
    Effects, Format, Input, Opcode, Operator, Table, Unit, Value, Width, check_inputs, require_at, vector_opcodes,
};

/// Escape analysis copies a frame state recursively, and as a tree. These bound its depth and its size.
const DEEPEST_STATE: u32 = 600;
const LARGEST_STATE: u32 = 100_000;

pub(super) const VALUES: &[Type] = &[I32, I64, F32, F64, Tagged, Ref, V128];
const SCALARS: &[Type] = &[I32, I64, F32, F64, Tagged, Ref];
const INTEGERS: &[Type] = &[I32, I64];
const FLOATS: &[Type] = &[F32, F64];

#[derive(Default)]
pub(super) struct Signature {
    /// Empty unless the format is [`Format::Operand`].
    pub operands: &'static [Type],
    pub results: &'static [Type],
}

/// `None` for an opcode that no IR's text has.
pub(super) fn signature(opcode: Opcode) -> Option<Signature> {
    use Opcode::*;
    let (operands, results): (&[Type], &[Type]) = match opcode {
        Const | Param | Phi | Select | CallPure => (&[], VALUES),
        Load | LoadInBounds | LoadState | LoadFixed | LoadField | LoadElement => (&[], VALUES),
        Call | CallIndirect | CallHelper | CallCode => (&[], &[Void, I32, I64, F32, F64, Tagged, Ref, V128]),
        Add | Sub | Mul | And | Or | Xor | Shl | ShrS | ShrU | Rotl | Rotr | Clz | Ctz | Popcnt => (&[], INTEGERS),
        QuotientS | QuotientU | ModuloS | ModuloU | DivS | DivU | RemS | RemU | SignExtend => (&[], INTEGERS),
        Cast => (&[], &[I32, I64, Tagged, Ref]),
        FloatingAdd | FloatingSub | FloatingMul => (&[], &[I32]),
        FAdd | FSub | FMul | FDiv | FMin | FMax | FCopySign => (&[], FLOATS),
        FAbs | FNeg | FSqrt | FCeil | FFloor | FTrunc | FNearest => (&[], FLOATS),
        Context | MulHighS | MulHighU | ExtendS | ExtendU => (&[], &[I64]),
        Wrap | ToInt32 | IsInt32 | IsNumber | IsCell | UntagInt32 | CheckInt32 | CheckExactInt32 => (&[], &[I32]),
        CheckedAdd | CheckedSub | CheckedMul | CheckedDiv | CheckedMod => (&[], &[I32]),
        CheckNumber => (&[], &[F64]),
        Allocate => (&[], &[Tagged, Ref]),
        AllocateSized | TagI31 => (&[], &[Ref]),
        IsNull | IsType | UntagI31 | LoadLength => (&[], &[I32]),
        Fence | Checkpoint => (&[], &[Void]),
        TagInt32 | TagFloat64 | TagBoolean | JsBinary => (&[], &[Tagged]),
        Eq | Ne => (&[I32, I64, Tagged, Ref], &[I32]),
        LtS | LeS | LtU | LeU => (INTEGERS, &[I32]),
        FEq | FNe | FLt | FLe => (FLOATS, &[I32]),
        ConvertS | ConvertU => (INTEGERS, FLOATS),
        TruncateRaw | TruncateS | TruncateU | SaturateS | SaturateU => (FLOATS, INTEGERS),
        FResize => (FLOATS, FLOATS),
        Bitcast => (SCALARS, SCALARS),
        vector_opcodes!() => match opcode {
            VExtract => (&[], &[I32, I64, F32, F64]),
            VAnyTrue | VAllTrue | VBitmask => (&[], &[I32]),
            _ => (&[], &[V128]),
        },
        Store | StoreState | StoreField | StoreElement | TrapIf | DeoptIf => (&[], &[Void]),
        StateValues => (&[], &[Void]),
        FrameState | VirtualObject | VirtualField | Goto | Branch | Switch | Return | Trap | Deopt => (&[], &[Void]),
        Catch | Throw | TailCall | TailCallIndirect => (&[], &[Void]),
        Start | End | Region | Loop | Proj | MemoryPhi => (&[], &[Void]),
        Get | Set | Label | Jump | JumpIf | JumpIfThrown | EndLoop | Dead => return None,
    };
    Some(Signature { operands, results })
}

/// Only an integer can be kept in fewer bytes than it has.
fn fits(ty: Type, width: Width) -> bool {
    if ty.is_integer() { width.bits() <= ty.bits() } else { width == Width::of(ty) }
}

fn suits(Contract { needs, gives }: Contract, op: Operator) -> bool {
    let can_need: bool = match needs {
        Need::Guards => true,
        Need::Element(_) => op.opcode == Opcode::LoadElement,
        Need::Object(_) | Need::Cell | Need::Shape(_) => matches!(op.opcode, Opcode::LoadField | Opcode::LoadLength),
    };
    let can_give: bool = match gives {
        Promise::Nothing => true,
        Promise::Reference(_) => op.ty == Ref,
        Promise::Shape => op.opcode == Opcode::LoadField && op.ty == I32,
    };
    can_need && can_give
}

/// Whether an operator's types and parameters agree.
pub(super) fn check_operator(op: Operator) -> Parsed<()> {
    let cause: &str = match op.opcode {
        Opcode::Bitcast if op.operand_type().bits() != op.ty.bits() => "its types differ in size",
        Opcode::FResize if op.operand_type() == op.ty => "its types are the same",
        Opcode::SignExtend if op.width().bits() >= op.ty.bits() => "its width is not less than its type's",
        _ if matches!(op.opcode.format(), Format::Linear | Format::Field)
            && op.ty != Void
            && !fits(op.ty, op.width()) =>
        {
            "its width does not suit its type"
        }
        _ => return Ok(()),
    };
    Err(format!("there is no `{op}`: {cause}"))
}

/// The type of a number that is written as an input, if its place decides that.
pub(super) fn of_number(op: Operator, position: usize, unit: &Unit) -> Option<Type> {
    let ty: Type = match op.opcode.inputs().get(position).unwrap_or(&Input::Rest) {
        Input::Same => op.ty,
        Input::Operand => op.operand_type(),
        Input::I32 => I32,
        Input::I64 | Input::Base => I64,
        Input::F64 => F64,
        Input::Tagged => Tagged,
        Input::Ref => Ref,
        Input::V128 => V128,
        Input::Lane => op.lanes().scalar(),
        Input::Any if op.has(Effects::WRITES) && op.width() == Width::U128 => V128,
        Input::Any if op.has(Effects::WRITES) && op.width() == Width::U64 => I64,
        Input::Any if op.has(Effects::WRITES) => I32,
        Input::Rest if matches!(op.opcode, Opcode::Phi | Opcode::Cast) => op.ty,
        Input::Rest if op.opcode == Opcode::Return => unit.result,
        Input::Any | Input::Rest | Input::State => Void,
    };
    // A number that stood for a vector would be taken for its value, and is an index.
    (ty != Void && ty != V128).then_some(ty)
}

impl Function {
    pub(super) fn check_types(&self) -> Result<(), Error> {
        self.operations.iter().try_for_each(|operation| self.check_operation(operation))?;
        self.check_frame_states()
    }

    fn check_operation(&self, operation: &Operation) -> Result<(), Error> {
        let (&Operation { line, op, .. }, unit): (&Operation, &Unit) = (operation, &self.unit);
        let merges: bool = matches!(op.opcode, Opcode::Phi | Opcode::MemoryPhi | Opcode::Region | Opcode::Loop);
        require_at!(
            line,
            merges || operation.inputs().all(|input| input != DEAD),
            "only a merge or phi can use `dead`"
        );
        let operator = |&value: &Value| if value == DEAD { op } else { self.operations[value].op };
        let inputs: Vec<Operator> = operation.values.iter().map(operator).collect();
        check_inputs(op, &inputs).map_err(|error| Error::Malformed { line, message: error.0 })?;
        if let Some(number) = op.contract() {
            require_at!(line, number < unit.contracts.len(), "there is no `contract {number}`");
            require_at!(line, suits(unit.contracts[number], op), "`contract {number}` does not suit `{op}`");
        }
        let types: Vec<Type> = inputs.iter().map(|input| input.ty).collect();
        let has = |opcode: Opcode| inputs.iter().any(|input| input.opcode == opcode);
        match op.opcode {
            Opcode::Param => {
                let is_declared: bool = unit.parameters.get(op.parameter_index()) == Some(&op.ty);
                require_at!(line, is_declared, "the function's parameters do not include `{op}`");
            }
            Opcode::Return if unit.result == Void => {
                require_at!(line, types.is_empty(), "the function returns nothing");
            }
            Opcode::Return => {
                require_at!(line, types == [unit.result], "the function must return one {}", unit.result);
            }
            Opcode::Switch => {
                let table: usize = op.switch_table();
                require_at!(line, table < unit.switch_tables.len(), "there is no `table {table}`");
            }
            Opcode::Const | Opcode::VShuffle if op.ty == V128 => {
                let index: u64 = operation.bits.unwrap_or_else(|| op.shuffle_mask().into());
                require_at!(line, index <= unit.vectors.last_index().into(), "there is no `vector {index}`");
            }
            Opcode::IsType | Opcode::Allocate | Opcode::AllocateSized if op.ty != Tagged => {
                let named: HeapType =
                    if op.ty == Ref { HeapType::Defined(op.allocated_type()) } else { op.tested_type().heap };
                let is_missing: bool =
                    matches!(named, HeapType::Defined(it) if it as usize >= unit.types.types().len());
                require_at!(line, !is_missing, "there is no `type {named}`");
            }
            Opcode::VirtualObject => {
                let are_fields: bool = inputs.iter().all(|input| input.opcode == Opcode::VirtualField);
                require_at!(line, are_fields, "each input of a `VirtualObject` must be a `VirtualField`");
            }
            Opcode::FrameState | Opcode::VirtualField => {
                require_at!(line, !has(Opcode::VirtualField), "only a `VirtualObject` can use a `VirtualField`");
                let holds_frame: bool = op.opcode == Opcode::VirtualField && has(Opcode::FrameState);
                require_at!(line, !holds_frame, "a field cannot hold a `FrameState`");
                let holds_values: bool = op.opcode == Opcode::VirtualField && has(Opcode::StateValues);
                require_at!(line, !holds_values, "a field cannot hold a `StateValues`");
            }
            Opcode::StateValues => {
                let is_plain: bool = !inputs.iter().any(|input| input.opcode.accepts_virtual_objects());
                require_at!(line, is_plain, "each input of a `StateValues` must be a value or a `StateValues`");
            }
            _ => {
                let stored: Option<Type> = types.last().copied().filter(|_| op.has(Effects::WRITES));
                if let Some(ty) = stored {
                    require_at!(line, fits(ty, op.width()), "`{op}` cannot store a value of type {ty}");
                }
            }
        }
        Ok(())
    }

    fn check_frame_states(&self) -> Result<(), Error> {
        let order: Vec<Value> = self.definitions_first(|user, _| !user.op.opcode.is_frame_description())?;
        let [mut depths, mut sizes]: [Table<Value, u32>; 2] = Default::default();
        depths.reset(order.len(), 0);
        sizes.reset(order.len(), 1);
        for value in order.into_iter().filter(|&value| self.operations[value].op.opcode.is_frame_description()) {
            let state: &Operation = &self.operations[value];
            for &part in &state.values {
                depths[value] = depths[value].max(depths[part] + 1);
                sizes[value] += sizes[part];
                require_at!(state.line, depths[value] <= DEEPEST_STATE, "{state} nests more than {DEEPEST_STATE} deep");
                require_at!(state.line, sizes[value] <= LARGEST_STATE, "{state} has more than {LARGEST_STATE} parts");
            }
        }
        Ok(())
    }
}

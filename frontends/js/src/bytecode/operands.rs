//! Which registers an instruction reads and writes, and where it may go.

use smallvec::{SmallVec, smallvec};

use super::{Instruction, Pc, Reg, Template};

/// A short list of registers.
pub type Registers = SmallVec<[Reg; 4]>;

fn run(first: Reg, count: usize) -> impl Iterator<Item = Reg> {
    (0..count as u16).map(move |offset| first.plus(offset))
}

impl Instruction {
    /// The registers that it reads, in the order in which compiled code passes them to the runtime.
    pub fn reads(self, template: &Template) -> Registers {
        use Instruction::*;
        match self {
            LoadInt { .. }
            | LoadOddball { .. }
            | LoadConstant { .. }
            | Jump { .. }
            | LoopHeader { .. }
            | ThrowError { .. }
            | Unsupported { .. }
            | CheckGlobal { .. }
            | DeclareGlobal { .. }
            | NewRegExp { .. }
            | GetGlobal { .. }
            | NewPrivateName { .. }
            | LoadNewTarget { .. } => smallvec![],
            LoadScope { .. } => smallvec![Reg::CALLEE],
            CoerceThis => smallvec![Reg::THIS],
            Move { src, .. }
            | Unary { src, .. }
            | Test { src, .. }
            | JumpIf { src, .. }
            | SkipCases { src, .. }
            | Return { src }
            | Throw { src }
            | CheckInitialized { src, .. }
            | NewScope { parent: src, .. }
            | CloneScope { src, .. }
            | GetScoped { scope: src, .. }
            | InitializeGlobal { src, .. }
            | SetGlobal { src, .. }
            | GetProperty { object: src, .. }
            | GetPrototype { object: src, .. }
            | NewClosure { scope: src, .. }
            | MapArguments { src, .. }
            | IteratorOpen { src, .. }
            | EnumerateKeys { src, .. } => smallvec![src],
            Binary { left, right, .. }
            | Compare { left, right, .. }
            | JumpIfCompare { left, right, .. }
            | InstanceOf { value: left, constructor: right, .. }
            | In { key: left, object: right, .. }
            | SetScoped { scope: left, src: right, .. }
            | SetProperty { object: left, src: right, .. }
            | DefineField { object: left, src: right, .. }
            | GetSuper { home: left, this: right, .. }
            | GetElement { object: left, key: right, .. }
            | GetPrivate { object: left, key: right, .. }
            | NameFunction { function: left, key: right }
            | Delete { object: left, key: right, .. }
            | SetPrototype { object: left, src: right }
            | Append { array: left, src: right }
            | NewClass { scope: left, parent: right, .. } => smallvec![left, right],
            SetElement { object, key, src, .. }
            | Define { object, key, src, .. }
            | SetPrivate { object, key, src, .. }
            | DefinePrivate { object, key, src, .. } => smallvec![object, key, src],
            CopyProperties { object, src, excluded, count } => {
                [object, src].into_iter().chain(run(excluded, count.into())).collect()
            }
            NewObject { first, literal, .. } => run(first, template.literals[literal.index()].len()).collect(),
            NewArray { first, count, .. } | Perform { first, count, .. } => run(first, count.into()).collect(),
            Call { base, count, .. } | Construct { base, count, .. } => run(base, usize::from(count) + 2).collect(),
            CallSpread { base, .. } => run(base, 3).collect(),
            IteratorNext { state, .. } | IteratorClose { state, .. } => run(state, 2).collect(),
        }
    }

    /// The register that receives its result.
    pub fn destination(self) -> Option<Reg> {
        use Instruction::*;
        match self {
            Move { dst, .. }
            | LoadInt { dst, .. }
            | LoadOddball { dst, .. }
            | LoadConstant { dst, .. }
            | Binary { dst, .. }
            | Unary { dst, .. }
            | Compare { dst, .. }
            | Test { dst, .. }
            | InstanceOf { dst, .. }
            | In { dst, .. }
            | LoadScope { dst }
            | NewScope { dst, .. }
            | CloneScope { dst, .. }
            | GetScoped { dst, .. }
            | GetGlobal { dst, .. }
            | GetProperty { dst, .. }
            | GetSuper { dst, .. }
            | GetElement { dst, .. }
            | GetPrivate { dst, .. }
            | NewPrivateName { dst, .. }
            | MapArguments { dst, .. }
            | Delete { dst, .. }
            | GetPrototype { dst, .. }
            | NewObject { dst, .. }
            | NewArray { dst, .. }
            | NewRegExp { dst, .. }
            | NewClosure { dst, .. }
            | NewClass { dst, .. }
            | Call { dst, .. }
            | Construct { dst, .. }
            | CallSpread { dst, .. }
            | LoadNewTarget { dst }
            | Perform { dst, .. }
            | IteratorOpen { state: dst, .. }
            | IteratorNext { dst, .. }
            | EnumerateKeys { dst, .. } => Some(dst),
            CoerceThis => Some(Reg::THIS),
            _ => None,
        }
    }

    /// The second register of an iterator's state, if it writes that too.
    pub fn second_destination(self) -> Option<Reg> {
        match self {
            Instruction::IteratorOpen { state, .. } | Instruction::IteratorNext { state, .. } => Some(state.plus(1)),
            _ => None,
        }
    }

    /// Where it may jump, exceptions aside.
    pub fn target(self) -> Option<Pc> {
        use Instruction::*;
        match self {
            Jump { target }
            | JumpIf { target, .. }
            | JumpIfCompare { target, .. }
            | IteratorNext { done: target, .. } => Some(target),
            _ => None,
        }
    }

    /// The position that it names: where it may jump, or the end of its loop.
    pub(crate) fn position_mut(&mut self) -> Option<&mut Pc> {
        use Instruction::*;
        match self {
            Jump { target }
            | JumpIf { target, .. }
            | JumpIfCompare { target, .. }
            | IteratorNext { done: target, .. }
            | LoopHeader { end: target } => Some(target),
            _ => None,
        }
    }

    /// Whether the next instruction may follow it.
    pub fn falls_through(self) -> bool {
        use Instruction::*;
        !matches!(self, Jump { .. } | Return { .. } | Throw { .. } | ThrowError { .. } | Unsupported { .. })
    }
}

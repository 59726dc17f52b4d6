//! The low-level IR: x86 instructions on the SSA values of `Scheduled`.
//!
//! There is no phi instruction: a block's label defines its incoming values, and the jump of each predecessor carries
//! the outgoing ones. An instruction that reads the flags includes the comparison that sets them, so no flag is ever
//! live where the allocator inserts a move. A 32-bit value is zero-extended wherever it is kept.

use std::ops::Range;

use shoreline_ir_core::{BlockId, CallFlags, Convention, Table, TrapCode, Type, Value, Width};

use crate::registers::{self, Argument, RAX, RCX, RDX, Reg, RegSet};

/// The first operand, which a two-address instruction overwrites; or the value that a store writes.
pub const LEFT: usize = 0;
/// The register-or-memory operand, unless the instruction has an address.
pub const RIGHT: usize = 1;
pub const BASE: usize = 2;
pub const INDEX: usize = 3;
/// A `Select` has no address, and keeps its two values in those operands.
pub const IF_TRUE: usize = BASE;
pub const IF_FALSE: usize = INDEX;

/// The most constants with which one test compares a value.
pub const MAX_CHOICES: usize = 4;

/// A condition code, by its encoding. The last two need two flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cond(pub u8);

impl Cond {
    pub const OVERFLOW: Cond = Cond(0);
    pub const BELOW: Cond = Cond(2);
    pub const ABOVE_OR_EQUAL: Cond = Cond(3);
    pub const EQUAL: Cond = Cond(4);
    pub const NOT_EQUAL: Cond = Cond(5);
    pub const BELOW_OR_EQUAL: Cond = Cond(6);
    pub const ABOVE: Cond = Cond(7);
    pub const PARITY: Cond = Cond(10);
    pub const LESS: Cond = Cond(12);
    pub const GREATER_OR_EQUAL: Cond = Cond(13);
    pub const LESS_OR_EQUAL: Cond = Cond(14);
    pub const GREATER: Cond = Cond(15);
    pub const ORDERED_EQUAL: Cond = Cond(16);
    pub const UNORDERED_OR_UNEQUAL: Cond = Cond(17);

    #[inline]
    pub fn negate_if(self, flip: bool) -> Cond {
        Cond(self.0 ^ u8::from(flip))
    }

    /// The same integer comparison with its operands exchanged.
    pub fn swapped(self) -> Cond {
        match self {
            Cond::BELOW => Cond::ABOVE,
            Cond::BELOW_OR_EQUAL => Cond::ABOVE_OR_EQUAL,
            Cond::LESS => Cond::GREATER,
            Cond::LESS_OR_EQUAL => Cond::GREATER_OR_EQUAL,
            _ => self,
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Cond::EQUAL | Cond::NOT_EQUAL)
    }
}

/// How an instruction with a condition sets the flags: from its source and immediate, or else its left and source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Compare,
    And,
    Float,
    /// Whether the source equals one of [`Lir::choices`], entry `imm`.
    AnyOf,
}

/// The discriminants of these three are the instructions' encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Sqrt = 0x51,
    Add = 0x58,
    Mul = 0x59,
    /// To the other precision.
    Resize = 0x5A,
    Sub = 0x5C,
    Div = 0x5E,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// Function `imm` of the module.
    Function,
    /// The first argument is the address. If the context changes, the second argument is the new one.
    Indirect { changes_context: bool },
    /// Entry `imm` of the helper table.
    Helper,
    /// A System V function whose address is the first argument.
    Code,
}

impl Callee {
    #[inline]
    pub fn convention(self) -> Convention {
        if matches!(self, Callee::Helper | Callee::Code) { Convention::Script } else { Convention::Wasm }
    }
}

/// The *source* of an instruction is its right operand, or else the memory at its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Defines a parameter that arrives in a register.
    Parameter(Reg),
    /// Reads word `imm` of the arguments on the stack.
    StackParameter,
    /// Extends `width` bits of the source.
    Load,
    Store,
    /// Combines the left operand or the immediate into memory.
    Modify(Alu),
    Alu(Alu),
    Lea,
    Mul,
    MulHigh {
        signed: bool,
    },
    Divide {
        signed: bool,
        remainder: bool,
    },
    Neg,
    Not,
    AndNot,
    Shift(Shift),
    /// BMI2's three-operand shift or rotation of the source, by the left operand or the immediate.
    FreeShift(Shift),
    Clz,
    Ctz,
    Popcnt,
    Set,
    Select,

    FloatBinary(FloatOp),
    FloatUnary(FloatOp),
    /// With the rounding mode in `imm`.
    Round,
    MinMax {
        is_max: bool,
    },
    Abs,
    FloatNeg,
    CopySign,
    /// From an integer of `width`.
    ToFloat,
    /// To an integer of `width`.
    Truncate,
    ToInt32,
    /// Between a general and a float register.
    MoveBits,

    Call(Callee, CallFlags),
    /// A cell of `imm` bytes.
    Allocate,
    TrapIf(TrapCode),
    DeoptIf,
    Checked(Alu),
    CheckedMul,

    Goto,
    Branch,
    /// Through table `imm`.
    Switch,
    Return,
    Trap(TrapCode),
    Deopt,
}

/// Which register the result may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Any, for it is written after all operands are read.
    Any,
    /// The left operand is copied to it first, so it is that operand's register or no other's.
    Tied,
    /// As `Tied`, but the operands may be exchanged.
    Commutative,
    /// No operand's.
    Distinct,
    Fixed(Reg),
}

/// Part of one of the pools of [`Lir`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// Whether the operation is on 64 bits, or doubles.
    pub wide: bool,
    /// Of the source or the store.
    pub width: Width,
    pub test: Test,
    pub cond: Cond,
    pub has_imm: bool,
    /// The logarithm of the index's factor.
    pub scale: u8,
    pub output: Output,
    /// A bit for each operand that may be read from its home instead of a register.
    pub from_home: u8,
    /// How many general registers it needs for itself. The second takes the place of the result.
    pub temps: u8,
    pub def: Value,
    pub uses: [Value; 4],
    pub imm: i32,
    pub disp: i32,
    /// Its entry in [`Lir::sites`], or [`Inst::NO_SITE`].
    pub site: u32,

    /// From liveness: a bit for each operand that dies here, and [`Inst::UNUSED_RESULT`].
    pub kills: u8,
    /// From allocation. Selection fills in pinned registers that stand for no value, such as the memory base.
    pub regs: [Reg; 4],
    pub out: Reg,
    pub temp: Reg,
}

const _: () = assert!(size_of::<Inst>() <= 52);

impl Inst {
    pub const NO_SITE: u32 = u32::MAX;
    pub const UNUSED_RESULT: u8 = 1 << 4;

    #[inline]
    pub fn new(op: Op, ty: Type, def: Value) -> Inst {
        Inst {
            op,
            wide: ty.bits() == 64,
            width: Width::of(ty),
            test: Test::Compare,
            cond: Cond::NOT_EQUAL,
            has_imm: false,
            scale: 0,
            output: Output::Any,
            from_home: 1 << RIGHT,
            temps: 0,
            def,
            uses: [Value::NONE; 4],
            imm: 0,
            disp: 0,
            site: Inst::NO_SITE,
            kills: 0,
            regs: [Reg::NONE; 4],
            out: Reg::NONE,
            temp: Reg::NONE,
        }
    }

    #[inline]
    pub fn set_imm(&mut self, imm: i32) {
        (self.has_imm, self.imm) = (true, imm);
    }

    /// The registers that it destroys, and the operand that is read early enough to be in one of them.
    #[inline]
    pub fn clobbers(&self) -> (RegSet, usize) {
        match self.op {
            Op::Divide { .. } | Op::MulHigh { .. } => (const { RegSet::of([RAX, RDX]) }, LEFT),
            Op::Shift(_) if !self.has_imm => (const { RegSet::of([RCX]) }, RIGHT),
            Op::Call(callee, _) => {
                ((RegSet::GENERAL | RegSet::FLOAT) - registers::preserved(callee.convention()), LEFT)
            }
            _ => (RegSet::EMPTY, LEFT),
        }
    }
}

/// One of any number of operands, each of which may be anywhere.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Value,
    /// From liveness.
    pub dies: bool,
    /// From allocation.
    pub reg: Reg,
}

/// The operands of a call or a deoptimisation.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub arguments: Span,
    /// Where the places of the arguments start in [`Lir::argument_places`].
    pub places: u32,
    /// The values of the frame state that are not constants, in preorder. They outlive the instruction.
    pub state: Span,
    pub frame_state: Value,
    pub reason: Option<u32>,
    /// From allocation: what an out-of-line call must save.
    pub live: RegSet,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    pub insts: Span,
    /// The operands that its label defines.
    pub incoming: Span,
    /// The operands that its `Goto` carries, one for each incoming value of the target.
    pub outgoing: Span,
}

/// Where a value is when it is in no allocated register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Slot,
    /// Nowhere: it is made again, or read from the constant pool.
    Constant,
    Pinned(Reg),
}

#[derive(Default)]
pub struct Lir {
    pub insts: Vec<Inst>,
    pub blocks: Table<BlockId, Block>,
    pub operands: Vec<Operand>,
    pub sites: Vec<Site>,
    pub argument_places: Vec<Argument>,
    /// Sets of constants, filled up by repeating the last.
    pub choices: Vec<[i32; MAX_CHOICES]>,
    pub homes: Table<Value, Home>,
    /// The words at the bottom of the frame in which calls pass arguments.
    pub outgoing_words: u32,
    pub has_calls: bool,
    pub changes_context: bool,
    pub uses_number_tag: bool,
}

impl Lir {
    #[inline]
    pub fn list(&self, span: Span) -> &[Operand] {
        &self.operands[span.range()]
    }

    #[inline]
    pub fn site(&self, inst: &Inst) -> Option<Site> {
        self.sites.get(inst.site as usize).copied()
    }

    /// The arguments of a call, each with its place.
    #[inline]
    pub fn arguments(&self, site: Site) -> impl Iterator<Item = (Operand, Argument)> {
        self.list(site.arguments).iter().copied().zip(self.argument_places[site.places as usize..].iter().copied())
    }

    /// Calls `visit` with every value that `inst` reads, but for those that a jump carries.
    #[inline]
    pub fn for_each_use(&self, inst: &Inst, mut visit: impl FnMut(Value)) {
        inst.uses.into_iter().filter(|&value| value != Value::NONE).for_each(&mut visit);
        if let Some(site) = self.site(inst) {
            self.list(Span { end: site.state.end, ..site.arguments }).iter().for_each(|operand| visit(operand.value));
        }
    }
}

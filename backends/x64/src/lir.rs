//! The x86 instructions of the LIR.
//!
//! An instruction that reads the flags includes the comparison that sets them, so no flag is ever live where the
//! allocator inserts a move.

use std::ops::{Deref, DerefMut};

pub use shoreline_backend_common::lir::{IF_FALSE, IF_TRUE, LEFT, RIGHT};
use shoreline_backend_common::lir::{Operands, Output};
use shoreline_ir_core::{CallFlags, Convention, TrapCode, Type, Value, Width};

use crate::X64;
use crate::registers::{self, Reg};
use crate::sse::Sse;

// `LEFT` is the first operand, or the value that a store writes. `RIGHT` is the register-or-memory operand, unless the
// instruction has an address. A `Select` has no address, and keeps its two values in the address's operands.
pub const BASE: usize = IF_TRUE;
pub const INDEX: usize = IF_FALSE;
/// The third vector of an instruction that has three, and therefore no address.
pub const THIRD: usize = BASE;

pub type Lir = shoreline_backend_common::lir::Lir<X64>;

/// The logarithm of the largest factor by which an address multiplies its index.
pub const MAX_SCALE: u8 = 3;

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
    /// Whether the source equals one of the instruction's [`Inst::choices`].
    AnyOf,
    /// `ptest`: equal if the two vectors share no bit, and below if the left has every bit of the source.
    Vectors,
    /// Equal if no lane of `width` in the source is zero.
    Lanes,
    /// Equal if the source is a reference that has a type. The displacement is where the context has its descriptor, and
    /// the number is the offset of that in a display, or zero for a final type.
    Descriptor(NoAddress),
    /// Above or equal if the source is null or an `i31`.
    NullOrI31,
    /// Less if the source is null or a number of the host's.
    NullOrHost,
}

/// How a test of a descriptor deals with a reference that has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoAddress {
    Fails,
    PassesIfNull,
    /// It can only be null, and a failure traps.
    Faults,
}

/// The discriminants of these four are the instructions' encodings.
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
    /// The left operand if it is less, and otherwise the right.
    Min = 0x5D,
    Div = 0x5E,
    Max = 0x5F,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest = 0,
    Down = 1,
    Up = 2,
    TowardsZero = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A function of the module.
    Function,
    /// The first argument is the address. If the context changes, the second argument is the new one.
    Indirect { changes_context: bool },
    /// An entry of the helper table.
    Helper,
    /// A System V function whose address is the first argument.
    Code,
}

impl Callee {
    #[inline]
    pub fn convention(self) -> Convention {
        match self {
            Callee::Function | Callee::Indirect { .. } => Convention::Wasm,
            Callee::Helper | Callee::Code => Convention::Script,
        }
    }
}

/// The *source* of an instruction is its right operand, or else the memory at its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Op {
    /// Defines a parameter that arrives in a register.
    Parameter,
    /// Reads a word of the arguments on the stack.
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
    /// The result's register chooses between the quotient and the remainder.
    Divide {
        signed: bool,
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
    Round(Rounding),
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
    Packed(Sse),

    Call(Callee, CallFlags),
    /// Of as many bytes as the left operand says, if there is one. In WebAssembly the displacement is where the
    /// context has the object's descriptor.
    Allocate,
    TrapIf(TrapCode),
    /// Makes a fault at null the trap. It reads at its address, or has none and leaves that to an access that follows.
    NullCheck(TrapCode),
    DeoptIf,
    Checked(Alu),
    CheckedMul,

    Goto,
    Branch,
    Switch,
    /// With the result, if there is one, in this register.
    Return(Reg),
    /// Follows a call. It is no code but the jump to its first successor.
    Catch,
    Throw,
    /// Its arguments are placed as a call's.
    TailCall(Callee),
    Trap(TrapCode),
    Deopt,
}

/// The one number that an instruction carries. Only the accessors of [`Inst`] can read it, each for its own operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number(u32);

/// It dereferences to its operands.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub operands: Operands,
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
    /// Whether the address is an index into linear memory, which wraps at 32 bits.
    pub wraps: bool,
    pub disp: i32,
    pub number: Number,
}

const _: () = assert!(size_of::<Inst>() <= 56);

impl Deref for Inst {
    type Target = Operands;

    #[inline]
    fn deref(&self) -> &Operands {
        &self.operands
    }
}

impl DerefMut for Inst {
    #[inline]
    fn deref_mut(&mut self) -> &mut Operands {
        &mut self.operands
    }
}

impl Inst {
    #[inline]
    pub fn new(op: Op, ty: Type, def: Value) -> Inst {
        Inst {
            operands: Operands::new(def),
            op,
            wide: ty.bits() == 64,
            width: Width::of(ty),
            test: Test::Compare,
            cond: Cond::NOT_EQUAL,
            has_imm: false,
            scale: 0,
            wraps: false,
            disp: 0,
            number: Number(0),
        }
    }

    #[inline]
    pub fn with_output(mut self, output: Output) -> Inst {
        self.output = output;
        self
    }

    #[inline]
    pub fn set_imm(&mut self, imm: i32) {
        (self.has_imm, self.number) = (true, Number(imm as u32));
    }

    #[inline]
    pub fn imm(&self) -> i32 {
        debug_assert!(self.has_imm);
        self.number.0 as i32
    }

    #[inline]
    pub fn stack_parameter(word: u32, ty: Type, def: Value) -> Inst {
        Inst { number: Number(word), ..Inst::new(Op::StackParameter, ty, def) }
    }

    #[inline]
    pub fn parameter_word(&self) -> u32 {
        debug_assert_eq!(self.op, Op::StackParameter);
        self.number.0
    }

    /// `index` is that of the function or the helper. Other callees have none.
    #[inline]
    pub fn call(callee: Callee, index: u32, flags: CallFlags, ty: Type, def: Value) -> Inst {
        let inst = Inst { number: Number(index), ..Inst::new(Op::Call(callee, flags), ty, def) };
        inst.with_output(Output::Fixed(registers::result(ty)))
    }

    #[inline]
    pub fn callee_index(&self) -> u32 {
        debug_assert!(matches!(
            self.op,
            Op::Call(Callee::Function | Callee::Helper, _) | Op::TailCall(Callee::Function)
        ));
        self.number.0
    }

    pub fn tail_call(callee: Callee, index: u32, stack_words: u32) -> Inst {
        let inst = Inst::new(Op::TailCall(callee), Type::Void, Value::NONE);
        Inst { number: Number(index), disp: stack_words as i32, ..inst }
    }

    /// How many words the arguments of a tail call take on the stack.
    pub fn stack_words(&self) -> u32 {
        debug_assert!(matches!(self.op, Op::TailCall(_)));
        self.disp as u32
    }

    /// For a tail call that its function's caller may not be prepared for, the words that the call asks for instead.
    /// `own_words` are those of the function's parameters.
    pub fn relay_words(&self, own_words: u32) -> Option<u32> {
        let changes_context: bool = self.op == Op::TailCall(Callee::Indirect { changes_context: true });
        (changes_context || self.stack_words() > own_words).then(|| self.stack_words().next_power_of_two())
    }

    #[inline]
    pub fn allocate(cell: NewCell, ty: Type, def: Value) -> Inst {
        let number: Number = Number(u32::from(cell.bytes) | u32::from(cell.unwritten) << 16);
        let mut inst = Inst { number, ..Inst::new(Op::Allocate, ty, def) };
        inst.temps = 1;
        inst
    }

    #[inline]
    pub fn new_cell(&self) -> NewCell {
        debug_assert_eq!(self.op, Op::Allocate);
        NewCell { bytes: self.number.0 as u16, unwritten: (self.number.0 >> 16) as u16 }
    }

    /// See [`Test::Descriptor`].
    #[inline]
    pub fn set_descriptor_test(&mut self, no_address: NoAddress, descriptor: u32, display_entry: u32) {
        (self.test, self.disp, self.number) = (Test::Descriptor(no_address), descriptor as i32, Number(display_entry));
        self.temps = 1;
    }

    #[inline]
    pub fn display_entry(&self) -> u32 {
        debug_assert!(matches!(self.test, Test::Descriptor(_)));
        self.number.0
    }

    #[inline]
    pub fn switch(table: u32, index: Value) -> Inst {
        let mut inst = Inst { number: Number(table), ..Inst::new(Op::Switch, Type::I32, Value::NONE) };
        inst.uses[INDEX] = index;
        inst.temps = 2;
        inst
    }

    /// Its entry in the unit's switch tables.
    #[inline]
    pub fn switch_table(&self) -> usize {
        debug_assert_eq!(self.op, Op::Switch);
        self.number.0 as usize
    }

    /// Makes it test whether its source is one of `choices`.
    pub fn set_choices(&mut self, choices: Choices, notes: &mut Notes) {
        (self.test, self.number) = (Test::AnyOf, Number(notes.choices.len() as u32));
        notes.choices.push(choices);
    }

    pub fn choices<'a>(&self, notes: &'a Notes) -> &'a Choices {
        debug_assert_eq!(self.test, Test::AnyOf);
        &notes.choices[self.number.0 as usize]
    }
}

/// What an `Allocate` makes.
#[derive(Clone, Copy)]
pub struct NewCell {
    /// Zero if an operand gives the size.
    pub bytes: u16,
    /// Of a short cell, a bit for each granule that must be zeroed. A longer one is zeroed whole.
    pub unwritten: u16,
}

impl NewCell {
    pub const LONGEST_SHORT: u16 = 192;

    #[inline]
    pub fn is_short(self) -> bool {
        (1..=NewCell::LONGEST_SHORT).contains(&self.bytes)
    }
}

/// A set of constants, filled up by repeating the last.
pub type Choices = [i32; MAX_CHOICES];

/// What selection tells emission about the whole function.
#[derive(Default)]
pub struct Notes {
    choices: Vec<Choices>,
    pub has_calls: bool,
    pub changes_context: bool,
    pub uses_number_tag: bool,
}

impl Notes {
    pub fn clear(&mut self) {
        self.choices.clear();
        (self.has_calls, self.changes_context, self.uses_number_tag) = (false, false, false);
    }
}

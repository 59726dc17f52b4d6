//! The one operator table: what each operator takes, what it does, and when it is lowered away.

use super::{Effects, Format};

/// What an operator requires of one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// The operator's result type.
    Same,
    /// The type that [`super::Operator::operand_type`] gives.
    Operand,
    I32,
    I64,
    F64,
    Tagged,
    Ref,
    V128,
    /// The [scalar](crate::vector::Lanes::scalar) of the operator's lanes.
    Lane,
    /// A raw pointer or a cell.
    Base,
    /// A value of any type.
    Any,
    /// A frame state.
    State,
    /// Any number of further inputs.
    Rest,
}

/// How far an operator is from the machine. Lowering removes the levels from the top down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The backend accepts it.
    Machine,
    /// Carries its own checks, or knows how JavaScript values are tagged.
    Checked,
    /// A JavaScript operator with its feedback.
    Generic,
    /// Gives structure to `Bytecode` or to one IR, and never reaches the backend.
    Structure,
}

pub(super) struct Row {
    pub name: &'static str,
    pub inputs: &'static [Input],
    pub level: Level,
    pub format: Format,
}

/// A table that an opcode indexes without a check.
const fn for_every_byte<T: Copy>(entries: &[T]) -> [T; 256] {
    let mut table: [T; 256] = [entries[0]; 256];
    table.split_at_mut(entries.len()).0.copy_from_slice(entries);
    table
}

macro_rules! format_or_plain {
    () => {
        Format::Plain
    };
    ($format:ident) => {
        Format::$format
    };
}

/// A row is an opcode, the format of its parameters if it has any, its inputs, and its effects.
macro_rules! operators {
    ($($level:ident {
        $($(#[$doc:meta])* $name:ident $(($format:ident))? [$($input:ident),*] $($effect:ident)|*;)*
    })*) => {
        /// What an operation does. [`super::Operator`] adds its type and parameters.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Opcode { $($($(#[$doc])* $name,)*)* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$($(Opcode::$name,)*)*];
        }

        pub(super) static ROWS: [Row; Opcode::ALL.len()] = [$($(Row {
            name: stringify!($name),
            inputs: &[$(Input::$input),*],
            level: Level::$level,
            format: format_or_plain!($($format)?),
        },)*)*];

        /// Apart from the rows, because passes read these for every operation.
        pub(super) static EFFECTS: [Effects; 256] = for_every_byte(&[$($(Effects::NONE$(.with(Effects::$effect))*,)*)*]);
        pub(super) static LEVELS: [Level; 256] = for_every_byte(&[$($(ROWS[Opcode::$name as usize].level,)*)*]);
    };
}

operators! {
    Machine {
        /// Each container keeps the 64 bits itself, zero-extended. A vector's are an index into the unit's pool.
        Const [];
        Param(Parameter) [];
        /// The pointer to the instance or script context.
        Context [];
        /// One input for each predecessor, in their order. A loop's are the entry and then the back edge.
        Phi [Rest];

        Add [Same, Same] COMMUTES;
        Sub [Same, Same];
        Mul [Same, Same] COMMUTES;
        /// The upper half of the signed product. `I64` only.
        MulHighS [Same, Same] COMMUTES;
        /// The upper half of the unsigned product. `I64` only.
        MulHighU [Same, Same] COMMUTES;
        And [Same, Same] COMMUTES;
        Or [Same, Same] COMMUTES;
        Xor [Same, Same] COMMUTES;
        /// Shifts and rotations take their count modulo the width.
        Shl [Same, Same];
        ShrS [Same, Same];
        ShrU [Same, Same];
        Rotl [Same, Same];
        Rotr [Same, Same];
        Clz [Same];
        Ctz [Same];
        Popcnt [Same];
        /// The machine's divisions. Earlier guards exclude a zero divisor and overflow.
        QuotientS [Same, Same] GUARDED;
        QuotientU [Same, Same] GUARDED;
        ModuloS [Same, Same] GUARDED;
        ModuloU [Same, Same] GUARDED;

        /// Comparisons give 0 or 1. `Eq` and `Ne` also compare the bits of tagged values and references.
        Eq(Operand) [Operand, Operand] COMMUTES | COMPARES;
        Ne(Operand) [Operand, Operand] COMMUTES | COMPARES;
        LtS(Operand) [Operand, Operand] COMPARES;
        LeS(Operand) [Operand, Operand] COMPARES;
        LtU(Operand) [Operand, Operand] COMPARES;
        LeU(Operand) [Operand, Operand] COMPARES;
        FEq(Operand) [Operand, Operand] COMMUTES | COMPARES;
        FNe(Operand) [Operand, Operand] COMMUTES | COMPARES;
        FLt(Operand) [Operand, Operand] COMPARES;
        FLe(Operand) [Operand, Operand] COMPARES;
        IsNull [Ref] COMPARES;
        /// Whether a reference has [`super::Operator::tested_type`]. It is safe on any reference, so it may float.
        IsType(TypeTest) [Ref] COMPARES;
        /// Condition, value if true, value if false.
        Select [I32, Same, Same];

        FAdd [Same, Same] COMMUTES;
        FSub [Same, Same];
        FMul [Same, Same] COMMUTES;
        FDiv [Same, Same];
        /// A NaN wins, and -0 is less than +0, as both WebAssembly and JavaScript require.
        FMin [Same, Same] COMMUTES;
        FMax [Same, Same] COMMUTES;
        FCopySign [Same, Same];
        FAbs [Same];
        FNeg [Same];
        FSqrt [Same];
        FCeil [Same];
        FFloor [Same];
        FTrunc [Same];
        FNearest [Same];

        /// The low half of an `I64`.
        Wrap [I64];
        ExtendS [I32];
        ExtendU [I32];
        /// Extends the sign of the low [`super::Operator::width`] bits.
        SignExtend(Extension) [Same];
        /// Signed integer to float.
        ConvertS(Operand) [Operand];
        /// `F32` to `F64`, or back.
        FResize(Operand) [Operand];
        /// Float to signed integer, towards zero. A NaN or a value out of range gives the least integer.
        TruncateRaw(Operand) [Operand];
        /// JavaScript's ToInt32: truncation modulo 2^32, and 0 for NaN and the infinities.
        ToInt32 [F64];
        /// The same bits as another type of the same size.
        Bitcast(Operand) [Operand];

        /// Reads linear memory at an unsigned index plus a constant offset.
        Load(Linear) [I32] READS | TRAPS;
        /// A load that is proved to be in bounds, and so may float.
        LoadInBounds(Linear) [I32] READS;
        /// Index, value.
        Store(Linear) [I32, Any] WRITES | TRAPS;
        /// Reads a [`super::Field`] that exists wherever its base does, such as a global.
        LoadState(Field) [Base] READS;
        /// Writes a field that can be seen after a trap, so it keeps its order among operations that may trap.
        StoreState(Field) [Base, Any] WRITES | ORDERED;
        /// Reads a field that exists wherever its base does and never changes.
        LoadFixed(Field) [Base];
        /// Reads a field that earlier guards or branches showed to exist.
        LoadField(Field) [Base] READS | GUARDED;
        StoreField(Field) [Base, Any] WRITES;
        /// Reads at base + field offset + unsigned index * width.
        LoadElement(Field) [Base, I32] READS | GUARDED;
        /// Base, index, value.
        StoreElement(Field) [Base, I32, Any] WRITES;
        /// A fresh cell, of a multiple of 16 bytes. The fields that the collector reads must be stored before the
        /// next safepoint. Accesses to one offset should have one width, or escape analysis gives up.
        /// A `Ref` is zeroed, and has the descriptor of [`super::Operator::allocated_type`] already.
        Allocate(Allocation) [] ALLOCATES | ORDERED;
        /// As an `Allocate` of a `Ref`, of a size that may be unknown or large. One that is too large is a trap.
        AllocateSized(NewObject) [I64] ALLOCATES | ORDERED;
        /// A `LoadField` of an array's length, which is below 2^31.
        LoadLength(Field) [Base] READS | GUARDED;
        /// No code. In the sea it keeps an access that may trap apart from the stores of other alias classes.
        Fence [] ORDERED;

        /// Calls a function of this module. Only the first result is a value: the frontend passes any others
        /// through memory.
        Call(Function) [Rest] CALLS | ORDERED;
        /// Code pointer, the callee's context, arguments.
        CallIndirect [I64, I64, Rest] CALLS | ORDERED;
        /// Calls `extern "C" fn(context, arguments...)`, an entry of the context's helper table.
        /// See [`super::CallFlags`].
        CallHelper(Helper) [Rest] CALLS | ORDERED;
        /// Calls a helper whose result depends on its arguments alone.
        CallPure(PureHelper) [Rest];
        /// Code pointer, arguments. Calls `extern "C" fn(context, arguments...)`, such as a JavaScript function.
        /// See [`super::CallFlags`].
        CallCode(Code) [I64, Rest] CALLS | ORDERED;

        /// Traps with [`super::Operator::trap`] if the condition holds (fails, when negated).
        TrapIf(Trap) [I32] TRAPS | ORDERED;
        /// Leaves for the interpreter if the condition holds (fails, when negated).
        DeoptIf(Reason) [I32, State] DEOPTS | ORDERED;
        /// `I32` arithmetic that deoptimises on overflow.
        CheckedAdd(Reason) [I32, I32, State] DEOPTS | ORDERED;
        CheckedSub(Reason) [I32, I32, State] DEOPTS | ORDERED;
        CheckedMul(Reason) [I32, I32, State] DEOPTS | ORDERED;
        /// The values of an interpreter frame, which only the frontend understands. An input is `Tagged`, an `I32` or
        /// `F64` that stands for a number, a `VirtualObject`, a `StateValues`, or the `FrameState` of the caller.
        FrameState(Frame) [Rest];
        /// Values that many frame states share, and further `StateValues`. Its cost does not grow with its users: each
        /// value has one place for all of them, and an object that it names escapes.
        StateValues(Frame) [Rest];
        /// A removed allocation, to be rebuilt on deoptimisation from its `VirtualField` inputs.
        VirtualObject(VirtualObject) [Rest];
        /// The value of a field. If the field is tagged, an `I32` or `F64` stands for a number.
        VirtualField(VirtualField) [Any];

        Goto [] ENDS;
        /// To the first successor if the condition holds, else to the second.
        Branch(Branch) [I32] ENDS;
        /// Through a switch table, on an unsigned index.
        Switch(Switch) [I32] ENDS;
        /// Stands directly after a `Call` or `CallIndirect`. To the first successor if that returned, and to the second
        /// if it threw, where the call's value means nothing. It is no test: the unwinder goes to the second.
        Catch [] ENDS;
        /// No value or one.
        Return [Rest] ENDS;
        /// Hands an exception to the nearest caller whose call has a `Catch`.
        Throw [Base] ENDS;
        /// As a `Call` and a `Return` of its value, but a chain of these takes a bounded amount of stack.
        TailCall(Function) [Rest] ENDS;
        /// The same for a `CallIndirect`.
        TailCallIndirect [I64, I64, Rest] ENDS;
        Trap(Trap) [] ENDS | TRAPS;
        Deopt(Reason) [State] ENDS | DEOPTS;

        /// Vector operators work lane by lane. [`Opcode::possible_lanes`] says on which, and which can be relaxed.
        VAdd(Lanes) [Same, Same] COMMUTES;
        VSub(Lanes) [Same, Same];
        VMul(Lanes) [Same, Same] COMMUTES;
        VDiv(Lanes) [Same, Same];
        /// `a * b + c`, rounded once or twice: the processor decides.
        VMulAdd(Lanes) [Same, Same, Same];
        VAddSat(Lanes) [Same, Same] COMMUTES;
        VSubSat(Lanes) [Same, Same];
        /// As `FMin` on floats. Relaxed, it is `a < b ? a : b`.
        VMin(Lanes) [Same, Same];
        /// As `FMax` on floats. Relaxed, it is `a > b ? a : b`.
        VMax(Lanes) [Same, Same];
        /// Rounds up.
        VAverage(Lanes) [Same, Same] COMMUTES;
        /// The rounded product of fractions of 15 bits. It saturates, or wraps if it is relaxed.
        VMulQ15(Lanes) [Same, Same] COMMUTES;
        /// Sums the products of neighbours into lanes twice as wide. On `U8` the right input is signed, and the
        /// sums saturate.
        VDot(Lanes) [Same, Same];
        /// Sums neighbours into lanes twice as wide.
        VAddPairs(Lanes) [Same];
        VAbs(Lanes) [Same];
        VSqrt(Lanes) [Same];
        VRound(LaneRounding) [Same];
        VPopcnt(Lanes) [Same];
        /// The count is taken modulo the width of a lane.
        VShl(Lanes) [Same, I32];
        VShr(Lanes) [Same, I32];
        /// Comparisons fill a lane with ones where they hold.
        VEq(Lanes) [Same, Same] COMMUTES;
        VLt(Lanes) [Same, Same];
        VLe(Lanes) [Same, Same];
        VAnd [Same, Same] COMMUTES;
        VOr [Same, Same] COMMUTES;
        VXor [Same, Same] COMMUTES;
        /// `a & !b`.
        VAndNot [Same, Same];
        /// Mask, bits where it has ones, bits where it has zeros.
        VSelect [Same, Same, Same];
        /// As `VSelect`, but the top bit of each lane of the mask chooses the whole lane.
        VBlend(Lanes) [Same, Same, Same];
        /// Widens the lanes of one half.
        VExtendLow(Lanes) [Same];
        VExtendHigh(Lanes) [Same];
        /// Saturates the signed lanes of both inputs to its own, which are half as wide.
        VNarrow(Lanes) [Same, Same];
        /// Converts as many lanes as both shapes have; the rest are zero. To integers it saturates, or is as
        /// `TruncateRaw` if it is relaxed.
        VConvert(LaneConversion) [Same];
        VSplat(Lanes) [Lane];
        VExtract(Lane) [V128];
        VReplace(Lane) [Same, Lane];
        /// Each byte of the mask, which is in [`crate::Unit::vectors`], chooses one of the 32 of the inputs.
        VShuffle(Shuffle) [Same, Same];
        /// Bytes, indices. An index from 16 on gives zero. Relaxed, one from 128 on does, and the others wrap.
        VSwizzle(Lanes) [Same, Same];
        /// Whether any bit is set.
        VAnyTrue [V128];
        /// Whether no lane is zero.
        VAllTrue(Lanes) [V128];
        /// The top bit of each lane.
        VBitmask(Lanes) [V128];
    }
    Checked {
        /// WebAssembly's divisions.
        DivS [Same, Same] TRAPS | ORDERED;
        DivU [Same, Same] TRAPS | ORDERED;
        RemS [Same, Same] TRAPS | ORDERED;
        RemU [Same, Same] TRAPS | ORDERED;
        /// WebAssembly's conversions from float to integer.
        TruncateS(Operand) [Operand] TRAPS | ORDERED;
        TruncateU(Operand) [Operand] TRAPS | ORDERED;
        SaturateS(Operand) [Operand];
        SaturateU(Operand) [Operand];
        /// Unsigned integer to float.
        ConvertU(Operand) [Operand];

        /// The `i31` with the low bits of its input.
        TagI31 [I32];
        /// The bits of an `i31`, zero-extended.
        UntagI31 [Ref];

        IsInt32 [Tagged] COMPARES;
        IsNumber [Tagged] COMPARES;
        /// True of pointers, and of the hole.
        IsCell [Tagged] COMPARES;
        TagInt32 [I32];
        /// The number in either representation. A NaN must be one that arithmetic produces, but for
        /// [`crate::Unit::has_any_nan`].
        TagFloat64 [F64];
        /// From 0 or 1.
        TagBoolean [I32];
        /// The payload of a tagged `I32`, and meaningless for any other value.
        UntagInt32 [Tagged];
        /// Untags an `I32`, or deoptimises.
        CheckInt32(Reason) [Tagged, State] DEOPTS | ORDERED;
        /// Untags either kind of number as an `F64`, or deoptimises.
        CheckNumber(Reason) [Tagged, State] DEOPTS | ORDERED;
        /// Converts exactly, or deoptimises. -0 is not exact.
        CheckExactInt32(Reason) [F64, State] DEOPTS | ORDERED;
        /// JavaScript's `/` and `%`. They deoptimise unless the result is an `I32`.
        CheckedDiv(Reason) [I32, I32, State] DEOPTS | ORDERED;
        CheckedMod(Reason) [I32, I32, State] DEOPTS | ORDERED;
    }
    Generic {
        /// Left, right, context, frame state: see [`super::Operator::js_binary`].
        JsBinary(JsBinary) [Tagged, Tagged, I64, State] CALLS | ORDERED;
    }
    Structure {
        /// `Bytecode`: reads a variable.
        Get(Variable) [];
        /// `Bytecode`: writes a variable.
        Set(Variable) [Any] ORDERED;
        /// `Bytecode`: binds a label. Reachable code before it falls in.
        Label(Label) [] ORDERED;
        /// `Bytecode`: goes forward to a label.
        Jump(Label) [] ENDS;
        /// `Bytecode`: goes forward to a label if the condition holds (fails, when negated), else falls through.
        JumpIf(JumpIf) [I32] ORDERED;
        /// `Bytecode`: goes forward to a label if the call directly before it threw. It becomes a `Catch`.
        JumpIfThrown(Label) [] ORDERED;
        /// The header of a loop, in `Bytecode` and in the sea.
        Loop(Loop) [Rest] ORDERED;
        /// `Bytecode`: the one back edge of a loop, taken if this point is reachable.
        EndLoop(Loop) [] ENDS;

        /// Sea: the first control and the first memory.
        Start [] ORDERED;
        /// Sea: keeps every exit and loop alive.
        End [Rest] ORDERED;
        /// Sea: merges control.
        Region [Rest] ORDERED;
        /// Sea: one successor of a `Branch`, `Switch` or `Catch`.
        Proj(Successor) [] ORDERED;
        /// Sea: merges the memory of some alias classes.
        MemoryPhi(Classes) [Rest];
        /// Sea: its first input, with the type that it has below the control that pins it. See [`super::CastKind`].
        Cast(Cast) [Same, Rest] GUARDED;
        /// Sea: a `CheckedAdd`, `CheckedSub` or `CheckedMul` without control or frame state.
        FloatingAdd [I32, I32];
        FloatingSub [I32, I32];
        FloatingMul [I32, I32];
        /// Sea: where the source had a floating check, and the frame state through which it can leave there.
        Checkpoint(Reason) [I32, State] DEOPTS | ORDERED;
        /// Unreachable, or removed.
        Dead [];
    }
}

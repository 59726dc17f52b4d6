//! The instruction set. Destructuring, spread, classes, `finally` and the rest are desugared into it.

use serde::{Deserialize, Serialize};

use super::{
    CallSlot, CasesId, ChildId, ConstantId, Coroutine, ElementSlot, GlobalId, LiteralId, Operation, Pc, PropertySlot,
    Reg, TypeSlot,
};

/// One instruction. Failed assignments and deletions throw if [`super::Template::strict`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Instruction {
    /// `dst = src`.
    Move { dst: Reg, src: Reg },
    /// `dst = value`.
    LoadInt { dst: Reg, value: i32 },
    /// `dst = value`.
    LoadOddball { dst: Reg, value: Oddball },
    /// `dst = constant`.
    LoadConstant { dst: Reg, constant: ConstantId },

    /// `dst = left op right`. Records both operands, and overflow if two int32 gave something else.
    Binary { op: BinaryOp, dst: Reg, left: Reg, right: Reg, slot: TypeSlot },
    /// `dst = op src`. Records the operand, and overflow if an int32 gave some other number.
    Unary { op: UnaryOp, dst: Reg, src: Reg, slot: TypeSlot },
    /// `dst = left op right`. Records both operands.
    Compare { op: CompareOp, dst: Reg, left: Reg, right: Reg, slot: TypeSlot },
    /// `dst = (test(src) == expected)`. Records the operand.
    Test { test: Test, expected: bool, dst: Reg, src: Reg, slot: TypeSlot },
    /// `dst = value instanceof constructor`. Records `constructor` as a call target.
    InstanceOf { dst: Reg, value: Reg, constructor: Reg, slot: CallSlot },
    /// `dst = key in object`. Unless `is_operator`, it is the check by which `for`-`in` skips deleted keys, which asks a
    /// proxy for the descriptor.
    In { dst: Reg, key: Reg, object: Reg, is_operator: bool },

    /// Goes to `target`. The only instruction that goes backwards, and then to a `LoopHeader`.
    Jump { target: Pc },
    /// Goes to `target` if `test(src) == expected`. Records the operand.
    JumpIf { test: Test, expected: bool, src: Reg, target: Pc, slot: TypeSlot },
    /// Goes to `target` if `(left op right) == expected`. Records both operands.
    JumpIfCompare { op: CompareOp, expected: bool, left: Reg, right: Reg, target: Pc, slot: TypeSlot },
    /// Stands before the tests of `cases`, each of which is a `LoadInt` and a `JumpIfCompare` of `src` with that. If `src`
    /// is a number, it skips those that would fail. Records the operand.
    SkipCases { src: Reg, cases: CasesId, slot: TypeSlot },
    /// Starts each iteration of a loop that covers the code up to, but without, `end`. The loop is entered only
    /// here, but for a coroutine that resumes in it. It counts towards tiering up, and compiled code can take over at it.
    LoopHeader { end: Pc },
    /// Returns `src`; but see [`super::FunctionKind`] for frames entered by `new`.
    Return { src: Reg },
    /// Throws `src`.
    Throw { src: Reg },
    /// Throws a new error.
    ThrowError { kind: ErrorKind, message: ConstantId },
    /// Stops the program, uncatchably: it reached `feature`, which is outside the subset.
    Unsupported { feature: ConstantId },
    /// Throws `ReferenceError: Cannot access 'name' before initialization` if `src` is the hole.
    CheckInitialized { src: Reg, name: ConstantId },

    /// `dst` = the scope that the callee closed over.
    LoadScope { dst: Reg },
    /// `dst` = a new scope of `slots` holes.
    NewScope { dst: Reg, parent: Reg, slots: u32 },
    /// `dst` = a copy of the scope `src`, which has `slots` slots: the next iteration's `let` bindings.
    CloneScope { dst: Reg, src: Reg, slots: u32 },
    /// `dst` = slot `index`, which may be the hole, of the scope `depth` parents above `scope`. If `immutable`,
    /// the slot never changes once it is neither the hole nor `undefined`.
    GetScoped { dst: Reg, scope: Reg, depth: u16, index: u32, immutable: bool },
    /// Slot `index` of the scope `depth` parents above `scope` = `src`.
    SetScoped { src: Reg, scope: Reg, depth: u16, index: u32 },

    /// Throws if the global cannot be declared. A script checks all of its globals before it declares any.
    CheckGlobal { global: GlobalId, kind: GlobalKind },
    /// Declares a global. A `Let` or `Const` is uninitialised; the others become `undefined` unless they exist.
    /// Those of `eval` are `deletable`.
    DeclareGlobal { global: GlobalId, kind: GlobalKind, deletable: bool },
    /// Gives a `let`, `const` or `class` global its first value.
    InitializeGlobal { global: GlobalId, src: Reg },
    /// `dst = global`. Throws `ReferenceError` if it is uninitialised, or absent and not `or_undefined` (`typeof`).
    GetGlobal { dst: Reg, global: GlobalId, or_undefined: bool },
    /// `global = src`. Throws if it is constant or uninitialised; if absent, sloppy code creates it.
    SetGlobal { global: GlobalId, src: Reg },

    /// `dst = object.name`. The name is never an array index.
    GetProperty { dst: Reg, object: Reg, name: ConstantId, slot: PropertySlot },
    /// `object.name = src`. The name is never an array index.
    SetProperty { object: Reg, name: ConstantId, src: Reg, slot: PropertySlot },
    /// Defines an own, writable, enumerable, configurable property, ignoring the prototypes.
    DefineField { object: Reg, name: ConstantId, src: Reg, slot: PropertySlot },
    /// `dst = super.name`: looks from the prototype of `home`, and calls a getter on `this`. Caches on `home`'s shape.
    GetSuper { dst: Reg, home: Reg, this: Reg, name: ConstantId, slot: PropertySlot },
    /// `dst = object[key]`.
    GetElement { dst: Reg, object: Reg, key: Reg, slot: ElementSlot },
    /// `object[key] = src`.
    SetElement { object: Reg, key: Reg, src: Reg, slot: ElementSlot },
    /// Defines an own, configurable property. `key` may be any value.
    Define { object: Reg, key: Reg, src: Reg, kind: PropertyKind, enumerable: bool },
    /// `dst = delete object[key]`.
    Delete { dst: Reg, object: Reg, key: Reg },
    /// `dst` = the prototype of `object`, which is an object.
    GetPrototype { dst: Reg, object: Reg },
    /// `{ __proto__: src }`: sets the prototype of a fresh object if `src` is an object or `null`.
    SetPrototype { object: Reg, src: Reg },
    /// `{ ...src }`: defines the own enumerable properties of `src` on `object`, but for the keys in the `count`
    /// registers from `excluded`. Does nothing for `null` and `undefined`.
    CopyProperties { object: Reg, src: Reg, excluded: Reg, count: u16 },

    /// `dst` = a key unlike any other, which is never inherited and which no enumeration shows.
    NewPrivateName { dst: Reg, description: ConstantId },
    /// `dst = object.#key`. Throws `TypeError` if the object does not have it.
    GetPrivate { dst: Reg, object: Reg, key: Reg, slot: PropertySlot },
    /// `object.#key = src`. Throws `TypeError` if the object does not have it.
    SetPrivate { object: Reg, key: Reg, src: Reg, slot: PropertySlot },
    /// Adds `object.#key`. Throws `TypeError` if the object has it.
    DefinePrivate { object: Reg, key: Reg, src: Reg, slot: PropertySlot },

    /// `dst` = a plain object with the keys of `literal`, and their values in the registers from `first`.
    NewObject { dst: Reg, first: Reg, literal: LiteralId },
    /// `dst` = an array of the `count` registers from `first`, some of which may be the hole.
    NewArray { dst: Reg, first: Reg, count: u16 },
    /// `dst` = a new regular expression of the string `source`, with the bits of [`crate::regexp::Flags`].
    NewRegExp { dst: Reg, source: ConstantId, flags: u8 },
    /// Appends `src`, which may be the hole, to an array that a literal or a spread is building.
    Append { array: Reg, src: Reg },
    /// `dst` = a closure of `function` over `scope`. `coroutine` is that of its template.
    NewClosure { dst: Reg, function: ChildId, scope: Reg, coroutine: Option<Coroutine> },
    /// As `NewClosure`, for a class constructor: also creates its `prototype` object, and links both to the
    /// superclass `parent`, which is the hole without `extends`, and must otherwise be a constructor or `null`.
    NewClass { dst: Reg, function: ChildId, scope: Reg, parent: Reg },
    /// Names a function that has just been made: by its template's name, followed by the primitive `key`.
    NameFunction { function: Reg, key: Reg },
    /// `dst` = an array that shares its elements with the fresh `arguments` object `src`, for sloppy parameters to live
    /// in. An element that the program deletes from the object, or redefines, stays in the array.
    MapArguments { dst: Reg, src: Reg },

    /// `dst = base.call(base + 1, base + 2, ...)` with `count` arguments.
    Call { dst: Reg, base: Reg, count: u16, slot: CallSlot },
    /// `dst = new base(base + 2, ...)` with `count` arguments, and `new.target` in `base + 1`.
    Construct { dst: Reg, base: Reg, count: u16, slot: CallSlot },
    /// As `Call` or `Construct`, with the arguments in the fresh array `base + 2`, which has no holes.
    CallSpread { dst: Reg, base: Reg, construct: bool },
    /// Sloppy `this`: `null` and `undefined` in register 1 become the global object, other primitives are boxed.
    CoerceThis,
    /// `dst = new.target`. Never in a derived constructor, where register 1 holds it.
    LoadNewTarget { dst: Reg },
    /// `dst` = what `operation` gives for the `count` registers from `first`.
    Perform { operation: Operation, dst: Reg, first: Reg, count: u16 },

    /// Starts iterating over `src`, in the two registers from `state`. For an array, a typed array or a string they
    /// become `src` and the int32 0; otherwise the iterator, and anything but a number (its `next` method, say).
    IteratorOpen { state: Reg, src: Reg, slot: ElementSlot },
    /// `dst` = the next value; or, leaving `dst` alone, goes to `done`. Both instructions record the shape of an
    /// array or typed array as `GetElement` does, and anything else as generic.
    IteratorNext { dst: Reg, state: Reg, done: Pc, slot: ElementSlot },
    /// Leaves an iteration early: calls the iterator's `return`, if any. Does nothing if `state + 1` is negative.
    /// If `quiet`, an exception is already on its way, and any from `return` is dropped.
    IteratorClose { state: Reg, quiet: bool },
    /// `dst` = an array of the keys that `for (key in src)` visits; empty for `null` and `undefined`.
    EnumerateKeys { dst: Reg, src: Reg },
}

const _: () = assert!(size_of::<Instruction>() == 16);

/// The constants that are not on the heap and are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Oddball {
    Undefined,
    Null,
    False,
    True,
    /// An uninitialised binding or an absent element; programs never see it.
    Hole,
}

/// Arithmetic and bitwise operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

/// Operators of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum UnaryOp {
    Negate,
    BitNot,
    /// `ToNumeric(src) + 1`.
    Increment,
    /// `ToNumeric(src) - 1`.
    Decrement,
    ToNumber,
    /// As `ToNumber`, but a BigInt stays one.
    ToNumeric,
    /// As in a template string.
    ToString,
    /// Converts an object to a string or symbol, once, for a key that is used twice; leaves primitives alone.
    ToKey,
    TypeOf,
}

/// Comparisons. `!=` and `!==` are the negations of the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum CompareOp {
    Equal,
    StrictEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Predicates on one value. None of them can throw or run code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[repr(u8)]
pub enum Test {
    Truthy,
    /// `null` or `undefined`.
    Nullish,
    Undefined,
    Null,
    Hole,
    Boolean,
    Number,
    String,
    /// A value that is equal to another cell with the same contents.
    StringOrBigInt,
    /// Anything callable.
    Function,
    /// Any object, functions and arrays included; not `null`.
    Object,
    /// What `typeof` calls an object: `null`, or any object that is not callable.
    Data,
}

/// The errors that bytecode raises by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    Type,
    Reference,
}

/// How a script declares a global. Classes are `Let`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GlobalKind {
    Var,
    Function,
    /// The `var` that a function in a sloppy block also is. It gives way to a `Let` or `Const`.
    BlockFunction,
    Let,
    Const,
}

/// What `Define` defines. A getter keeps the existing setter of its key, and the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PropertyKind {
    /// A writable data property.
    Value,
    Getter,
    Setter,
}

//! `CompiledCode`: what the backend gives the runtime. Offsets count from the start of the function.

use crate::{BlockId, Field, TrapCode, Type, Value};

/// One function's machine code, and the tables that running it needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CompiledCode {
    pub bytes: Vec<u8>,
    /// It runs best from a multiple of this.
    pub alignment: u32,
    /// Where the instructions end, and their constants and jump tables start.
    pub data_offset: u32,
    pub relocations: Vec<Relocation>,
    /// In ascending order of offset.
    pub traps: Vec<TrapSite>,
    /// In ascending order of offset. One for each call with a frame state, as are the exits without a reason.
    pub lazy_exits: Vec<LazyExit>,
    pub deopt_exits: Vec<DeoptExit>,
    /// The subtrees that [`DeoptItem::Shared`] stands for, each in preorder.
    pub shared_states: Vec<Vec<DeoptItem>>,
    /// `None` for glue, which no exception passes.
    pub frame: Option<FrameLayout>,
    /// In ascending order of offset. One for each call with a `Catch`.
    pub landings: Vec<Landing>,
    /// What the instructions from each offset on are for, in order. Empty unless the meter keeps origins.
    pub purposes: Vec<(u32, Purpose)>,
}

/// What some machine instructions are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// An operation of `Scheduled`, with those that selection folded into it.
    Operation(Value),
    /// The register allocator's copies.
    Copies,
    /// None: a block starts here.
    Block(BlockId),
    /// The function as a whole, as its prologue and its shared traps are.
    Function,
}

/// What an unwinder must know of a WebAssembly function's frame. It is the same at every call and `Throw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameLayout {
    /// From the stack pointer to the saved registers, above which lies the return address.
    pub bytes: u32,
    /// A bit for each register that the function has saved. The one with the highest number has the lowest address.
    pub saved: u32,
    /// Where it keeps its context, from the stack pointer. Without that, its callees have the same context.
    pub context: Option<u32>,
}

/// Where a function goes on when one of its calls throws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Landing {
    pub return_offset: u32,
    /// It expects the stack pointer and the preserved and pinned registers as they were before the call.
    pub landing_offset: u32,
}

/// A direct call, whose 32-bit displacement at `offset` the linker fills in, relative to `offset + 4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub function: u32,
}

/// An undefined instruction, and the trap that it stands for. Accesses out of bounds are known by their address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TrapSite {
    pub offset: u32,
    pub code: TrapCode,
}

/// A call that must not return to code which was invalidated meanwhile.
///
/// There are no stack maps: the collector scans the stack and the callee-saved registers conservatively.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LazyExit {
    pub return_offset: u32,
    /// Where to return instead.
    pub exit_offset: u32,
}

/// One way out of optimised code into the interpreter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeoptExit {
    /// The reason of the check that failed. `None` after a call, whose result is in `Location::Register(0)`.
    pub reason: Option<u32>,
    /// The tree of the frame state, in preorder.
    pub state: Vec<DeoptItem>,
}

/// A node of a flattened frame state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeoptItem {
    /// A `FrameState` with the frontend's number. The subtrees of its inputs follow.
    Frame {
        id: u32,
        inputs: u32,
    },
    /// A `StateValues` with the frontend's number. The subtrees of its inputs follow.
    Values {
        id: u32,
        inputs: u32,
    },
    /// The subtree at this index of [`CompiledCode::shared_states`].
    Shared(u32),
    /// A `VirtualObject`. Its fields follow. Objects with one identity are the same object.
    Object {
        identity: u32,
        bytes: u32,
        fields: u32,
    },
    /// A `VirtualField`. The subtree of its value follows.
    Field {
        field: Field,
        tagged: bool,
    },
    Value {
        ty: Type,
        location: Location,
    },
}

/// Where a value is at a deoptimisation exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// An index into the registers that the exit saved.
    Register(u8),
    /// Bytes from the frame pointer.
    Frame(i32),
    Constant(u64),
}

//! The interpreter's register bytecode, which frame states name.
//!
//! # Frames
//!
//! A frame is [`Template::registers`] values. On entry, register 0 is the callee, register 1 is `this`
//! (see [`FunctionKind`] for `new`), and the [`Template::parameters`] registers after them are the arguments,
//! padded with `undefined`. Every other register is written before it is read, and register 0 is never written.
//!
//! A call lays out callee, `this` and arguments in the same order from its `base` register. No register from
//! `base` up is read after the call until it is written again, so the callee's frame may start there.
//!
//! Every instruction reads all of its inputs before it writes `dst`, and leaves `dst` alone if it throws.
//!
//! # Scopes
//!
//! Variables that closures capture live in heap scopes: a parent and some slots. Scopes are held in ordinary
//! registers, so there is no current scope to restore after a jump or an exception. A script's own closure has
//! `undefined` for its scope. Top-level declarations of a script are global cells.

mod coroutine;
mod instruction;
mod operands;
mod operation;
mod template;

use serde::{Deserialize, Serialize};

pub use coroutine::{Coroutine, Signal, frame_slot};
pub use instruction::*;
pub use operands::Registers;
pub use operation::Operation;
pub use template::*;

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident($repr:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $repr);

        impl $name {
            /// The position in the table that this indexes.
            #[inline(always)]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices! {
    /// A register of the frame.
    Reg(u16);
    /// A position in [`Template::code`].
    Pc(u32);
    /// A position in [`Template::constants`].
    ConstantId(u32);
    /// A position in [`Template::globals`].
    GlobalId(u32);
    /// A position in [`Template::functions`].
    ChildId(u32);
    /// A position in [`Template::literals`].
    LiteralId(u32);
    /// A position in [`Template::cases`].
    CasesId(u32);
    /// Where an operator records the types that it saw, as a [`crate::feedback::Seen`].
    TypeSlot(u32);
    /// The inline cache of an access to a named property.
    PropertySlot(u32);
    /// The inline cache of an access with a computed key.
    ElementSlot(u32);
    /// Where a call records its targets.
    CallSlot(u32);
}

impl Reg {
    /// The running function.
    pub const CALLEE: Reg = Reg(0);
    /// The receiver.
    pub const THIS: Reg = Reg(1);
    /// The first parameter.
    pub const FIRST_PARAMETER: Reg = Reg(2);

    /// The register `count` places further up.
    #[inline(always)]
    pub const fn plus(self, count: u16) -> Reg {
        Reg(self.0 + count)
    }
}

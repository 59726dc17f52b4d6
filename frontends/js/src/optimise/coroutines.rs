//! Resuming a generator or an async function inside a loop.
//!
//! A body's only novelty is the jump from its start to where it was suspended, which may be in the middle of a loop.
//! `Bytecode` enters a loop only at its header. So such a loop is first translated as straight code, which the jump
//! joins. At its jump back, translation starts over from the header, and now makes the loop:
//!
//! ```text
//! if resumed goto R                if resumed goto R
//! loop { A; if c { yield           A; if c { yield
//!          R: B } }          =>      R: B }
//!                                  loop { A; if c { yield } }
//! ```
//!
//! Nothing is left for the loop to dispatch on, and its phis never see the values of registers that are yet to be
//! restored. Code inside `n` loops is translated at most `n + 1` times, as it is for an entry at a loop.

use super::Translator;
use crate::bytecode::Pc;

impl Translator<'_> {
    /// At the header of a loop: whether a jump from outside goes into it, before its `end`.
    pub(super) fn resumes_before(&self, end: Pc) -> bool {
        let frame = self.frame();
        frame.template().is_resumed && frame.pending_targets().any(|target| frame.pc < target && target < end)
    }
}

//! Which functions are running, and where: the same answer whether they are interpreted, compiled or inlined.
//!
//! The interpreter and tiering each list their own frames. All lie on one native stack, so their addresses give the
//! order.

use shoreline_frontend_js::bytecode::{Pc, Template};
use shoreline_frontend_js::feedback::FunctionId;

use crate::Vm;

/// An instruction of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Site {
    pub(crate) function: FunctionId,
    pub(crate) pc: Pc,
}

/// A running function's site, and an address in its native frame.
pub(crate) type Placed = (usize, Site);

impl Vm {
    /// The `count` innermost frames, from the inside out.
    pub(crate) fn call_stack(&self, count: usize) -> Vec<Site> {
        // At most every other frame is a loop that stands in for a builtin.
        let is_shown = |&(_, site): &Placed| !self.template_at(site).is_builtin;
        let mut frames: Vec<Placed> = self.interpreted_frames().filter(is_shown).take(count).collect();
        frames.extend(self.compiled_frames(count.saturating_add(1).saturating_mul(2)).into_iter().filter(is_shown));
        frames.sort_by_key(|&(address, _)| address);
        frames.into_iter().take(count).map(|(_, site)| site).collect()
    }

    /// Where the program is, in its own files.
    pub(crate) fn current_site(&self) -> Option<Site> {
        [1, 16].into_iter().find_map(|count| self.call_stack(count).into_iter().find(|&site| self.is_in_program(site)))
    }

    pub(crate) fn template_at(&self, site: Site) -> &Template {
        &self.code(site.function).get().script().expect("only scripts have frames").template
    }

    /// Whether `site` is neither in a part of the library that is written in JavaScript, nor in the text of an `eval`.
    /// Only such a site may outlive its frame, since the code of a text is collected.
    pub(crate) fn is_in_program(&self, site: Site) -> bool {
        let template = self.template_at(site);
        !template.is_dynamic && !template.file.starts_with("node:")
    }
}

//! The functions that compiled code is running, for call stacks. The frame state of each call names them.

use shoreline_ir_core::compiled::DeoptItem;

use super::code::Compiled;
use super::native;
use crate::Vm;
use crate::call_stack::{Placed, Site};

impl Compiled {
    /// The function that is making the call which returns to `address`, and those that it is inlined in.
    fn sites_of_call(&self, address: usize) -> impl Iterator<Item = Site> {
        // A caller's state is the first input of its callee's, so the chain opens the tree.
        let state = self.exit_of_call(address).into_iter().flat_map(|exit| &exit.state);
        state.map_while(|item| match *item {
            DeoptItem::Frame { id, .. } => {
                let layout = &self.frames[id as usize];
                Some(Site { function: layout.function, pc: layout.pc })
            }
            _ => None,
        })
    }
}

impl Vm {
    /// At least the `count` innermost frames that are compiled, or that wait to be interpreted after a deoptimisation.
    pub(crate) fn compiled_frames(&self, count: usize) -> Vec<Placed> {
        let mut frames: Vec<Placed> = Vec::new();
        native::each_call(self, |code, record, return_address| {
            frames.extend(code.sites_of_call(return_address).map(|site| (record, site)));
            frames.len() < count
        });
        frames.extend(self.tiering.waiting.iter().rev().take(count));
        frames
    }
}

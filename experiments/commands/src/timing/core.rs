//! Keeping a thread, and the processes that it starts, on one core.

use std::collections::BTreeMap;
use std::io;
use std::sync::Mutex;

use crate::affinity;
use crate::launch::locked;

/// How many of this run's blocks are on each core.
#[derive(Default)]
pub struct Cores(Mutex<BTreeMap<usize, usize>>);

/// The calling thread stays on one core until this is dropped.
pub struct Pin<'a> {
    cores: &'a Cores,
    core: usize,
    before: Vec<usize>,
}

impl Cores {
    /// Chooses among the processors that this thread may use, so that a scheduler's limits hold. Of those that the
    /// run uses least, it takes the one where the kernel has put the thread, which knows best where there is room.
    pub fn pin(&self) -> io::Result<Pin<'_>> {
        let before: Vec<usize> = affinity::allowed();
        let mut users = locked(&self.0);
        let current: usize = affinity::current();
        let load = |core: &usize| (users.get(core).copied().unwrap_or(0), *core != current);
        let core: usize = before.iter().copied().min_by_key(load).unwrap_or(current);
        affinity::allow(&[core])?;
        *users.entry(core).or_default() += 1;
        Ok(Pin { cores: self, core, before })
    }
}

impl Drop for Pin<'_> {
    fn drop(&mut self) {
        locked(&self.cores.0).entry(self.core).and_modify(|users| *users -= 1);
        // This fails only if the processors have been taken from the job meanwhile.
        let _ = affinity::allow(&self.before);
    }
}

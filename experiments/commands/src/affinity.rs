//! The processors on which the calling thread, and any process that it starts, may run.

use std::io;

pub use rustix::thread::sched_getcpu as current;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

pub fn allowed() -> Vec<usize> {
    let set: CpuSet = sched_getaffinity(None).unwrap_or_default();
    (0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect()
}

pub fn allow(cpus: &[usize]) -> io::Result<()> {
    let mut set: CpuSet = CpuSet::new();
    cpus.iter().for_each(|&cpu| set.set(cpu));
    Ok(sched_setaffinity(None, &set)?)
}

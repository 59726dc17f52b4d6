//! The processors on which the calling thread, and any process that it starts, may run.

use std::{io, mem};

pub fn allowed() -> Vec<usize> {
    // SAFETY: an all-zero set is valid, the kernel is told its size, and every index is within it.
    unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&set), &mut set);
        (0..libc::CPU_SETSIZE as usize).filter(|&cpu| libc::CPU_ISSET(cpu, &set)).collect()
    }
}

pub fn allow(cpus: &[usize]) -> io::Result<()> {
    // SAFETY: an all-zero set is valid, the kernel is told its size, and indexing it is checked.
    let status: libc::c_int = unsafe {
        let mut set: libc::cpu_set_t = mem::zeroed();
        cpus.iter().for_each(|&cpu| libc::CPU_SET(cpu, &mut set));
        libc::sched_setaffinity(0, size_of_val(&set), &set)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// The one that it is on now.
pub fn current() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sched_getcpu() }.max(0) as usize
}

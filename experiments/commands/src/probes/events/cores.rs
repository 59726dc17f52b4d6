//! Intel's hybrid processors. Each kind of core has its own counters, which stand still while the thread is on another
//! kind, and its own caches. So a thread that is being counted stays on one kind.

use std::fs;
use std::path::Path;

use crate::affinity::{allow, allowed};

const DEVICES: &str = "/sys/bus/event_source/devices";
/// The largest first. Other processors have the one device `cpu`.
const KINDS: [&str; 3] = ["cpu_core", "cpu_atom", "cpu_lowpower"];

#[derive(Debug, PartialEq)]
struct Kind {
    pmu_type: u32,
    cpus: Vec<usize>,
}

/// The first kind that has some of the `allowed` processors. `read` gives the files under [`DEVICES`].
fn choose(allowed: &[usize], read: impl Fn(&str) -> Option<String>) -> Option<Kind> {
    KINDS.iter().find_map(|kind| {
        let list: String = read(&format!("{kind}/cpus"))?;
        let is_listed = |cpu: &usize| {
            let ranges = list.trim().split(',').map(|range| range.split_once('-').unwrap_or((range, range)));
            ranges
                .filter_map(|(first, last)| Some(first.parse::<usize>().ok()?..=last.parse().ok()?))
                .any(|range| range.contains(cpu))
        };
        let cpus: Vec<usize> = allowed.iter().copied().filter(is_listed).collect();
        let pmu_type: u32 = read(&format!("{kind}/type"))?.trim().parse().ok()?;
        (!cpus.is_empty()).then_some(Kind { pmu_type, cpus })
    })
}

/// Keeps this thread on one kind of core until it is dropped.
pub struct OneKind {
    pub pmu_type: u32,
    allowed_before: Vec<usize>,
}

impl OneKind {
    /// `None` where all cores are alike.
    pub fn enter() -> Option<Self> {
        let allowed_before: Vec<usize> = allowed();
        let kind: Kind = choose(&allowed_before, |file| fs::read_to_string(Path::new(DEVICES).join(file)).ok())?;
        // Should this fail, the time spent on other cores shows as time without a register.
        let _ = allow(&kind.cpus);
        Some(Self { pmu_type: kind.pmu_type, allowed_before })
    }
}

impl Drop for OneKind {
    fn drop(&mut self) {
        let _ = allow(&self.allowed_before);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_kind_of_core_that_is_allowed_is_chosen() {
        let files = [
            ("cpu_core/cpus", "0-3,6\n"),
            ("cpu_core/type", "4\n"),
            ("cpu_atom/cpus", "8-15\n"),
            ("cpu_atom/type", "10\n"),
        ];
        let hybrid = |file: &str| files.iter().find(|(name, _)| *name == file).map(|(_, text)| text.to_string());
        assert_eq!(choose(&[3, 5, 6, 9], hybrid), Some(Kind { pmu_type: 4, cpus: vec![3, 6] }));
        assert_eq!(choose(&[8, 15], hybrid), Some(Kind { pmu_type: 10, cpus: vec![8, 15] }));
        assert_eq!(choose(&[0, 1], |_| None), None);
    }

    #[test]
    fn the_thread_gets_its_processors_back() {
        let before = allowed();
        let confinement = OneKind { pmu_type: 4, allowed_before: before.clone() };
        allow(&before[..1]).unwrap();
        assert_eq!(allowed(), before[..1]);
        drop(confinement);
        assert_eq!(allowed(), before);
    }
}

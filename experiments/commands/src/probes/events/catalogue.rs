//! Which of the kernel's events gives each metric, on which processor.
//!
//! The kernel's generic events mean different things on different processors; its tables are in
//! `arch/x86/events/{intel,amd}/core.c`.

use perf_event::Builder;
use perf_event::events::{Cache, CacheId, CacheOp, CacheResult, Hardware, Raw, Software};
use shoreline_report::format::metric;

/// Zen's requests to L2 for instructions. Most kernels give event 0x81 instead, which AMD has declared to miscount.
const ZEN_L1I_MISSES: u64 = 0x1060;
const FIRST_ZEN_FAMILY: u32 = 0x17;
/// Where the config of a generic event names the kind of core that is to count it.
const PMU_TYPE_SHIFT: u32 = 32;

/// A metric, and its event or the reason why there is none.
pub type Wanted = (&'static str, Result<Builder<'static>, String>);

pub fn software() -> Vec<Wanted> {
    vec![
        (metric::TASK_CLOCK, Ok(Builder::new(Software::TASK_CLOCK))),
        (metric::PAGE_FAULTS, Ok(Builder::new(Software::PAGE_FAULTS))),
    ]
}

/// The events for the processor that `cpuinfo` describes, the most needed first. They fit the registers of all recent
/// processors, even beside the kernel's watchdog. `pmu_type` chooses a hybrid processor's kind of core.
pub fn hardware(cpuinfo: &str, pmu_type: Option<u32>) -> Vec<Wanted> {
    let field = |name: &str| {
        let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
        fields.find_map(|(key, value)| (key.trim() == name).then_some(value.trim()))
    };
    let is_amd: bool = matches!(field("vendor_id"), Some("AuthenticAMD" | "HygonGenuine"));
    let is_zen: bool = is_amd && field("cpu family").and_then(|family| family.parse().ok()) >= Some(FIRST_ZEN_FAMILY);

    let generic = |mut event: Builder<'static>| {
        event.attrs_mut().config |= u64::from(pmu_type.unwrap_or(0)) << PMU_TYPE_SHIFT;
        Ok(event)
    };
    let misses =
        |which: CacheId| generic(Builder::new(Cache { which, operation: CacheOp::READ, result: CacheResult::MISS }));
    let mut events: Vec<Wanted> = vec![
        (metric::L1D_MISSES, misses(CacheId::L1D)),
        (metric::INSTRUCTIONS, generic(Builder::new(Hardware::INSTRUCTIONS))),
        (metric::CYCLES, generic(Builder::new(Hardware::CPU_CYCLES))),
        (if is_amd { metric::L2_MISSES } else { metric::LL_MISSES }, generic(Builder::new(Hardware::CACHE_MISSES))),
        (metric::L1I_MISSES, if is_zen { Ok(Builder::new(Raw::new(ZEN_L1I_MISSES))) } else { misses(CacheId::L1I) }),
    ];
    if is_amd {
        events
            .push((metric::LL_MISSES, Err("AMD's last-level cache does not count by thread: see `l2_misses`".into())));
    }
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The `type` and `config` that perf_event_open(2) is given.
    fn event(vendor: &str, family: u32, pmu_type: Option<u32>, metric: &str) -> Option<(u32, u64)> {
        let events = hardware(&format!("processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\n"), pmu_type);
        let event = events.into_iter().find(|(name, _)| *name == metric)?.1.ok()?;
        assert!(event.attrs().exclude_kernel() == 1 && event.attrs().exclude_hv() == 1);
        Some((event.attrs().type_, event.attrs().config))
    }

    #[test]
    fn the_generic_cache_miss_is_the_last_levels_only_on_intel() {
        let levels =
            |vendor, family| [metric::L2_MISSES, metric::LL_MISSES].map(|name| event(vendor, family, None, name));
        assert_eq!(levels("GenuineIntel", 6), [None, Some((0, 3))]);
        for (vendor, family) in [("AuthenticAMD", 21), ("AuthenticAMD", 25), ("HygonGenuine", 24)] {
            assert_eq!(levels(vendor, family), [Some((0, 3)), None]);
        }
    }

    #[test]
    fn zen_counts_instruction_misses_at_l2() {
        assert_eq!(event("AuthenticAMD", 23, None, metric::L1I_MISSES), Some((4, 0x1060)));
        assert_eq!(event("AuthenticAMD", 21, None, metric::L1I_MISSES), Some((3, 0x10001)));
    }

    #[test]
    fn events_of_a_hybrid_processor_name_their_kind_of_core() {
        assert_eq!(event("GenuineIntel", 6, Some(10), metric::L1D_MISSES), Some((3, 0xA_0001_0000)));
        assert_eq!(event("GenuineIntel", 6, Some(4), metric::INSTRUCTIONS), Some((0, 0x4_0000_0001)));
    }
}

//! Reading Callgrind's dump.

use shoreline_report::format::{Sample, metric, phase};

use super::client::MARKER_PREFIX;
use crate::protocol::row;

/// Each metric as a sum of Callgrind's events.
type Metrics = [(&'static str, &'static [&'static str])];

const METRICS: &Metrics = &[
    (metric::SIM_INSTRUCTIONS, &["Ir"]),
    (metric::SIM_DATA_ACCESSES, &["Dr", "Dw"]),
    (metric::SIM_L1D_MISSES, &["D1mr", "D1mw"]),
    (metric::SIM_L1I_MISSES, &["I1mr"]),
    (metric::SIM_LL_MISSES, &["ILmr", "DLmr", "DLmw"]),
];

/// The same where the last level is a prefetcher's buffer.
const WITH_PREFETCHER: &Metrics =
    &[METRICS[0], METRICS[1], METRICS[2], (metric::SIM_UNPREFETCHED_MISSES, &["DLmr", "DLmw"])];

/// Rows for `phases`, which name the regions from 0. Region 0 gets the dump's totals.
pub fn rows(dump: &str, phases: &[String], prefetch: bool) -> Result<Vec<Sample>, String> {
    let metrics: &Metrics = if prefetch { WITH_PREFETCHER } else { METRICS };
    let cut_short = || "Callgrind's dump is cut short; is this disk full?".to_owned();
    let field = |name: &str| dump.lines().find_map(|line| line.strip_prefix(name)).ok_or_else(cut_short);
    let events: Vec<&str> = field("events:")?.split_whitespace().collect();
    let mut costs: Vec<Vec<u64>> = vec![vec![0; metrics.len()]; phases.len()];
    // Zeros at the end of a line are left out.
    let mut add = |region: usize, counts: &str| {
        for (event, count) in events.iter().zip(counts.split_whitespace()) {
            let count: u64 = count.parse().map_err(|_| format!("{count:?} is not one of Callgrind's counts"))?;
            let metric = metrics.iter().position(|(_, events)| events.contains(event));
            if let (Some(cost), Some(metric)) = (costs.get_mut(region), metric) {
                cost[metric] += count;
            }
        }
        Ok::<_, String>(())
    };
    add(0, field("totals:")?)?;

    // A call is three lines: the callee, the number of calls, and a position followed by the inclusive cost.
    let mut lines = dump.lines();
    while let Some(line) = lines.next() {
        let Some(name) = line.strip_prefix("cfn=").and_then(|name| name.strip_prefix(MARKER_PREFIX)) else { continue };
        let region = name.get(..2).and_then(|digits| usize::from_str_radix(digits, 8).ok()).ok_or_else(cut_short)?;
        let counts = lines.nth(1).ok_or_else(cut_short)?.split_once(' ').map_or("", |(_, counts)| counts);
        if region > 0 {
            add(region, counts)?;
        }
    }
    if phases.iter().zip(&costs).any(|(phase, cost)| cost[0] == 0 && phase != phase::RUN) {
        return Err("Callgrind saw no phases; `experiment` must not be stripped of its symbols".to_owned());
    }
    let phase_rows = |(phase, cost): (&String, Vec<u64>)| {
        metrics.iter().zip(cost).map(|((metric, _), count)| row(metric, phase, count as f64)).collect::<Vec<_>>()
    };
    Ok(phases.iter().zip(costs).flat_map(phase_rows).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUMP: &str = "events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw\nfn=main\n0 5 1\n\
        cfn=shoreline_region_01\ncalls=2 0\n0 100 20 10 1 3 4\ncfn=shoreline_region_00\ncalls=1 0\n0 7\n\
        fn=other\ncfn=shoreline_region_01'2\ncalls=1 0\n0 50 2\ntotals: 162 23 10 1 3 4 0 1\n";

    #[test]
    fn sums_the_calls_of_each_marker() {
        let rows = rows(DUMP, &["total".into(), "build".into()], false).unwrap();
        let values = |phase| rows.iter().filter(|row| row.phase == phase).flat_map(|row| row.value).collect::<Vec<_>>();
        assert_eq!(values("total"), [162.0, 33.0, 7.0, 1.0, 1.0]);
        assert_eq!(values("build"), [150.0, 32.0, 7.0, 1.0, 0.0]);
    }

    #[test]
    fn a_truncated_dump_gives_no_rows() {
        assert!(rows(&DUMP[..DUMP.len() - 32], &["total".into()], false).unwrap_err().contains("cut short"));
    }
}

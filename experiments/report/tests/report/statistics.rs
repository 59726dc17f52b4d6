//! The intervals and verdicts, on data whose truth is known.

use shoreline_report::stats::{Bootstrap, Difference, Estimate, Interval, Series, Threshold, Verdict, holm};

use crate::synthetic::Noise;

/// Paired ratios around `truth`, from blocks that drift much more than the two sides differ.
fn ratios(noise: &mut Noise, truth: f64, blocks: u32, sigma: f64) -> Series {
    let drifts: Vec<_> = (0..blocks).map(|block| (block, noise.factor(0.3))).collect();
    let mut side = |factor: f64| {
        Series::new(drifts.iter().map(|&(block, drift)| (block, drift * factor * noise.factor(sigma))).collect(), false)
            .unwrap()
    };
    side(truth).over(&side(1.0)).unwrap()
}

fn estimate(seed: u64, programs: &[Series]) -> Estimate {
    Bootstrap { seed }.geometric_mean(programs).unwrap()
}

/// The share of `trials` intervals that hold the true ratio, 1.2.
fn coverage(trials: u64, mut programs: impl FnMut(&mut Noise, f64) -> Vec<Series>) -> f64 {
    let mut noise = Noise::new(7);
    let covers = |&seed: &u64| {
        let Interval { low, high } = estimate(seed, &programs(&mut noise, 1.2)).interval.unwrap();
        (low..=high).contains(&1.2)
    };
    (0..trials).filter(covers).count() as f64 / trials as f64
}

#[test]
fn the_interval_of_one_program_covers_95_percent() {
    for blocks in [3, 5, 10] {
        let share = coverage(1000, |noise, truth| vec![ratios(noise, truth, blocks, 0.05)]);
        assert!((0.93..=0.97).contains(&share), "{share} with {blocks} blocks");
    }
}

#[test]
fn the_interval_of_a_geometric_mean_covers_95_percent() {
    for (count, between) in [(8, 0.0), (8, 0.03), (8, 0.3), (4, 0.3)] {
        let share = coverage(500, |noise, truth| {
            let truths: Vec<f64> = (0..count).map(|_| truth * noise.factor(between)).collect();
            truths.into_iter().map(|truth| ratios(noise, truth, 5, 0.05)).collect()
        });
        assert!((0.92..=0.985).contains(&share), "{share} with {count} programs that differ by {between}");
    }
}

#[test]
fn coverage_survives_processes_that_are_sometimes_much_slower() {
    let share = coverage(1000, |noise, truth| {
        let mut side = |factor: f64| {
            let mut disturbed = || factor * noise.factor(0.02) * if noise.factor(1.0) > 3.6 { 1.5 } else { 1.0 };
            Series::new((0..10).map(|block| (block, disturbed())).collect(), false).unwrap()
        };
        vec![side(truth).over(&side(1.0)).unwrap()]
    });
    assert!((0.93..=0.99).contains(&share), "{share}");
}

#[test]
fn stopping_by_width_keeps_the_coverage() {
    // From noise that the fewest blocks settle, to noise that needs about thirty.
    for sigma in [0.003, 0.007, 0.011, 0.016] {
        let (bootstrap, mut stops) = (Bootstrap { seed: 1 }, Vec::new());
        let share = coverage(400, |noise, truth| {
            let all: Vec<(u32, f64)> = (0..).zip(ratios(noise, truth, 50, sigma).values()).collect();
            let first = |blocks: usize| Series::new(all[..blocks].to_vec(), false).unwrap();
            stops.push((1..50).find(|&blocks| bootstrap.is_settled(&first(blocks), 0.01)).unwrap_or(50));
            vec![first(stops[stops.len() - 1])]
        });
        assert!((0.92..=0.98).contains(&share), "{share} with a deviation of {sigma}");
        assert!(stops.iter().min() < stops.iter().max() && stops.iter().filter(|&&stop| stop == 50).count() < 40);
    }
}

#[test]
fn a_known_slowdown_is_found_among_equal_programs() {
    let mut noise = Noise::new(3);
    let truths = (0..20).map(|program| if program == 7 { 1.1 } else { 1.0 });
    let verdicts = holm(&truths.map(|truth| estimate(1, &[ratios(&mut noise, truth, 10, 0.02)])).collect::<Vec<_>>());
    let different = |verdict: &&Difference| matches!(verdict, Difference::Higher | Difference::Lower);
    assert_eq!(verdicts[7], Difference::Higher);
    assert_eq!(verdicts.iter().filter(different).count(), 1);
}

#[test]
fn holm_keeps_false_findings_rare() {
    let mut noise = Noise::new(5);
    let (mut corrected, mut uncorrected) = (0, 0);
    for seed in 0..100 {
        let family: Vec<_> = (0..15).map(|_| estimate(seed, &[ratios(&mut noise, 1.0, 5, 0.05)])).collect();
        corrected += usize::from(holm(&family).contains(&Difference::Higher));
        uncorrected += usize::from(family.iter().any(|ratio| Difference::of(ratio) == Difference::Higher));
    }
    assert!(corrected <= 7 && uncorrected >= 20, "{corrected} and {uncorrected} of 100 families");
}

#[test]
fn equality_needs_an_interval_inside_the_margin() {
    let mut noise = Noise::new(9);
    let mut usual = |truth: f64, sigma: f64, expected: Difference| {
        let verdicts = (0..20).map(|seed| Difference::of(&estimate(seed, &[ratios(&mut noise, truth, 10, sigma)])));
        verdicts.filter(|&verdict| verdict == expected).count() >= 17
    };
    assert!(usual(1.0, 0.002, Difference::Equal) && usual(1.0, 0.2, Difference::Inconclusive));
    assert!(usual(1.005, 0.002, Difference::Higher));
}

#[test]
fn one_process_has_an_interval_only_if_it_repeats() {
    let single = |repeatable| estimate(1, &[Series::new(vec![(0, 1.5)], repeatable).unwrap()]);
    assert_eq!((single(false).interval, Difference::of(&single(false))), (None, Difference::Inconclusive));
    assert_eq!(Difference::of(&single(true)), Difference::Higher);
}

#[test]
fn blocks_pair_by_number_and_zero_has_no_ratio() {
    let series = |blocks: &[(u32, f64)]| Series::new(blocks.to_vec(), false).unwrap();
    let ratio = series(&[(0, 9.0), (2, 8.0)]).over(&series(&[(1, 1.0), (2, 4.0)]));
    assert_eq!(ratio, Some(series(&[(2, 2.0)])));
    assert_eq!(series(&[(0, 1.0)]).over(&series(&[(0, 0.0)])), None);
    assert_eq!(series(&[(0, 0.0)]).over(&series(&[(0, 1.0)])), None);
}

#[test]
fn verdicts_follow_the_whole_interval() {
    use Threshold::*;
    for (threshold, low, high, expected) in [
        (RatioAtLeast(2.0), 2.0, 2.5, Verdict::Holds),
        (RatioAtLeast(2.0), 1.9, 2.5, Verdict::Inconclusive),
        (RatioAtLeast(2.0), 1.005, 1.9, Verdict::SmallerThanClaimed),
        (RatioAtLeast(2.0), 0.99, 1.9, Verdict::DoesNotHold),
        (RatioAtLeast(2.0), 0.5, 0.7, Verdict::DoesNotHold),
        (RatioAtMost(0.5), 0.3, 0.5, Verdict::Holds),
        (RatioAtMost(0.5), 0.3, 0.9, Verdict::Inconclusive),
        (RatioAtMost(0.5), 0.6, 0.99, Verdict::SmallerThanClaimed),
        (RatioAtMost(0.5), 0.9, 1.0, Verdict::DoesNotHold),
        (RatioAtMost(0.5), 0.99, 1.3, Verdict::DoesNotHold),
        (AtLeast(20.0), 5.0, 9.0, Verdict::DoesNotHold),
        (AtMost(3.0), 2.0, 4.0, Verdict::Inconclusive),
    ] {
        let mut estimate = Estimate::exact(f64::midpoint(low, high));
        estimate.interval = Some(Interval { low, high });
        assert_eq!(threshold.judge(&estimate), expected, "{threshold:?} on [{low}, {high}]");
    }
}

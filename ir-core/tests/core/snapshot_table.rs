use rand::RngExt;
use rand::seq::IndexedRandom;
use shoreline_ir_core::{SnapshotTable, State};

use crate::expressions::seeded;

const KEYS: usize = 6;

#[test]
fn restoring_and_merging_agree_with_whole_copies() {
    let random = &mut seeded(5);
    let mut table = SnapshotTable::default();
    table.reset(KEYS, 0u32);
    let mut expected = [0; KEYS];
    let mut saved = vec![(table.state(), expected)];
    for _ in 0..5_000 {
        if random.random_ratio(2, 3) {
            let (key, value) = (random.random_range(0..KEYS), random.random_range(0..4));
            table.set(key, value);
            expected[key] = value;
        } else {
            let inputs: Vec<_> = (0..random.random_range(1..4)).map(|_| *saved.choose(random).unwrap()).collect();
            let combine = |values: &[u32]| values.iter().fold(1, |all, value| (all * 7 + value) % 101);
            table.merge(&inputs.iter().map(|input| input.0).collect::<Vec<_>>(), |_| true, |_, values| combine(values));
            expected = std::array::from_fn(|key| {
                let values: Vec<u32> = inputs.iter().map(|input| input.1[key]).collect();
                if values.iter().all(|&value| value == values[0]) { values[0] } else { combine(&values) }
            });
        }
        assert_eq!(std::array::from_fn(|key| table.get(key)), expected);
        saved.push((table.state(), expected));
    }
}

#[test]
fn long_histories_restore_exactly() {
    let random = &mut seeded(6);
    // The most keys that a shortcut lists lie between these two.
    for keys in [5, 200] {
        let mut table = SnapshotTable::default();
        table.reset(keys, 0u32);
        let mut expected = vec![0; keys];
        let mut saved = vec![(table.state(), expected.clone())];
        for _ in 0..400 {
            for _ in 0..random.random_range(0..300) {
                let (key, value) = (random.random_range(0..keys), random.random());
                table.set(key, value);
                expected[key] = value;
            }
            saved.push((table.state(), expected.clone()));
            let (state, values) = saved.choose(random).unwrap();
            table.restore(*state);
            assert_eq!(&(0..keys).map(|key| table.get(key)).collect::<Vec<_>>(), values);
            let (state, values) = saved[saved.len().saturating_sub(3)..].choose(random).unwrap().clone();
            table.restore(state);
            expected = values;
        }
    }
}

#[test]
fn a_ladder_of_merges_takes_nearly_linear_steps() {
    let steps = |rungs: u32| {
        let mut table = SnapshotTable::default();
        table.reset(2, 0u32);
        let states: Vec<_> = (1..=rungs).map(|rung| (table.set(rung as usize % 2, rung), table.state()).1).collect();
        table.restore(State::INITIAL);
        for state in states {
            table.merge(&[state, table.state()], |_| true, |_, values| values[0] + rungs);
        }
        table.steps()
    };
    assert!(steps(20_000) < 15 * steps(2_000));
}

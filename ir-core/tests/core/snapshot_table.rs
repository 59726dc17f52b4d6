use rand::RngExt;
use rand::seq::IndexedRandom;
use shoreline_ir_core::SnapshotTable;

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

//! Spreading a study over several runs.

use std::collections::BTreeSet;

use crate::lab::Lab;

#[test]
fn shards_keep_pairs_together_and_merge_into_the_whole() {
    let lab = Lab::new("repetitions = 3\nmetrics = [\"run\", \"size\"]");
    let mut blocks = BTreeSet::new();
    for index in 1..=3 {
        lab.run(&format!("config.toml --shard {index}/3")).exits(0);
        let rows = lab.rows(&format!("out-shard-{index}-of-3"));
        let own: BTreeSet<_> = rows.into_iter().map(|row| (row.program, row.repetition)).collect();
        assert!(own.len() == 2 && own.is_disjoint(&blocks));
        blocks.extend(own);
    }
    lab.run("merge merged out-shard-3-of-3 out-shard-1-of-3 out-shard-2-of-3").exits(0);
    lab.measure().exits(0);
    assert_eq!(lab.keys("merged"), lab.keys("out"));
    assert!(lab.manifest("merged").shard.is_none() && lab.path("merged/summary.csv").exists());
}

#[test]
fn merge_names_every_shard_that_is_wrong() {
    let lab = Lab::new("metrics = \"size\"");
    for (shard, folder) in [("1/5", "one"), ("1/5", "copy"), ("2/5", "cut"), ("3/4", "fourths")] {
        lab.run(&format!("config.toml --shard {shard} --output {folder}")).exits(0);
    }
    let journal = lab.read("cut/.journal");
    lab.write("cut/.journal", &journal[..journal.len() - 1]);
    lab.configure("metrics = \"size\"\nseed = 9", "files = [\"*.wat\"]");
    lab.run("config.toml --shard 4/5 --output reseeded").exits(0);
    lab.run("merge merged reseeded one copy cut fourths nowhere")
        .exits(2)
        .says("shard 1/5 in copy is also in one")
        .says("shard 2/5 in cut: it is unfinished")
        .says("shard 3/4 in fourths has a different number of shards")
        .says("shard 4/5 in reseeded has a different config")
        .says("shard 5/5 is missing")
        .says("nowhere");
    assert!(!lab.path("merged").exists());
    lab.run("merge one cut").exits(2).says("one is itself a shard");
    lab.run("config.toml --shard 0/2").exits(2).says("from 1 to N");
}

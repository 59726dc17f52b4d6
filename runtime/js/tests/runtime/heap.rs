//! The collector frees each kind of garbage, and only garbage.

use shoreline_runtime_js::Role;

use crate::{output_of, with_machine};

#[test]
fn garbage_of_every_kind_is_reclaimed() {
    // Each makes at least 24 MB of it.
    for (count, garbage) in [
        (3_000, "new Array(1000).fill(i)"),
        (3_000, "BigInt(i + 1) << 64000n"),
        (100, "new Float64Array(100000)"),
        (3_000, "({})['key'.repeat(3000) + i] = 1"),
        (3_000, "Object.create({ ballast: new Array(1000) })"),
        (3_000, "var key = {}; weak.set(key, [key, new Array(1000)])"),
        (3_000, "var cycle = { ballast: new Array(1000) }; cycle.self = () => cycle"),
    ] {
        let source =
            format!("var weak = new WeakMap(); for (var i = 0; i < {count}; i++) (function () {{ {garbage}; }})();");
        let (statistics, _) = with_machine(false, |vm| {
            vm.run_file(&source, "test.js", Role::Script).unwrap();
            vm.heap_statistics()
        });
        assert!(statistics.collections >= 4 && statistics.peak_bytes < 12 << 20, "{garbage}: {statistics:?}");
    }
}

/// Only old cells lead to the young values, shapes, code and weak entries here.
#[test]
fn young_collections_keep_what_old_cells_refer_to() {
    let source = "
        const old = [], weak = new WeakMap(), queue = [];
        for (let i = 0; i < 100; i++) for (let j = 0; j < 100; j++) old.push({ slot: null, ballast: [[], [], [], [], [], [], [], []] });
        for (let round = 0; round < 40; round++) {
            const holder = old[round * 211];
            holder.slot = { text: 'young ' + round };
            Object.setPrototypeOf(old[round * 211 + 1], { inherited: [round] });
            old[round * 211 + 2]['key' + round] = Function('return [' + round + ']');
            weak.set(holder, [round]);
            queue.push(0, [round]);
            queue.shift();
            for (let i = 0; i < 400; i++) new Array(1000).fill(i);
        }
        let sum = 0;
        for (let round = 0; round < 40; round++) {
            const [a, b, c] = old.slice(round * 211);
            sum += +a.slot.text.slice(6) + b.inherited[0] + c['key' + round]()[0] + weak.get(a)[0];
        }
        console.log(sum, queue.flat().reduce((a, b) => a + b));";
    assert_eq!(output_of(source), "3120 590\n");
}

#[test]
fn deep_structures_survive() {
    let source = "
        var list = null, rope = 'x'.repeat(30), count = 0;
        for (var i = 0; i < 200000; i++) { list = { next: list }; rope = i % 2 ? rope + 'a' : 'b' + rope; }
        for (; list; list = list.next) count++;
        console.log(count, rope.length, rope.indexOf('x'));";
    assert_eq!(output_of(source), "200000 200030 100000\n");
}

#[test]
fn the_code_of_texts_is_reclaimed_unless_it_is_in_use() {
    let source = "
        const kept = [], ballast = ' '.repeat(10000);
        for (let i = 0; i < 1500; i++) {
            const made = i % 2 ? eval(`typeof absent${i}, () => () => ${i} ${ballast}`) : Function(`return () => ${i} ${ballast}`);
            if (i % 499 === 0) kept.push(made);
        }
        console.log(kept.map((made) => made()()).join());";
    let (added, output) = with_machine(false, |vm| {
        let before = vm.function_count();
        vm.run_file(source, "test.js", Role::Script).unwrap();
        vm.function_count() - before
    });
    assert!(added < 1000, "{added} of 4500 functions are left");
    assert_eq!(output, "0,499,998,1497\n");
}

#[test]
fn awaiting_keeps_nothing() {
    let source = "
        async function* numbers() { for (let i = 0; i < 100000; i++) yield (async () => i)(); }
        (async () => { let sum = 0; for await (const i of numbers()) sum += await Promise.resolve(i); console.log(sum); })();";
    let (statistics, output) = with_machine(false, |vm| {
        vm.run_file(source, "test.js", Role::Script).unwrap();
        vm.heap_statistics()
    });
    assert!(statistics.collections >= 4 && statistics.peak_bytes < 8 << 20, "{statistics:?}");
    assert_eq!(output, "4999950000\n");
}

#[test]
fn the_code_of_a_text_outlasts_the_collection_that_its_next_closure_causes() {
    let source = "let sum = 0;
        const o = { get x() { return (0, eval)('var g = 2; g + 1'); } };
        const scrub = (n) => (n ? scrub(n - 1) + 0 : 0);
        for (let i = 0; i < 40; i++) sum += (i % 2 ? o.x : (0, eval)('var g = 2; g + 1')) + scrub(i);
        console.log(sum);";
    let (_, output) = with_machine(true, |vm| vm.run_file(source, "test.js", Role::Script).map(drop).unwrap());
    assert_eq!(output, "120\n");
}

//! The collector frees each kind of garbage, and only garbage.

use shoreline_runtime_js::Role;

use crate::{output_of, with_machine};

#[test]
fn garbage_of_every_kind_is_reclaimed() {
    // Each makes at least 24 MB of it.
    for (count, garbage) in [
        (3_000, "new Array(1000).fill(i)"),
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

#[test]
fn deep_structures_survive() {
    let source = "
        var list = null, rope = 'x'.repeat(30), count = 0;
        for (var i = 0; i < 200000; i++) { list = { next: list }; rope = i % 2 ? rope + 'a' : 'b' + rope; }
        for (; list; list = list.next) count++;
        console.log(count, rope.length, rope.indexOf('x'));";
    assert_eq!(output_of(source), "200000 200030 100000\n");
}

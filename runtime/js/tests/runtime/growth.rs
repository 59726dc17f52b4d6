//! What a program costs follows from what it has, and not from its largest key or from what it once had.

use shoreline_runtime_js::Role;

use crate::{failure_of, output_of, with_machine};

/// The bytes that are live after `source`. Going over an object or a table visits no more than its storage.
fn live_bytes(source: &str) -> usize {
    let measure = |vm: &mut shoreline_runtime_js::Vm| {
        vm.run_file(source, "test.js", Role::Script).unwrap();
        vm.collect_garbage();
        vm.heap_statistics().live_bytes
    };
    with_machine(false, measure).0
}

#[test]
fn storage_is_proportional_to_the_elements() {
    let empty = live_bytes("");
    for source in [
        "var kept = {}; for (var bit = 0; bit < 27; bit++) kept[2 ** bit] = bit;",
        "var kept = []; for (var bit = 0; bit < 27; bit++) kept[2 ** bit] = bit;",
        "var kept = []; kept[2000000] = 1;",
        "var kept = {}; for (var i = 0; i < 500; i++) kept[1000 * i] = i;",
        "var kept = {}; for (var i = 0; i < 30000; i++) { kept[i] = i; delete kept[i - 5]; }",
        "var kept = []; for (var i = 0; i < 30000; i++) { kept.push(i); delete kept[i - 5]; }",
        "var kept = {}; for (var i = 0; i < 20000; i++) kept[i] = i; while (--i) delete kept[i];",
        "var kept = new Set(); for (var i = 0; i < 20000; i++) kept.add(i); while (--i) kept.delete(i);",
        "var kept = new Map(); for (var i = 0; i < 20000; i++) kept.set(i, i); while (--i) kept.delete(20000 - i);",
    ] {
        let bytes = live_bytes(source) - empty;
        assert!(bytes < 100_000, "{source} keeps {bytes} bytes");
    }
}

#[test]
fn arrays_may_start_at_their_far_end_within_a_bound_for_all() {
    let empty = live_bytes("");
    let after_many = live_bytes("for (var i = 0; i < 500; i++) { var kept = []; kept[100000] = 1; }") - empty;
    assert!((800_000..1_000_000).contains(&after_many), "the last has no vector: {after_many}");
    let all = live_bytes("var kept = []; for (var i = 0; i < 500; i++) (kept[i] = [])[1000000] = 1;") - empty;
    assert!(all < 40 << 20, "{all}");
}

#[test]
fn dead_arrays_that_wait_for_a_collection_deny_no_array_its_vector() {
    let ballast = "var ballast = new Array(5000000).fill(0);";
    let before = live_bytes(ballast);
    for count in 5..12 {
        let source = format!("{ballast} for (var i = 0; i < {count}; i++) {{ var kept = []; kept[1000000] = 1; }}");
        assert!(live_bytes(&source) >= before + 8_000_000, "array {count} has no vector");
    }
}

#[test]
fn methods_pass_over_billions_of_holes() {
    let source = "
        const wide = () => Object.assign([], { 5: 'b', 2e9: 'c', 4e9: 'a' }), show = (array) => console.log(Object.entries(array).join(' '));
        [wide().reverse(), wide().sort(), wide().slice(6), wide().concat(1), wide().filter(Boolean), wide().flat()].forEach(show);
        const moved = wide();
        moved.shift(), moved.splice(9, 1e9), moved.unshift(0), show(moved);
        console.log(wide().indexOf('a'), wide().lastIndexOf('b'), wide().includes('z'), wide().join(''));
        for (const hopeless of [() => wide().join(), () => JSON.stringify(wide()), () => Math.max.apply(0, wide()), () => wide().toSorted()]) {
            try { hopeless(); } catch (error) { console.log(error.name); }
        }";
    let expected = "0,a 2000000000,c 3999999995,b\n0,a 1,b 2,c\n1999999994,c 3999999994,a\n\
        5,b 2000000000,c 4000000000,a 4000000001,1\n0,b 1,c 2,a\n0,b 1,c 2,a\n0,0 5,b 1000000000,c 3000000000,a\n\
        4000000000 5 false bca\n";
    assert_eq!(output_of(source), expected.to_owned() + &"RangeError\n".repeat(4));
}

#[test]
fn a_scope_may_have_more_variables_than_a_function_has_registers() {
    // No semicolons, and every kind of declaration. The closure captures over 2^16 of them.
    let declare = |index: usize| match index % 50 {
        0 => format!("function v{index}() {{}}\n"),
        1 => format!("class v{index} {{}}\n"),
        kind => format!("{} v{index} = {index}\n", ["var", "let", "const"][kind % 3]),
    };
    let declarations: String = (0..66_000).map(declare).collect();
    let all: String = (0..66_000).map(|index| format!("v{index},")).collect();
    let source = format!(
        "{{ {declarations} v65953++; console.log(v65950.name, v65951.name, v65953) }}
        (function () {{ {declarations} console.log((() => [{all}])().slice(-2).join()) }})()"
    );
    assert_eq!(output_of(&source), "v65950 v65951 65954\n65998,65999\n");
}

#[test]
fn too_many_arguments_are_refused_with_the_limit() {
    let message = failure_of(&format!("\nf({})", "0,".repeat(66_000))).0.to_string();
    assert_eq!(message, "test.js:2: SyntaxError: more than 65527 parameters, arguments and operands at once");
}

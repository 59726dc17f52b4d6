//! What the library does where Node cannot be the reference: its limits, and what it leaves out.

use shoreline_runtime_js::Role;

use crate::{failure_of, output_of, with_machine};

fn errors_of(cases: &[&str]) -> String {
    output_of(
        &cases.iter().map(|case| format!("try {{ {case}; }} catch (e) {{ console.log(e.name); }}")).collect::<String>(),
    )
}

#[test]
fn endless_recursion_through_a_proxy_throws_a_range_error() {
    let cases = [
        "var p = new Proxy({}, { get: () => p.x }); p.x",
        "var cyclic = {}; Object.setPrototypeOf(cyclic, new Proxy(cyclic, {})); cyclic.x",
        "cyclic.x = 1",
        "'x' in cyclic",
        "cyclic instanceof Map",
        "var deep = function () {}; for (var i = 0; i < 150000; i++) deep = new Proxy(deep, {}); deep()",
        "new deep",
        "Object.keys(deep)",
        "Object.defineProperty(deep, 'x', {})",
        "delete deep.x",
        "Object.isExtensible(deep)",
        "var q = new Proxy({ x: 1 }, { get: (_, key) => key == 'x' ? new Proxy(q, {}) : undefined }); JSON.stringify(q)",
    ];
    assert_eq!(errors_of(&cases), "RangeError\n".repeat(cases.len()));
}

#[test]
fn a_pattern_nested_too_deeply_is_a_syntax_error() {
    let cases = [
        "RegExp('('.repeat(1e5) + ')'.repeat(1e5))",
        "RegExp('(?='.repeat(201) + ')'.repeat(201))",
        "RegExp('['.repeat(1e5) + ']'.repeat(1e5), 'v')",
    ];
    assert_eq!(errors_of(&cases), "SyntaxError\n".repeat(cases.len()));
    let source = "console.log(RegExp('('.repeat(200) + 'a' + ')'.repeat(200)).exec('a').length)";
    assert_eq!(output_of(source), "201\n");
}

#[test]
fn a_pattern_may_be_compiled_with_little_stack_left() {
    let source = "
        var nested = '(?:b|'.repeat(150) + 'a' + ')'.repeat(150), wide = 'b|'.repeat(20000) + 'a';
        function descend(pattern) { try { return descend(pattern); } catch { return RegExp(pattern).test('a'); } }
        console.log(descend(nested), descend(wide));";
    assert_eq!(output_of(source), "true true\n");
}

#[test]
fn a_bad_literal_is_an_error_before_anything_runs() {
    let (error, output) = failure_of("console.log(1);\nfunction never() { return /a**/; }");
    assert!(error.to_string().starts_with("test.js:2: SyntaxError: Invalid regular expression: /a**/: "), "{error}");
    assert_eq!(output, "");
}

#[test]
fn compiled_patterns_count_towards_a_collection() {
    // The strings alone are far too small for one.
    let source = "for (var i = 0; i < 3000; i++) RegExp('\\\\p{L}' + i, 'u');";
    let (statistics, _) = with_machine(false, |vm| {
        vm.run_file(source, "test.js", Role::Script).unwrap();
        vm.heap_statistics()
    });
    assert!(statistics.collections >= 2, "{statistics:?}");
}

#[test]
fn a_weak_reference_holds_its_target_until_the_task_ends() {
    let ((), output) = with_machine(false, |vm| {
        let count = "console.log(references.filter((it) => it.deref()).length > 50);";
        let create = "var references = Array.from({ length: 100 }, () => new WeakRef({}));
            for (var i = 0; i < 100; i++) new Float64Array(100000);";
        vm.run_file(&format!("{create}{count}"), "test.js", Role::Script).unwrap();
        vm.collect_garbage();
        vm.run_file(count, "test.js", Role::Script).unwrap();
    });
    assert_eq!(output, "true\nfalse\n");
}

#[test]
fn what_is_left_out_is_absent_to_a_test_and_named_when_used() {
    let source = "console.log(typeof Intl, typeof SharedArrayBuffer, 'union' in Set.prototype, [].values().map)";
    assert_eq!(output_of(source), "undefined undefined false undefined\n");
    for (source, is_left_out) in [
        ("new Intl.Collator", true),
        ("new Set().union()", true),
        ("Array.fromAsync([])", true),
        ("[].values().map()", true),
        ("({}).map()", false),
    ] {
        let error = failure_of(source).0.to_string();
        assert_eq!(error.ends_with("(it is outside the supported subset of JavaScript)"), is_left_out, "{error}");
    }
}

#[test]
fn grouping_keeps_the_order_of_first_appearance() {
    let source =
        "console.log(Object.groupBy('abc', (_, i) => i == 1 ? 'x' : 'y'), Map.groupBy([1, 2, 3], (n) => n % 2))";
    let expected = "[Object: null prototype] { y: [ 'a', 'c' ], x: [ 'b' ] } Map(2) { 1 => [ 1, 3 ], 0 => [ 2 ] }\n";
    assert_eq!(output_of(source), expected);
}

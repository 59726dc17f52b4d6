//! How programs fail.

use shoreline_runtime_js::Error;

use crate::{failure_of, output_of};

#[test]
fn an_uncaught_exception_names_the_line_that_threw_it() {
    for (source, message) in [
        (
            "function f(o) {\n  return o.x;\n}\nf(null);",
            "2: Uncaught TypeError: Cannot read properties of null (reading 'x')",
        ),
        ("try {\n  throw new RangeError('r');\n} finally {\n  1;\n}", "2: Uncaught RangeError: r"),
        ("try { throw 1; } catch (e) {}\n[1].map(() => {\n  throw { code: 1 };\n});", "3: Uncaught { code: 1 }"),
        ("var o = {};\n\no.absent();", "3: Uncaught TypeError: absent is not a function"),
        ("\neval('\\n\\nthrow 1');", "2: Uncaught 1"),
        ("function* g() {\n  yield;\n  throw 2;\n}\n[...g()];", "3: Uncaught 2"),
        (
            "async function f() {\n  await 0;\n  throw [3];\n}\n(async () => await f())();",
            "3: Uncaught (in promise) [ 3 ]",
        ),
        ("\nJSON.parse('{');", "2: Uncaught SyntaxError: Unexpected end of JSON input"),
    ] {
        assert_eq!(failure_of(source).0.to_string(), format!("test.js:{message}"));
    }
}

#[test]
fn what_is_outside_the_subset_is_named_and_cannot_be_caught() {
    for (expression, feature) in [
        ("(1).toLocaleString('de')", "`Number.prototype.toLocaleString` with options"),
        ("process.chdir('/')", "`process.chdir`"),
        ("Array.from([1], () => fetch())", "`fetch`"),
        ("require('fs').mkdirSync('a')", "`fs.mkdirSync`"),
        ("new (class extends require('stream').Readable {})()", "`node:stream.Readable`"),
    ] {
        let source = format!("try {{\n{expression};\n}} catch (e) {{ console.log(e); }} finally {{ console.log(1); }}");
        let (error, output) = failure_of(&source);
        assert!(matches!(error, Error::Unsupported { .. }), "{error}");
        assert!(
            error.to_string().starts_with(&format!("test.js:2: outside the supported subset of JavaScript: {feature}")),
            "{error}"
        );
        assert_eq!(output, "");
    }
}

#[test]
fn a_program_may_define_what_the_subset_lacks() {
    let source =
        "function Promise() { this.mine = 1; } var crypto = 2; Intl = 3; console.log(new Promise(), crypto, Intl);";
    assert_eq!(output_of(source), "Promise { mine: 1 } 2 3\n");
}

#[test]
fn endless_recursion_throws_a_range_error_wherever_it_runs() {
    let prelude = "var deep = []; for (var i = 0; i < 1000000; i++) deep = [deep];";
    let cases = [
        "(function f() { f(); })()",
        "new (class A { constructor() { new A(); } })()",
        "({ get x() { return this.x; } }).x",
        "({ toString() { return `${this}`; } }) + ''",
        "(function f() { f.apply(null, new Array(1000)); })()",
        "[...(function* g() { yield* g(); })()]",
        "(function* g() { for (const x of g()); })().next()",
        "(function f() { eval('f()'); })()",
        "var text = 'eval(text)'; eval(text)",
        "var again = '(0, eval)(again)'; (0, eval)(again)",
        "String(deep)",
        "deep.flat(Infinity)",
        "JSON.stringify(deep)",
        "JSON.parse('['.repeat(1000000))",
    ];
    let attempts = cases.map(|case| format!("try {{ {case}; }} catch (e) {{ console.log(String(e)); }}")).concat();
    let expected = "RangeError: Maximum call stack size exceeded\n".repeat(cases.len());
    assert_eq!(output_of(&format!("{prelude}{attempts}")), expected);
}

#[test]
fn exit_skips_handlers_and_keeps_the_output() {
    let (error, output) =
        failure_of("try { console.log('before'); process.exit(3); } finally { console.log('after'); }");
    assert!(matches!(error, Error::Exit(3)));
    assert_eq!(output, "before\n");
}

#[test]
fn a_name_is_declared_twice_only_where_the_standard_says_so() {
    for valid in [
        "function f() {} if (true) { var f = 1; }",
        "function f() {} for (var f of []) ;",
        "(function () { 'use strict'; function f() {} try {} catch { var f; } })",
        "(function f() { { var f; } })",
        "{ function f() {} } { var f; }",
        "{ var f; } { function f() {} }",
        "{ function f() {} } let f;",
        "{ function f() {} } class f {}",
        "{ function f() {} function f() {} } { var f; }",
        "class C { static { function f() {} var f; } }",
    ] {
        assert_eq!(output_of(&format!("{valid}; console.log(1)")), "1\n", "{valid}");
    }
    for invalid in [
        "{ function f() {} { var f; } }",
        "{ var f; function f() {} }",
        "function f() {} let f;",
        "class f {} function f() {}",
        "{ function f() {} } let f; let f;",
        "'use strict'; { function f() {} function f() {} }",
        "{ function f() {} function* f() {} }",
        "try {} catch (f) { function f() {} }",
        "function g() {} { var g; } (function (f) { let f; })",
    ] {
        let message = failure_of(invalid).0.to_string();
        assert_eq!(message, "test.js:1: SyntaxError: Identifier `f` has already been declared", "{invalid}");
    }
}

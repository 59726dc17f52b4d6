//! Promises and the event loop, where a program fails or must stay small.

use shoreline_runtime_js::{Error, Role};

use crate::{failure_of, output_of, with_machine};

#[test]
fn a_rejection_that_nothing_handles_names_the_line_where_it_began() {
    for (source, message) in [
        ("\nPromise.reject(new Error('a'));", "2: Uncaught (in promise) Error: a"),
        (
            "try { throw 1 } catch {}\nPromise.reject(1)\n.then(() => {})\n.finally(() => {});",
            "2: Uncaught (in promise) 1",
        ),
        ("new Promise(() => {\nnull.x;\n});", "2: Uncaught (in promise) TypeError: Cannot read properties of null"),
        ("Promise.resolve().then(() => {\nthrow 'b';\n}).then(() => {});", "2: Uncaught (in promise) 'b'"),
        ("Promise.all([1, new Promise((_, no) => queueMicrotask(() => {\nno(3);\n}))]);", "2: Uncaught (in promise) 3"),
        ("Promise.any([\nPromise.reject(1)]);", "2: Uncaught (in promise) AggregateError: All promises were rejected"),
        ("queueMicrotask(() => {\nthrow 4;\n});", "2: Uncaught 4"),
    ] {
        let error = failure_of(source).0.to_string();
        assert!(error.starts_with(&format!("test.js:{message}")), "{source}: {error}");
    }
}

#[test]
fn a_rejection_may_be_handled_until_the_microtasks_have_run() {
    let source = "const p = Promise.reject(1); Promise.resolve().then(() => {}).then(() => p.catch(console.log));";
    assert_eq!(output_of(source), "1\n");
}

#[test]
fn the_promise_of_an_invoked_function_is_waited_for() {
    let source = "function good() { return Promise.resolve('done').then(console.log); }
        function bad() { return Promise.resolve().then(() => { throw new Error('late'); }); }
        function never() { return new Promise(() => {}); }";
    let ([good, bad, never], output) = with_machine(false, |vm| {
        vm.run_file(source, "test.js", Role::Script).unwrap();
        ["good", "bad", "never"].map(|name| vm.call_global(name))
    });
    assert!(good.is_ok());
    assert_eq!(output, "done\n");
    assert_eq!(bad.unwrap_err().to_string(), "test.js:2: Uncaught Error: late");
    assert!(matches!(never, Err(Error::Unsettled(what)) if what.contains("`never`")));
}

#[test]
fn memory_stays_flat_however_many_promises_are_awaited() {
    let source = "(async () => {
        let sum = 0;
        for (let i = 0; i < 60000; i++) {
            sum += await new Promise((resolve) => queueMicrotask(() => resolve(1))).then(async (one) => one);
            await Promise.reject(i).catch(() => {});
        }
        console.log(sum);
    })()";
    let (heap, output) = with_machine(false, |vm| {
        vm.run_file(source, "test.js", Role::Script).unwrap();
        vm.heap_statistics()
    });
    assert_eq!(output, "60000\n");
    assert!(heap.collections >= 8 && heap.live_bytes < 1 << 20, "{heap:?}");
}

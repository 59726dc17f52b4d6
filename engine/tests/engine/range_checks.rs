//! How many checks counted loops still execute, and that those which remain fail where they should.

use shoreline::js::{Realm, ScriptOptions};
use shoreline::{Capture, CheckKind, Engine, Error, Executed, Options, Pipeline, Store, Trap, Value};

const IRS: [&str; 2] = ["son", "cfg"];
const LOOPS: &str = include_str!("range_checks.js");

fn engine(ir: &str, is_on: bool) -> Engine {
    let mut pipeline = Pipeline::named(ir).unwrap();
    pipeline.set("range_check_elimination", &is_on.to_string()).unwrap();
    Engine::new(pipeline, Options::new().threads(1).verify(true)).unwrap()
}

fn for_each_access(checks: u64, executed: Executed) -> f64 {
    assert!(executed.array_accesses() > 100, "{executed:?}");
    checks as f64 / executed.array_accesses() as f64
}

struct Script {
    realm: Realm,
    output: Capture,
}

impl Script {
    fn new(engine: &Engine, kind: &str, is_compiled: bool) -> Script {
        let output = Capture::default();
        let options = ScriptOptions::new().count_checks(true).interpret_only(!is_compiled).stdout(output.clone());
        let mut script = Script { realm: Realm::new(engine, options).unwrap(), output };
        script.run(&format!("const Kind = {kind};\n{LOOPS}"));
        script
    }

    /// What `source` prints, and executes.
    fn run(&mut self, source: &str) -> (String, Executed) {
        let (printed, before) = (self.output.bytes().len(), self.realm.statistics().executed.unwrap());
        self.realm.evaluate(source, "loops.js").unwrap();
        let text = String::from_utf8(self.output.bytes()[printed..].to_vec()).unwrap();
        (text, self.realm.statistics().executed.unwrap() - before)
    }
}

/// The loops in which the `counted` checks are not under a tenth of the accesses.
fn slow_loops(ir: &str, kind: &str, counted: fn(Executed) -> u64) -> Vec<String> {
    let [mut compiled, mut interpreted] =
        [true, false].map(|is_compiled| Script::new(&engine(ir, true), kind, is_compiled));
    let names = interpreted.run("console.log(Object.keys(loops).join())").0;
    let calls = names
        .trim()
        .split(',')
        .map(|name| (format!("for (let n = 0; n < 12; n++) run('{name}')"), format!("run('{name}')")));
    let entered = ("var long = make(3000)".to_owned(), "once(long, long, 2)".to_owned());
    let mut slow = Vec::new();
    for (warm_up, call) in calls.chain([entered]) {
        assert_eq!(compiled.run(&warm_up).0, interpreted.run(&warm_up).0, "{call}");
        let (printed, executed) = compiled.run(&call);
        assert_eq!(printed, interpreted.run(&call).0, "{call}");
        let share = for_each_access(counted(executed), executed);
        slow.extend((share >= 0.1).then(|| format!("{call} on {ir}: {share:.2} in {executed:?}")));
    }
    assert!(compiled.realm.statistics().loop_entries > 0);
    slow
}

#[test]
fn loops_over_arrays_execute_few_range_checks() {
    assert_eq!(IRS.map(|ir| slow_loops(ir, "Array", |executed| executed.of(CheckKind::Range))).concat(), [""; 0]);
}

#[test]
fn loops_over_doubles_execute_few_checks_of_any_kind() {
    assert_eq!(IRS.map(|ir| slow_loops(ir, "Float64Array", |executed| executed.checks())).concat(), [""; 0]);
}

#[test]
fn a_test_may_use_the_counter_of_an_earlier_loop_that_was_copied() {
    for ir in IRS {
        let mut pipeline = Pipeline::named(ir).unwrap();
        pipeline.set("peel", "false").unwrap();
        let engine = Engine::new(pipeline, Options::new().threads(1).verify(true)).unwrap();
        let output = Capture::default();
        let options = ScriptOptions::new().count_checks(true).tier_up_after(10).stdout(output.clone());
        let (printed, executed) = Script { realm: Realm::new(&engine, options).unwrap(), output }.run(
            "function both(a, i, n, m) {
               let j = 0, s = 0;
               do s ^= a[i++]; while (++j < n);
               do s ^= a[i++]; while (++j < m);
               return s;
             }
             const bytes = new Uint8Array(40).map((_, i) => i * 7);
             let total = 0;
             for (let k = 0; k < 300; k++) total += both(bytes, k & 7, 9, 20);
             console.log(total, both(bytes, 30, 5, 20), both(bytes, 38, 5, 20));",
        );
        assert_eq!(printed, "42576 243 27\n", "{ir}");
        assert!(for_each_access(executed.of(CheckKind::Range), executed) < 0.2, "{ir}: {executed:?}");
    }
}

#[test]
fn without_the_pass_each_access_is_checked() {
    for ir in IRS {
        let mut script = Script::new(&engine(ir, false), "Float64Array", true);
        script.run("for (let n = 0; n < 12; n++) run('several')");
        let executed = script.run("run('several')").1;
        assert!(for_each_access(executed.of(CheckKind::Range), executed) > 0.99, "{ir}: {executed:?}");
    }
}

#[test]
fn a_test_that_fails_costs_a_correct_script_no_deoptimisation() {
    for ir in IRS {
        let mut script = Script::new(&engine(ir, true), "Int32Array", true);
        script.run(
            "function find(a, n) { for (let i = 0; i < n; i++) if (a[i] === -1) return i; return -1 }
             var list = make(300).fill(-1, 299), short = make(5);
             for (let n = 0; n < 20; n++) find(list, 300), find(short, 5)",
        );
        let before = script.realm.statistics();
        let [near, far] = [300, 1000].map(|bound| script.run(&format!("console.log(find(list, {bound}))")));
        assert_eq!([near.0, far.0], ["299\n"; 2]);
        assert!(near.1.of(CheckKind::Range) < 5 && far.1.of(CheckKind::Range) >= 300, "{ir}: {:?} {:?}", near.1, far.1);
        let after = script.realm.statistics();
        assert_eq!((after.deoptimisations, after.compilations), (before.deoptimisations, before.compilations), "{ir}");
    }
}

/// A module whose `run(n, k)` does `body` with two arrays of 400 elements, and gives `$sum`. `(@a X)` adds an element to that, and `%i` reads a local.
fn module(body: &str) -> String {
    let body = ["a", "b"].iter().fold(body.to_owned(), |body, array| {
        body.replace(&format!("(@{array} "), &format!("(call $add (local.get ${array}) "))
    });
    let body = ["i", "j", "n", "k", "w"]
        .iter()
        .fold(body, |body, name| body.replace(&format!("%{name}"), &format!("(local.get ${name})")));
    format!(
        r#"(type $t (array (mut i32)))
        (global $a (mut (ref null $t)) (array.new $t (i32.const 1) (i32.const 400)))
        (global $b (mut (ref null $t)) (array.new $t (i32.const 2) (i32.const 400)))
        (global $sum (export "sum") (mut i32) (i32.const 0))
        (func $add (param (ref null $t) i32)
          (global.set $sum (i32.add (global.get $sum) (array.get $t (local.get 0) (local.get 1)))))
        (func (export "run") (param $n i32) (param $k i32) (result i32)
          (local $a (ref null $t)) (local $b (ref null $t)) (local $i i32) (local $j i32) (local $w i64)
          (local.set $a (global.get $a))
          (local.set $b (global.get $b))
          (block $done {body})
          (global.get $sum))"#
    )
}

const UP: &str = "(local.tee $i (i32.add %i (i32.const 1)))";

/// Loops that are right for `n` = 400 and `k` = 3, with their sums.
fn module_loops() -> Vec<(String, i32)> {
    let top = |leave: &str, body: &str| format!("(loop $l (br_if $done {leave}) {body} (br $l))");
    let bottom = |body: &str, again: &str| format!("(loop $l {body} (br_if $l {again}))");
    let length = "(array.len (local.get $a))";
    vec![
        (top("(i32.ge_s %i %n)", &format!("(@a %i) (@b %i) (drop {UP})")), 1200),
        (top("(i32.ge_u %i (i32.sub %n %k))", &format!("(@a (i32.add %i %k)) (drop {UP})")), 397),
        (top(&format!("(i32.ge_s %i (i32.sub {length} (i32.const 1)))"), &format!("(@a {UP})")), 399),
        (
            top(
                "(i32.gt_s %i (i32.sub %n (i32.const 2)))",
                "(@a (i32.add %i (i32.const 1))) (local.set $i (i32.add %i (i32.const 2)))",
            ),
            200,
        ),
        (top("(i32.ge_s %i %n)", "(@b %i) (local.set $i (i32.add %i %k))"), 268),
        (top("(i32.eqz %n)", "(@a (local.tee $n (i32.sub %n (i32.const 1))))"), 400),
        (
            top(
                "(i32.ge_s %i %n)",
                &format!("(if (i32.and %i (i32.const 1)) (then (@b %i)) (else (@a %i))) (drop {UP})"),
            ),
            600,
        ),
        (top("(i32.ge_s %i %n)", &format!("(drop (array.get $t (global.get $a) %i)) (@b %i) (drop {UP})")), 800),
        // As Kotlin writes `until`, `..` and `downTo`.
        (
            format!(
                "(if (i32.lt_s %i %n) (then {}))",
                bottom(&format!("(local.set $j %i) (drop {UP}) (@a %j)"), "(i32.lt_s %i %n)")
            ),
            400,
        ),
        (bottom(&format!("(local.set $j %i) (drop {UP}) (@a %j)"), "(i32.ne %j (i32.sub %n (i32.const 1)))"), 400),
        (
            format!(
                "(local.set $i %n) {}",
                bottom("(@a (local.tee $i (i32.add %i (i32.const -1))))", "(i32.le_s (i32.const 1) %i)")
            ),
            400,
        ),
        // As an optimiser leaves them.
        (
            bottom("(@a %i) (@b (i32.add %i (i32.const 1)))", "(i32.ne (local.tee $i (i32.add %i (i32.const 2))) %n)"),
            600,
        ),
        (bottom("(@a %i)", &format!("(i32.and (i32.lt_u {UP} %n) (i32.ne (global.get $sum) (i32.const -1)))")), 400),
        // A short inner loop.
        (
            top(
                "(i32.gt_s %j (i32.sub %n %k))",
                &format!(
                    "(local.set $i (i32.const 0)) {} (local.set $j (i32.add %j (i32.const 1)))",
                    bottom("(@a (i32.add %i %j))", &format!("(i32.lt_s {UP} %k)"))
                ),
            ),
            1194,
        ),
        // As Dart, which counts in 64 bits.
        (
            top(
                "(i64.ge_s %w (i64.extend_i32_s %n))",
                "(@a (i32.wrap_i64 %w)) (local.set $w (i64.add %w (i64.const 1)))",
            ),
            400,
        ),
        (
            bottom(
                &format!(
                    "(local.set $i (i32.const 0)) {}",
                    bottom(
                        "(@a (i32.add (i32.mul %i (i32.sub %k (i32.const 1))) %j))",
                        &format!("(i32.lt_s {UP} (i32.shr_s %n (i32.const 1)))")
                    )
                ),
                "(i32.lt_s (local.tee $j (i32.add %j (i32.const 1))) (i32.const 2))",
            ),
            400,
        ),
    ]
}

/// How `run` ends, the sum that it leaves, and what it executes.
fn run_module(engine: &Engine, body: &str, calls: &[(i32, i32)]) -> Vec<(Option<Trap>, Value, Executed)> {
    let module = engine.compile_counting_checks(module(body).as_bytes()).unwrap();
    let call = |&(n, k): &(i32, i32)| {
        let (mut store, before) = (Store::new(), module.executed().unwrap());
        let instance = store.instantiate(&module).unwrap();
        let trap = store.invoke(instance, "run", &[Value::I32(n), Value::I32(k)]).err().map(|error| match error {
            Error::Trap(trap) => trap,
            other => panic!("{other}"),
        });
        (trap, store.global(instance, "sum").unwrap(), module.executed().unwrap() - before)
    };
    calls.iter().map(call).collect()
}

#[test]
fn loops_of_a_module_execute_few_range_checks_and_trap_where_they_did() {
    let calls =
        [(400, 3), (401, 3), (402, 1), (400, -1), (0, 3), (-1, 3), (i32::MAX, 3), (i32::MIN, 3), (i32::MAX, i32::MAX)];
    let mut traps = 0;
    for (body, sum) in module_loops() {
        let checked = run_module(&engine("cfg", false), &body, &calls);
        traps += checked.iter().filter(|(trap, sum, _)| trap.is_some() && *sum != Value::I32(0)).count();
        for ir in IRS {
            let outcomes = run_module(&engine(ir, true), &body, &calls);
            let (trap, found, executed) = outcomes[0].clone();
            assert_eq!((trap, found), (None, Value::I32(sum)), "{ir}: {body}");
            assert!(for_each_access(executed.of(CheckKind::Range), executed) < 0.1, "{ir}: {executed:?} in {body}");
            for ((outcome, expected), call) in outcomes.iter().zip(&checked).zip(calls) {
                assert_eq!((&outcome.0, outcome.1), (&expected.0, expected.1), "{ir}, given {call:?}: {body}");
            }
        }
    }
    assert!(traps > 30, "{traps}");
}

/// A module whose `run` does `before`, and then `body` ten times. `$x` and `$y` are long chains of `$other`, which has a wild
/// number where `$holder` has its array. `$grid` has many rows, all empty. `$zero` is 0.
fn module_of_chains(before: &str, body: &str) -> String {
    format!(
        r#"(type $numbers (array (mut i32)))
        (type $row (array (mut (ref $numbers))))
        (type $grid (array (mut (ref $row))))
        (type $link (sub (struct (field (ref null $link)))))
        (type $holder (sub $link (struct (field (ref null $holder)) (field (ref $numbers)))))
        (type $other (sub $link (struct (field (ref null $link)) (field i64))))
        (global $chain (mut (ref null $link)) (ref.null none))
        (global $again (mut (ref null $link)) (ref.null none))
        (global $grid (mut (ref $grid)) (array.new $grid (array.new_fixed $row 0) (i32.const 1001)))
        (global $sink (mut i32) (i32.const 0))
        (func (export "grow")
          (global.set $chain (struct.new $other (global.get $chain) (i64.const 0x123456789abcde0)))
          (global.set $again (global.get $chain)))
        (func (export "run") (param $n i32) (param $zero i32) (result i32)
          (local $x (ref $link)) (local $y (ref $link)) (local $row (ref null $row)) (local $i i32) (local $k i32)
          (local.set $x (ref.as_non_null (global.get $chain)))
          (local.set $y (ref.as_non_null (global.get $again)))
          {before}
          (loop $l {body} (br_if $l (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n))))
          (local.get $i))"#
    )
}

#[test]
fn the_test_before_a_loop_loads_nothing_that_only_a_branch_in_the_loop_makes_safe() {
    let [is_x, is_y] = ["x", "y"].map(|name| format!("(ref.test (ref $holder) (local.get ${name}))"));
    let [x, y] = ["x", "y"].map(|name| format!("(ref.cast (ref $holder) (local.get ${name}))"));
    let follow =
        |ty: &str, start: &str, links| (0..links).fold(start.to_owned(), |it, _| format!("(struct.get ${ty} 0 {it})"));
    let read = |array: &str| format!("(global.set $sink (array.get $numbers {array} (local.get $i)))");
    let read_if =
        |test: &str, holder: &str| format!("(if {test} (then {}))", read(&format!("(struct.get $holder 1 {holder})")));
    let mut loops = vec![
        (
            String::new(),
            format!(
                "(if {is_x} (then {}))",
                read_if(&is_y, &format!("(select (result (ref $holder)) {x} {y} (local.get $zero))"))
            ),
        ),
        (String::new(), read_if(&format!("(i32.lt_u (local.get $zero) {is_x})"), &x)),
        (String::new(), format!("(if (local.get $zero) (then {}))", read("(ref.null $numbers)"))),
        ("(local.set $x (struct.new $other (local.get $x) (i64.const 1)))".to_owned(), read_if(&is_x, &x)),
        ("(local.set $x (struct.new $link (local.get $x)))".to_owned(), read_if(&is_x, &follow("holder", &x, 1))),
        (
            "(local.set $k (i32.add (local.get $zero) (i32.const 1000)))".to_owned(),
            format!(
                "(if (i32.and (local.get $i) (i32.const 1)) (then
                  (local.set $row (array.get $grid (global.get $grid) (local.get $k)))
                  (if (local.get $zero) (then {}))))",
                read("(array.get $row (local.get $row) (local.get $k))")
            ),
        ),
    ];
    loops.extend([1, 4, 20].map(|links| {
        let before = format!("(global.set $sink (ref.is_null {}))", follow("link", "(local.get $x)", links + 1));
        (before, read_if(&is_x, &follow("holder", &x, links)))
    }));
    let switches = [&[][..], &["algebra", "constant_propagation"], &["constant_folding", "constant_propagation"]];
    for (ir, off) in IRS.into_iter().flat_map(|ir| switches.map(|off| (ir, off))) {
        let mut pipeline = Pipeline::named(ir).unwrap();
        off.iter().for_each(|switch| pipeline.set(switch, "false").unwrap());
        let engine = Engine::new(pipeline, Options::new().threads(1).verify(true)).unwrap();
        for (before, body) in &loops {
            let (module, mut store) =
                (engine.compile(module_of_chains(before, body).as_bytes()).unwrap(), Store::new());
            let instance = store.instantiate(&module).unwrap();
            (0..30).for_each(|_| drop(store.invoke(instance, "grow", &[]).unwrap()));
            let result = store.invoke(instance, "run", &[Value::I32(10), Value::I32(0)]).unwrap();
            assert_eq!(result, [Value::I32(10)], "{ir} without {off:?}: {body}");
        }
    }
}

//! Where the time of a script goes, and which functions stay in the interpreter.

use shoreline::js::{Profile, Realm, ScriptOptions};

use crate::engine;

/// Calls `work` until what `seen` counts has had a sample. Each profile starts the timer anew, so each is twice as long
/// as the last: one that is shorter than the timer's period has no sample.
fn profile_until(options: ScriptOptions, source: &str, seen: impl Fn(&Profile) -> u64) -> Profile {
    let mut realm = Realm::new(&engine("cfg"), options.tier_up_after(10)).unwrap();
    realm.evaluate(source, "test.js").unwrap();
    (0..20).for_each(|_| realm.call("work").unwrap());
    let profiles = (0..20).map(|doublings| {
        realm.start_profile().unwrap();
        (0..1 << doublings).for_each(|_| realm.call("work").unwrap());
        realm.finish_profile(1.0)
    });
    profiles.into_iter().find(|profile| seen(profile) > 0).expect("no sample fell there")
}

#[test]
fn time_is_charged_to_the_tier_that_spends_it() {
    let counting = "function work() { let n = 0; for (let i = 0; i < 3e4; i++) n = n * 3 + i | 0; return n }";
    assert_eq!(profile_until(ScriptOptions::new(), counting, |profile| profile.optimised).collector, 0);
    let interpreted = profile_until(ScriptOptions::new().interpret_only(true), counting, |profile| profile.interpreter);
    assert_eq!(interpreted.optimised + interpreted.runtime + interpreted.compiler, 0);

    let calling = "const a = new Array(3e4).fill(1); function work() { return a.indexOf(2) }";
    assert_eq!(profile_until(ScriptOptions::new(), calling, |profile| profile.runtime).interpreter, 0);
    profile_until(ScriptOptions::new().stress_collection(true), "function work() { return [] }", |profile| {
        profile.collector
    });
}

#[test]
fn the_last_of_many_hot_loops_waits_no_longer_than_the_first() {
    let mut realm = Realm::new(&engine("cfg-maglev"), ScriptOptions::new().tier_up_after(10)).unwrap();
    realm.evaluate(&"for (let i = 0; i < 40; i++) ;".repeat(20), "test.js").unwrap();
    assert_eq!(realm.statistics().loop_entries, 20);
}

#[test]
fn a_hot_function_that_is_not_compiled_is_named_with_the_reason() {
    let source = format!(
        "function cold() {{ return Math.max({0}) }}\nfunction wide() {{ return Math.max({0}) }}\n\
         function fine() {{ return 1 }} cold(); for (let i = 0; i < 30; i++) wide(), fine()",
        "0,".repeat(5000)
    );
    let mut realm = Realm::new(&engine("cfg"), ScriptOptions::new().tier_up_after(10)).unwrap();
    realm.evaluate(&source, "test.js").unwrap();
    let [function] = &realm.finish_profile(1.0).interpreted[..] else { panic!("not one function") };
    assert_eq!((function.name.as_str(), function.file.as_str(), function.line), ("wide", "test.js", 2));
    assert!(function.reason.contains("4096 parameters"), "{}", function.reason);
}

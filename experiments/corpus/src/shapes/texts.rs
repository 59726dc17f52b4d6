//! The shapes that need types or tags of their own, in the text format.

/// How many classes the objects of [`many_casts`] have, each a subtype of the one before.
const CLASSES: u32 = 4;

/// A module with `fields`, whose `run` has the locals `$x`, `$y` and `locals`, runs `body`, and returns `$x + $y`.
fn module(fields: &str, locals: &str, body: &str) -> Vec<u8> {
    let text: String = format!(
        r#"(memory (export "memory") 64) {fields}
        (func $run (export "run") (param $x i32) (result i32) (local $y i32) {locals}
          (local.set $y (local.get $x)) {body} (i32.add (local.get $x) (local.get $y)))
        (func (export "_start") (i32.store (i32.const 0) (call $run (i32.load (i32.const 0)))))"#
    );
    wat::parse_str(text).expect("a shape is well-formed at every size")
}

/// Each step casts the next object of a ring, and tests again the one object that the argument chose.
pub fn many_casts(size: u32) -> Vec<u8> {
    let class = |number: u32| {
        let parent: String = number.checked_sub(1).map(|parent| format!("$c{parent}")).unwrap_or_default();
        let fields: String = "(field (mut i32)) ".repeat(number as usize + 1);
        format!("(type $c{number} (sub {parent} (struct (field (mut anyref)) {fields})))")
    };
    let last: u32 = CLASSES - 1;
    let fields: String = (0..CLASSES).map(class).collect::<String>()
        + &format!(
            "(global $ring (mut (ref $c0)) (struct.new_default $c{last}))
             (global $plain (mut (ref $c0)) (struct.new_default $c1))
             (func $link (struct.set $c0 0 (global.get $ring) (global.get $ring))) (start $link)"
        );
    let start: &str = "(local.set $o (global.get $ring))
        (local.set $chosen
          (select (result anyref) (global.get $ring) (global.get $plain) (i32.and (local.get $x) (i32.const 1))))";
    let step = |step: u32| {
        let (class, field): (u32, u32) = (step % CLASSES, step % CLASSES + 1);
        format!(
            "(local.set $o (struct.get $c{class} 0 (ref.cast (ref $c{class}) (local.get $o))))
             (struct.set $c{class} {field} (ref.cast (ref $c{class}) (local.get $o)) (local.get $x))
             (drop (block (result anyref)
               (struct.get $c{class} {field} (br_on_cast_fail 0 anyref (ref $c{class}) (local.get $chosen)))
               (local.set $x (i32.add (i32.rotl (local.get $x) (i32.const 5))))
               (ref.null any)))"
        )
    };
    module(
        &fields,
        "(local $o anyref) (local $chosen anyref)",
        &(start.to_owned() + &String::from_iter((0..size).map(step))),
    )
}

/// A tag, and a function that throws it for one argument in four. It is small, so the inliner takes it while it may.
const THROWER: &str = "(tag $e (param i32))
    (func $step (param i32) (result i32)
      (if (i32.eqz (i32.and (local.get 0) (i32.const 3))) (then (throw $e (i32.add (local.get 0) (i32.const 7)))))
      (i32.add (i32.rotl (local.get 0) (i32.const 5)) (i32.const 1)))";

/// Opens a block that the thrown value leaves, and a `try_table` in it, and calls.
const TRY: &str = "block block (result i32) try_table (catch $e 0) (local.set $x (call $step (local.get $x))) ";
/// Closes those, with a handler that changes both locals.
const CATCH: &str = "end br 1 end local.tee $x local.get $y i32.xor local.set $y end ";

pub fn many_handlers(size: u32) -> Vec<u8> {
    module(THROWER, "", &[TRY, CATCH].concat().repeat(size as usize))
}

pub fn nested_handlers(size: u32) -> Vec<u8> {
    module(THROWER, "", &(TRY.repeat(size as usize) + &CATCH.repeat(size as usize)))
}

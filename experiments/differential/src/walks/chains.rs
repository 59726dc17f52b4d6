//! Loops that reach their arrays through other objects, which only a branch inside the loop makes safe to read.
//!
//! Every subject is a `$link`, and may be a `$holder` or an `$other`. The second has a wild number where the first has its
//! array, so a load that rises above its guard crashes. The guards are disguised in several ways, and each export calls the
//! loop with another choice of objects and flags.

use crate::random::Random;

const TYPES: &str = "(type $numbers (array (mut i32)))
(type $row (array (mut (ref $numbers))))
(type $grid (array (mut (ref $row))))
(type $link (sub (struct (field (ref null $link)))))
(type $holder (sub $link (struct (field (ref null $holder)) (field (ref $numbers)))))
(type $other (sub $link (struct (field (ref null $link)) (field i64))))
(global $held (mut (ref null $holder)) (ref.null none))
(global $wild (mut (ref null $link)) (ref.null none))
(global $sink (export \"sink\") (mut i32) (i32.const 0))
(func $grow (local $n i32)
  (loop $again
    (global.set $held (struct.new $holder (global.get $held) (array.new $numbers (local.get $n) (i32.const 9))))
    (global.set $wild (struct.new $other (global.get $wild) (i64.const 0x123456789abcde0)))
    (br_if $again (i32.lt_u (local.tee $n (i32.add (local.get $n) (i32.const 1))) (i32.const 60)))))
(start $grow)
";

/// What a call may pass for `$x` or `$y`.
const SUBJECTS: [&str; 4] = [
    "(ref.as_non_null (global.get $held))",
    "(ref.as_non_null (global.get $wild))",
    "(ref.as_non_null (global.get $wild))",
    "(struct.new $other (global.get $held) (i64.const -8))",
];
/// A grid of many empty rows, and one whose rows are as long as `$k` needs.
const GRIDS: [&str; 2] = [
    "(array.new $grid (array.new_fixed $row 0) (i32.const 1001))",
    "(array.new $grid (array.new $row (array.new $numbers (i32.const 5) (i32.const 9)) (i32.const 1001)) (i32.const 1001))",
];
const CALLS: usize = 12;

struct Writer {
    random: Random,
    /// What runs before the loop.
    before: String,
}

pub fn module(seed: u64) -> String {
    let mut writer: Writer = Writer { random: Random::new(seed), before: String::new() };
    let body: String = (0..1 + writer.random.below(2)).map(|_| writer.statement() + "\n").collect();
    let Writer { mut random, before } = writer;
    let mut text: String = format!(
        "(module\n{TYPES}(func $walk (param $x (ref $link)) (param $y (ref $link)) (param $grid (ref $grid))\n\
         (param $n i32) (param $flag i32) (param $zero i32) (param $k i32) (local $row (ref null $row)) (local $i i32)\n\
         {before}(loop $again\n{body}\
         (br_if $again (i32.lt_s (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $n)))))\n\
         (table funcref (elem $walk))\n(export \"table\" (table 0))\n"
    );
    for call in 0..CALLS {
        let [x, y] = [(); 2].map(|()| random.pick(&SUBJECTS));
        let (grid, count, flag): (&str, i32, usize) =
            (random.pick(&GRIDS), random.pick(&[8, 8, 9, 10]), random.below(2));
        text += &format!(
            "(func (export \"call{call}\") (call_indirect (param (ref $link) (ref $link) (ref $grid) i32 i32 i32 i32)\n\
             {x} {y} {grid} (i32.const {count}) (i32.const {flag}) (i32.const 0) (i32.const 1000) (i32.const 0)))\n"
        );
    }
    text + ")\n"
}

fn follow(ty: &str, start: String, links: usize) -> String {
    (0..links).fold(start, |object, _| format!("(struct.get ${ty} 0 {object})"))
}

impl Writer {
    fn statement(&mut self) -> String {
        let statement: String = match self.random.below(5) {
            0 => self.in_grid(),
            1 => self.in_either(),
            _ => self.in_chain(),
        };
        match self.random.percent(30) {
            true => format!("(if (i32.and (local.get $i) (i32.const 1)) (then {statement}))"),
            false => statement,
        }
    }

    /// An object that is the same in every iteration.
    fn subject(&mut self, name: &str) -> String {
        let object: String = format!("(local.get ${name})");
        match self.random.below(6) {
            0 => self.before += &format!("(local.set ${name} (struct.new $link {object}))\n"),
            1 => return follow("link", object, 1),
            _ => {}
        }
        object
    }

    /// `then`, if `subject` is a `$holder`.
    fn guarded(&mut self, subject: &str, then: String) -> String {
        let test: String = format!("(ref.test (ref $holder) {subject})");
        let condition: String = match self.random.below(9) {
            0 => format!("(i32.lt_u (local.get $zero) {test})"),
            1 => format!("(i32.and {test} (local.get $flag))"),
            2 => format!("(i32.add {test} (local.get $zero))"),
            3 => format!("(select {test} (i32.const 0) (local.get $flag))"),
            4 => return format!("(block $skip (br_if $skip (i32.eqz {test})) {then})"),
            5 => {
                let cast: String = format!("(br_on_cast_fail $failed (ref null $link) (ref $holder) {subject})");
                return format!(
                    "(drop (block $failed (result (ref null $link)) (drop {cast}) {then} (ref.null none)))"
                );
            }
            _ => test,
        };
        format!("(if {condition} (then {then}))")
    }

    fn access(&mut self, array: String) -> String {
        let index: String = format!("(i32.add (local.get $i) (i32.const {}))", self.random.pick(&[0, 0, 1]));
        match self.random.percent(25) {
            true => format!("(array.set $numbers {array} {index} (global.get $sink))"),
            false => format!("(global.set $sink (i32.add (global.get $sink) (array.get $numbers {array} {index})))"),
        }
    }

    /// A subtype narrows the type of the link, so the guard of the first object makes all the others holders.
    fn in_chain(&mut self) -> String {
        let (name, links): (&str, usize) = (self.random.word("x y"), self.random.pick(&[0, 1, 1, 4, 20]));
        let subject: String = self.subject(name);
        if self.random.percent(60) {
            // The loads of the links then exist before the loop, and only their type does not.
            self.before +=
                &format!("(global.set $sink (ref.is_null {}))\n", follow("link", subject.clone(), links + 1));
        }
        let holder: String = follow("holder", format!("(ref.cast (ref $holder) {subject})"), links);
        let access: String = self.access(format!("(struct.get $holder 1 {holder})"));
        self.guarded(&subject, access)
    }

    fn in_either(&mut self) -> String {
        let [x, y] = ["x", "y"].map(|name| self.subject(name));
        let choice: &str = self.random.word("flag zero");
        let holder: String = format!(
            "(select (result (ref $holder)) (ref.cast (ref $holder) {x}) (ref.cast (ref $holder) {y}) (local.get ${choice}))"
        );
        let access: String = self.access(format!("(struct.get $holder 1 {holder})"));
        let inner: String = self.guarded(&y, access);
        self.guarded(&x, inner)
    }

    /// The same index is in bounds for the grid, and perhaps far out of them for its row.
    fn in_grid(&mut self) -> String {
        let access: String = self.access("(array.get $row (local.get $row) (local.get $k))".into());
        let condition: &str = self.random.pick(&[
            "(local.get $zero)",
            "(local.get $flag)",
            "(i32.lt_u (local.get $k) (array.len (local.get $row)))",
        ]);
        format!("(local.set $row (array.get $grid (local.get $grid) (local.get $k))) (if {condition} (then {access}))")
    }
}

//! Work that an optimiser may drop only after it has looked along every path: stores, divisions and phis.

use super::Type::{I32, I64, Reference};
use super::{DEEPEST_LOOP, Generator};

impl Generator {
    /// One store, and again on some or all of the paths after it. Now and then a statement comes between, which may read
    /// the place, trap or leave.
    pub fn store_on_paths(&mut self) -> String {
        let store: String = match self.random.below(4) {
            0 | 1 if self.is_used(Reference) => self.object_statement(),
            0 | 2 => {
                let ty = self.any_number();
                let value: String = self.leaf(ty);
                format!("(global.set {} {})", self.global(ty), self.canonical(ty, value))
            }
            _ => format!("(i32.store {} {})", self.place(0), self.leaf(I32)),
        };
        format!("{store}\n{}", self.overwriting(&store, 2))
    }

    fn overwriting(&mut self, store: &str, depth: usize) -> String {
        let between: String = if self.random.percent(20) { self.statement() } else { String::new() };
        let condition: String = self.leaf(I32);
        // The variables that the store reads may have changed, and then so has its place or its value.
        let change: String = format!("(local.set {} {})", self.variable(I32), self.leaf(I32));
        let rest: String = match self.random.below(if depth == 0 { 2 } else { 7 }) {
            0 => store.into(),
            1 => format!("{change} {store}"),
            2 | 3 => {
                let (yes, no): (String, String) =
                    (self.overwriting(store, depth - 1), self.overwriting(store, depth - 1));
                format!("(if {condition} (then {yes}) (else {no}))")
            }
            4 => format!("(if {condition} (then {}))", self.overwriting(store, depth - 1)),
            5 => format!("(if {condition} (then {}))\n{store}", self.overwriting(store, depth - 1)),
            _ if self.function.loops < DEEPEST_LOOP => self.twice(|this| this.overwriting(store, depth - 1)),
            _ => String::new(),
        };
        between + &rest
    }

    /// Divisions of the same two values: under guards, in arms, and with either sign.
    pub fn repeated_division(&mut self) -> String {
        let ty = self.random.pick(&[I32, I32, I64]);
        let [mut dividend, mut divisor]: [String; 2] = [(); 2].map(|()| format!("(local.get {})", self.variable(ty)));
        if self.random.percent(50) {
            dividend = format!("({ty}.and {dividend} ({ty}.const 1023))");
        }
        if !self.dares() {
            divisor = match self.random.percent(50) {
                true => format!("({ty}.or {divisor} ({ty}.const 1))"),
                false => format!("({ty}.add ({ty}.and {divisor} ({ty}.const 15)) ({ty}.const 1))"),
            };
        }
        let operators: &str = self.random.pick(&["div_s div_s div_u", "rem_s rem_s rem_u"]);
        let division = |_: usize| -> String {
            let global: String = self.global(ty);
            let result: String = format!("({ty}.{} {dividend} {divisor})", self.random.word(operators));
            let used: String = format!("(global.set {global} ({ty}.add (global.get {global}) {result}))");
            match self.random.below(4) {
                0 => format!("(if {} (then {used}))\n", self.leaf(I32)),
                1 => format!("(if ({ty}.gt_s {divisor} ({ty}.const 0)) (then {used}))\n"),
                _ => used + "\n",
            }
        };
        (0..3).map(division).collect()
    }

    /// Nested loops that assign variables, though perhaps only their own values or each other's.
    pub fn idle_nest(&mut self) -> String {
        if self.function.loops < DEEPEST_LOOP {
            return self.twice(|this| {
                let inner: String = this.idle_nest();
                if this.random.percent(40) { format!("(if {} (then {inner}))", this.leaf(I32)) } else { inner }
            });
        }
        let [a, b]: [String; 2] = [(); 2].map(|()| self.variable(I32));
        match self.random.below(4) {
            0 => format!("(local.set {a} (local.get {a}))"),
            1 => format!("(local.set {a} (local.get {b}))"),
            2 => format!(
                "(if (i32.gt_u (i32.and (local.get {b}) (i32.const 7)) (i32.const 7)) (then (local.set {a} (i32.const 1))))"
            ),
            _ => format!("(local.set {a} (local.get {a})) (local.set {b} (i32.add (local.get {b}) (local.get {a})))"),
        }
    }

    /// A loop of two trips.
    fn twice(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        let counter: String = format!("$counter{}", self.function.loops);
        self.function.loops += 1;
        let body: String = body(self);
        self.function.loops -= 1;
        format!(
            "(local.set {counter} (i32.const 2)) (loop {body}\n\
             (br_if 0 (local.tee {counter} (i32.sub (local.get {counter}) (i32.const 1)))))"
        )
    }
}

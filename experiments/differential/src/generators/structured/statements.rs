//! Assignments and control flow. Every loop counts its trips, so that nearly every call ends soon.

use super::Type::{I32, Reference};
use super::{DEEPEST_LOOP, Generator};

impl Generator {
    pub fn statement(&mut self) -> String {
        self.function.budget = self.function.budget.saturating_sub(1);
        let nesting = usize::from(self.function.budget > 0);
        let looping = nesting * usize::from(self.function.loops < DEEPEST_LOOP);
        let production = self.random.weighted::<fn(&mut Self) -> String>(&[
            (24, Self::set_variable),
            (4, Self::rotate_variables),
            (5, Self::set_global),
            (2 + self.memory_weight, Self::store),
            (4, Self::overwritten_store),
            (4 * nesting, Self::store_on_paths),
            (2 * nesting, Self::repeated_division),
            (looping, Self::idle_nest),
            (1, Self::bulk),
            (2, Self::discard),
            (4, Self::call_statement),
            (7, Self::leave),
            (12 * nesting, Self::conditional),
            (3 * nesting, |this| this.labelled(Self::statements)),
            (2 * nesting, Self::switch),
            (2 * nesting, Self::value_across_statements),
            (9 * looping, Self::counted_loop),
            (14 * self.weight(Reference), Self::object_statement),
            (2 * nesting * self.weight(Reference), Self::type_switch),
            (3 * looping * self.weight(Reference), Self::guarded_loop),
            (self.exception_weight * (1 + 2 * self.function.tries.len()) / 2, Self::throw),
            (3 * nesting * self.exception_weight, Self::try_statement),
            (self.tail_call_weight, Self::tail_call),
            (self.dispatch_weight, Self::dispatch_statement),
        ]);
        production(self) + "\n"
    }

    pub fn statements(&mut self) -> String {
        let count = self.random.pick(&[0, 1, 1, 2, 3, 5]).min(self.function.budget + 1);
        (0..count).map(|_| self.statement()).collect()
    }

    fn set_variable(&mut self) -> String {
        let ty = self.any_type();
        let variable = self.variable(ty);
        let value = match self.random.below(10) {
            0 => self.constant(ty),
            1 | 2 if ty.is_number() => format!("({ty}.add (local.get {variable}) {})", self.expression(ty, 2)),
            _ => {
                let depth = self.random.pick(&[1, 2, 2, 3]);
                self.expression(ty, depth)
            }
        };
        format!("(local.set {variable} {value})")
    }

    /// In a loop, this makes phis that swap.
    fn rotate_variables(&mut self) -> String {
        let ty = self.any_type();
        let variables: Vec<String> = (0..2 + self.random.below(3)).map(|_| self.variable(ty)).collect();
        let reads: String = variables.iter().map(|variable| format!("(local.get {variable}) ")).collect();
        let writes: String = variables.iter().map(|variable| format!("(local.set {variable}) ")).collect();
        format!("(block {reads}{writes})")
    }

    pub fn set_global(&mut self) -> String {
        let ty = self.any_type();
        format!("(global.set {} {})", self.global(ty), self.expression(ty, 2))
    }

    /// The first store is dead, unless it traps, or what comes between reads it, traps or throws.
    fn overwritten_store(&mut self) -> String {
        let [store, between]: [String; 2] = [(); 2].map(|()| match self.random.below(5) {
            0 | 1 if self.is_used(Reference) => self.object_statement(),
            2 => self.set_global(),
            _ => self.store(),
        });
        let between: String = if self.random.percent(50) { between } else { self.statements() };
        format!("{store}\n{between}\n{store}")
    }

    /// An unused value must still trap.
    fn discard(&mut self) -> String {
        let ty = self.any_type();
        format!("(drop {})", self.expression(ty, 2))
    }

    fn leave(&mut self) -> String {
        let exit = if self.dares() {
            "(unreachable)".into()
        } else if !self.function.labels.is_empty() && self.random.percent(85) {
            let label = self.random.pick(&self.function.labels);
            if self.random.percent(85) {
                return format!("(br_if $b{label} {})", self.condition());
            }
            return format!("(br $b{label})");
        } else if self.random.percent(40) {
            format!("(return {})", self.values(&self.function.signature.results.clone(), 1))
        } else {
            self.store()
        };
        format!("(if {} (then {exit}))", self.condition())
    }

    fn conditional(&mut self) -> String {
        let (condition, yes) = (self.condition(), self.statements());
        let no = if self.random.percent(50) { format!(" (else\n{})", self.statements()) } else { String::new() };
        format!("(if {condition} (then\n{yes}){no})")
    }

    /// A block that `body` may leave by a branch.
    pub fn labelled(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        let label = self.function.label_count;
        self.function.label_count += 1;
        self.function.labels.push(label);
        let body = body(self);
        self.function.labels.pop();
        format!("(block $b{label}\n{body})")
    }

    fn switch(&mut self) -> String {
        let cases = 2 + self.random.below(4);
        self.cases(cases)
    }

    /// `count` nested blocks round a `br_table`, with a case after each.
    fn cases(&mut self, count: usize) -> String {
        if count > 0 {
            return self.labelled(|this| this.cases(count - 1) + "\n" + &this.statements());
        }
        let length = self.random.pick(&[1, 2, 4, 5, 9, 17]);
        let targets: String = (0..length).map(|_| format!("$b{} ", self.random.pick(&self.function.labels))).collect();
        let index = self.expression(I32, 1);
        match self.random.percent(60) {
            true => format!("(br_table {targets}(i32.and {index} (i32.const {})))", self.random.pick(&[3, 7, 15])),
            false => format!("(br_table {targets}{index})"),
        }
    }

    /// A value waits on the stack while statements may overwrite what it was read from.
    fn value_across_statements(&mut self) -> String {
        let ty = self.any_type();
        let value = self.expression(ty, 1);
        format!("(local.set {} (block (result {ty}) {value}\n{}))", self.variable(ty), self.statements())
    }

    fn counted_loop(&mut self) -> String {
        let depth = self.function.loops;
        let counter = format!("(local.get $counter{depth})");
        // Some counters start near a place where signed or unsigned numbers wrap.
        let start = self.random.pick(&[0, 0, 0, 0, 0, 1, 9, -3, i32::MAX - 3, i32::MIN + 2]);
        let (step, trips) = (self.random.pick(&[1, 1, 1, 1, -1, 2, 4, -3]), self.random.pick(&[1, 2, 3, 4, 5, 8, 11]));
        let end = start.wrapping_add(step * trips);
        let ordered = match (step > 0, self.random.percent(50)) {
            _ if start.checked_add(step * (trips + 9)).is_none() => "ne",
            (true, true) => "lt_s",
            (true, false) if start >= 0 => "lt_u",
            (false, true) => "gt_s",
            _ => "ne",
        };
        let mut setup = format!("(i32.const {start})");
        let mut limit = format!("(i32.const {end})");
        match self.random.below(4) {
            0 if ordered != "ne" && step > 0 => {
                limit = format!("(i32.add {limit} (i32.and (local.get {}) (i32.const 7)))", self.variable(I32));
            }
            1 => {
                let extra = format!("(i32.and {} (i32.const 3))", self.leaf(I32));
                setup = format!("(i32.sub {setup} (i32.mul {extra} (i32.const {step})))");
            }
            _ => {}
        }
        let advance = format!("(local.set $counter{depth} (i32.add {counter} (i32.const {step})))");
        let goes_on = format!("(i32.{ordered} {counter} {limit})");
        self.labelled(|this| {
            let exit = this.function.label_count - 1;
            this.function.loops += 1;
            // Inlining favours the calls in loops.
            let first: String = if depth == 0 && this.random.percent(40) { this.call_statement() } else { this.statement() };
            let body = first + &this.statements();
            let body = match this.random.below(4) {
                0 => format!("(br_if $b{exit} (i32.eqz {goes_on}))\n{body}{advance} (br $again{depth})"),
                // Two back edges.
                1 => format!(
                    "(br_if $b{exit} (i32.eqz {goes_on})) {advance}\n{body}(br_if $again{depth} {})\n{}(br $again{depth})",
                    this.condition(),
                    this.statements()
                ),
                _ => format!("{body}{advance} (br_if $again{depth} {goes_on})"),
            };
            this.function.loops -= 1;
            format!("(local.set $counter{depth} {setup})\n(loop $again{depth}\n{body})")
        })
    }
}

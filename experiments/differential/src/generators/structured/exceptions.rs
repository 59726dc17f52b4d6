//! Throwing and catching: out of calls that may be inlined, out of loops and into them, and again from handlers.

use super::Type::{self, I32};
use super::{DEEPEST_LOOP, Edition, Generator, list};

impl Generator {
    /// Draws the tags, which are named like `$t0`. The first carries nothing, and two have the same type.
    pub fn define_tags(&mut self) -> String {
        let payload: Vec<Type> = (0..1 + self.random.below(4)).map(|_| self.any_type()).collect();
        self.tags = vec![vec![], vec![I32], vec![I32], payload];
        let tags = self.tags.iter().enumerate().map(|(n, payload)| format!("(tag $t{n} (param{}))\n", list(payload)));
        let kept: &str =
            if self.edition == Edition::Legacy { "" } else { "(global $kept (mut exnref) (ref.null exn))\n" };
        tags.collect::<String>() + kept
    }

    fn any_tag(&mut self) -> usize {
        self.random.pick(&[0, 1, 1, 1, 2, 3, 3])
    }

    pub fn throw(&mut self) -> String {
        let mut condition: String = self.condition();
        if self.function.tries.is_empty() && !self.function.is_small {
            condition = format!("(i32.and (i32.eqz {condition}) (i32.eqz {}))", self.condition());
        }
        let throw: String = if !self.function.handlers.is_empty() && self.random.percent(50) {
            format!("(rethrow $y{})", self.random.pick(&self.function.handlers))
        } else if self.edition != Edition::Legacy && self.random.percent(20) {
            let kept: &str = self.random.pick(&["(local.get $exception)", "(global.get $kept)"]);
            if self.dares() { format!("(throw_ref {kept})") } else { format!("(throw_ref (br_on_null 0 {kept}))") }
        } else {
            let tag: usize = self.any_tag();
            format!("(throw $t{tag} {})", self.values(&self.tags[tag].clone(), 1))
        };
        format!("(if {condition} (then {throw}))")
    }

    /// Statements that are likely to throw. They are the body of the `try` with this number.
    fn guarded(&mut self, number: usize) -> String {
        self.function.tries.push(number);
        let mut text: String = self.statements();
        text += &match self.random.below(5) {
            0 | 1 if self.dispatch_weight > 0 => self.dispatch_statement(),
            0..3 => self.call_statement(),
            _ => self.throw(),
        };
        text += &self.statements();
        self.function.tries.pop();
        text
    }

    /// Takes the payload of `tag` from the stack.
    fn take_payload(&mut self, tag: Option<usize>) -> String {
        let payload: Vec<Type> = tag.map(|tag| self.tags[tag].clone()).unwrap_or_default();
        payload.into_iter().rev().map(|ty| format!("(local.set {}) ", self.variable(ty))).collect()
    }

    /// The tags that a `try` catches. `None` stands for all, and comes last.
    fn caught_tags(&mut self) -> Vec<Option<usize>> {
        let mut tags: Vec<Option<usize>> = (0..self.random.below(4)).map(|_| Some(self.any_tag())).collect();
        tags.extend(self.random.percent(65).then_some(None));
        tags
    }

    pub fn try_statement(&mut self) -> String {
        self.labelled(|this| {
            let number: usize = this.function.label_count - 1;
            match this.edition {
                _ if this.function.loops < DEEPEST_LOOP && this.random.percent(15) => this.retry(number),
                Edition::Legacy => this.legacy_try(number),
                _ => this.try_table(number),
            }
        })
    }

    fn try_table(&mut self, number: usize) -> String {
        let caught: Vec<(Option<usize>, bool)> =
            self.caught_tags().into_iter().map(|tag| (tag, self.random.percent(35))).collect();
        let mut clauses: String = String::new();
        for (n, &(tag, is_kept)) in caught.iter().enumerate() {
            let suffix: &str = if is_kept { "_ref" } else { "" };
            clauses += &match tag {
                Some(tag) => format!("(catch{suffix} $t{tag} $h{number}_{n}) "),
                None => format!("(catch_all{suffix} $h{number}_{n}) "),
            };
        }
        // This one shares its label with ordinary branches.
        if self.random.percent(40) {
            let clause: &str = self.random.pick(&["catch $t0", "catch_all"]);
            clauses += &format!("({clause} $b{})", self.random.pick(&self.function.labels));
        }
        let mut text: String = format!("(try_table {clauses}\n{}) (br $b{number})", self.guarded(number));
        for (n, (tag, is_kept)) in caught.into_iter().enumerate() {
            let mut results: String = tag.map(|tag| list(&self.tags[tag])).unwrap_or_default();
            let mut handler: String = self.take_payload(tag) + &self.statements();
            if is_kept {
                results += " exnref";
                let keep: &str =
                    self.random.pick(&["(local.set $exception)", "(global.set $kept (local.tee $exception))"]);
                handler =
                    format!("{keep} {handler}(if {} (then (throw_ref (local.get $exception))))", self.condition());
            }
            text = format!("(block $h{number}_{n} (result{results})\n{text})\n{handler} (br $b{number})");
        }
        text
    }

    fn legacy_try(&mut self, number: usize) -> String {
        let mut text: String = format!("try $y{number}\n{}", self.guarded(number));
        if self.random.percent(25) {
            let outer: Vec<usize> = [&self.function.tries[..], &self.function.handlers[..]].concat();
            return match outer.is_empty() || self.random.percent(25) {
                true => format!("{text} delegate $b{}", self.random.pick(&self.function.labels)),
                false => format!("{text} delegate $y{}", self.random.pick(&outer)),
            };
        }
        self.function.handlers.push(number);
        for tag in self.caught_tags() {
            text += &tag.map_or("\ncatch_all ".into(), |tag| format!("\ncatch $t{tag} "));
            text += &(self.take_payload(tag) + &self.statements());
            if self.random.percent(30) {
                text += &self.throw();
            }
        }
        self.function.handlers.pop();
        text + " end"
    }

    /// A loop whose back edge only an exception takes.
    fn retry(&mut self, number: usize) -> String {
        let depth: usize = self.function.loops;
        self.function.loops += 1;
        let body: String = self.guarded(number);
        self.function.loops -= 1;
        let attempt: String = match self.edition {
            Edition::Legacy => format!("try $y{number}\n{body} catch_all (br $again{depth}) end"),
            _ => format!("(try_table (catch_all $again{depth})\n{body})"),
        };
        format!(
            "(local.set $counter{depth} (i32.const 0))\n(loop $again{depth} (br_if $b{number} (i32.gt_u \
             (local.tee $counter{depth} (i32.add (local.get $counter{depth}) (i32.const 1))) (i32.const 3)))\n{attempt})"
        )
    }
}

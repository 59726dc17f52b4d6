//! Expands the grammar into a program.

use super::grammar::{Production, productions};
use crate::random::Random;

/// The classes, helpers and state that every program starts with.
const PRELUDE: &str = include_str!("prelude.js");
const PARAMETERS: &str = "a, b, x, o, p, r, t, s, h, n";
const LOCALS: &str = "i = 1, j = n, d = 0.5, u = 0, q = new P(n, 2), w = [8, 7, 6, 5, 4, 3, 2, n]";

struct Generator {
    random: Random,
    text: String,
    /// Each program does without some productions, so that the others meet more often (swarm testing).
    dropped: Vec<bool>,
    /// How many functions may be called.
    callable: usize,
    /// The counters of the loops around the current statement.
    counters: Vec<usize>,
    loop_limit: usize,
    expansions: usize,
}

/// The program of `seed`, with one statement or brace on each line.
pub fn program(seed: u64) -> String {
    let mut random = Random::new(seed);
    let chance = random.pick(&[10, 40, 70]);
    let dropped = (0..251).map(|_| random.percent(chance)).collect();
    let text = String::new();
    let mut generator =
        Generator { random, text, dropped, callable: 0, counters: Vec::new(), loop_limit: 1, expansions: 0 };
    generator.functions_and_changes();
    // Within a function, the state lives in a scope instead of in globals.
    match generator.random.percent(30) {
        true => format!("(function () {{\n{PRELUDE}{}}})();\n", generator.text),
        false => format!("{PRELUDE}{}", generator.text),
    }
}

impl Generator {
    fn functions_and_changes(&mut self) {
        for name in ["f0", "f1"] {
            self.function(name, "@S\n@S", 2);
        }
        (self.callable, self.loop_limit) = (2, 2);
        let statements = 3 + self.random.below(7);
        self.function("main", &vec!["@S"; statements].join("\n"), 3);
        self.loop_limit = 1;
        // Code that is entered in the middle of a loop, within which its parameters change.
        let changes = "if (n === 50) {\n@Z\n}\nif (n === 70) {\n@Z\n}";
        self.function("long", &format!("for (n = 0; n < 90; n++) {{\n@S\n@S\n{changes}\nj = j - i | 0;\n}}"), 2);

        self.text += "heat(main, 'cold');\nheat(main, 'hot');\n";
        for phase in 0..6 {
            // Half of the changes wait to be made from within a call, while the code that they affect is running.
            let change = match self.random.percent(50) {
                true => "try {\n@Z\n@Z\n} catch (e) {}".into(),
                false => format!("fuse = {}; pending = () => {{\n@Z\n@Z\n}};", self.random.below(12)),
            };
            self.expand(&format!("{change}\nheat(main, {phase});\n"), 1);
        }
        self.text += "try { reset(); mix(long(a, b, x, o, p, r, t, s, h, 0), 2); } catch (e) { observe(e, 1); }\n";
        self.text += "report('long');\n";
    }

    fn function(&mut self, name: &str, body: &str, depth: usize) {
        let strict = if self.random.percent(30) { "'use strict';\n" } else { "" };
        let keyword = self.random.word("var let");
        let result = self.random.pick(&["i - @I", "i - j", "i - d - q.x", "[i, j, d, u, q, w]"]);
        let result = if name.starts_with('f') && result.starts_with('[') { "j" } else { result };
        let text =
            format!("function {name}({PARAMETERS}) {{\n{strict}{keyword} {LOCALS};\n{body}\nreturn {result};\n}}\n");
        self.expand(&text, depth);
    }

    /// Writes `pattern`, expanding its symbols at most `depth` levels deep.
    fn expand(&mut self, pattern: &str, depth: usize) {
        self.expansions += 1;
        let unique = self.expansions;
        let mut characters = pattern.chars();
        while let Some(character) = characters.next() {
            match (character == '@').then(|| characters.next()).flatten() {
                None => self.text.push(character),
                Some('#') => self.text += &unique.to_string(),
                Some('B') => self.block(depth),
                Some('R') => {
                    self.counters.push(unique);
                    self.block(depth);
                    self.counters.pop();
                }
                Some('K') if self.counters.is_empty() => self.text += "(n & 3)",
                Some('K') => self.text += &format!("k{}", self.random.pick(&self.counters)),
                Some('J') if self.counters.is_empty() => self.text += "j++",
                Some('J') => self.text += self.random.word("break continue"),
                Some('F') => {
                    let function = self.random.below(self.callable);
                    self.expand(&format!("f{function}(@I, b, @N, @O, @O, r, t, s, h, n)"), 0);
                }
                Some(symbol) => self.symbol(symbol, depth),
            }
        }
    }

    fn block(&mut self, depth: usize) {
        let statements = "@S\n".repeat(1 + self.random.below(3));
        self.expand(&format!("{{\n{statements}}}"), depth);
    }

    fn symbol(&mut self, symbol: char, depth: usize) {
        let (leaves, all) = productions(symbol);
        let is_allowed = |&(index, (_, text)): &(usize, &Production)| {
            let is_dropped = self.dropped[(index + 31 * symbol as usize) % self.dropped.len()];
            let nests_too_deep = text.contains("@R") && self.counters.len() >= self.loop_limit;
            let cannot_call = text.contains("@F") && (self.callable == 0 || self.counters.len() > 1);
            !(is_dropped || nests_too_deep || cannot_call)
        };
        let allowed: Vec<Production> = all.iter().enumerate().filter(is_allowed).map(|(_, &it)| it).collect();
        let stops = depth == 0 || allowed.is_empty() || self.random.percent(if symbol == 'S' { 5 } else { 30 });
        if stops && !leaves.is_empty() {
            let leaf = self.random.pick(&leaves.split('~').collect::<Vec<_>>());
            // A simple statement still gets whole expressions.
            return self.expand(leaf, usize::from(symbol == 'S'));
        }
        let production = self.random.weighted(if allowed.is_empty() { all } else { &allowed });
        self.expand(production, depth.saturating_sub(1));
    }
}

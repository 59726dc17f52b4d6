//! Expands the grammar into a program.

use super::grammar::{self, Production};
use super::{library, protocols};
use crate::random::Random;

/// The classes, helpers and state that every program starts with.
const PRELUDE: &str = include_str!("prelude.js");
const PARAMETERS: &str = "a, b, x, o, p, r, t, s, h, n";
const LOCALS: &str = "i = 1, j = n, d = 0.5, u = 0, v = 5n, q = new P(n, 2), w = [8, 7, 6, 5, 4, 3, 2, n]";

const ARGUMENTS: &str = "(@I, b, @N, @O, @O, r, t, s, h, n)";
/// Lets the promises of a phase settle before the next change.
const WAIT: &str = "for (let turn = 0; turn < 30; turn++) await 0;\n";

/// What a function may contain that others may not.
#[derive(Clone, Copy, Default)]
struct Kind {
    yields: bool,
    awaits: bool,
    is_dynamic: bool,
}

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
    kind: Kind,
    /// How many more variables the current function has, which all stay live to its end.
    width: usize,
}

/// The program of `seed`, with one statement or brace on each line.
pub fn program(seed: u64) -> String {
    let mut random = Random::new(seed);
    let chance = random.pick(&[10, 40, 70]);
    let dropped = (0..251).map(|_| random.percent(chance)).collect();
    let mut generator = Generator {
        random,
        text: String::new(),
        dropped,
        callable: 0,
        counters: Vec::new(),
        loop_limit: 1,
        expansions: 0,
        kind: Kind::default(),
        width: 0,
    };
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
        let plain = Kind::default();
        for (name, kind) in [
            ("steps", Kind { yields: true, ..plain }),
            ("later", Kind { awaits: true, ..plain }),
            ("flow", Kind { yields: true, awaits: true, ..plain }),
            ("dynamic", Kind { is_dynamic: true, ..plain }),
        ] {
            self.kind = kind;
            self.function(name, if kind.is_dynamic { "@S\n@S" } else { "@S\n@W @I;\n@S\n@S" }, 2);
        }
        (self.callable, self.loop_limit, self.kind) = (2, 2, plain);
        let statements = 3 + self.random.below(7);
        self.function("main", &vec!["@S"; statements].join("\n"), 3);
        self.loop_limit = 1;
        // Code that is entered in the middle of a loop, within which its parameters change.
        let changes = "if (n === 50) {\n@Z\n}\nif (n === 70) {\n@Z\n}";
        self.function("long", &format!("for (n = 0; n < 90; n++) {{\n@S\n@S\n{changes}\nj = j - i | 0;\n}}"), 2);

        self.text += &format!("(async () => {{\nheat(main, 'cold');\n{WAIT}heat(main, 'hot');\n");
        for phase in 0..6 {
            // Half of the changes wait to be made from within a call, while the code that they affect is running.
            let change = match self.random.percent(50) {
                true => "try {\n@Z\n@Z\n} catch (e) {}".into(),
                false => format!("fuse = {}; pending = () => {{\n@Z\n@Z\n}};", self.random.below(12)),
            };
            self.expand(&format!("{change}\nheat(main, {phase});\n"), 1);
            self.text += if self.random.percent(70) { WAIT } else { "" };
        }
        self.text += "try { reset(); mix(long(a, b, x, o, p, r, t, s, h, 0), 2); } catch (e) { observe(e, 1); }\n";
        self.text += &format!("{WAIT}report('long');\n}})();\n");
    }

    fn function(&mut self, name: &str, body: &str, depth: usize) {
        let Kind { yields, awaits, is_dynamic } = self.kind;
        let strict = if self.random.percent(30) && !is_dynamic { "'use strict';\n" } else { "" };
        let keyword = self.random.word("var let");
        let result = self.random.pick(&["i - @I", "i - j", "i - d - q.x", "[i, j, d, u, v, q, w]"]);
        let result = if (name.starts_with('f') || is_dynamic) && result.starts_with('[') { "j" } else { result };
        // Around the number of live registers from which frame states share them.
        self.width = if self.random.percent(3) { 45 + self.random.below(50) } else { 0 };
        let declared: String =
            (0..self.width).map(|at| format!(", v{at} = {}", self.random.word("n a b x 1 n+1"))).collect();
        let (more, observed): (String, String) = match self.width {
            0 => Default::default(),
            width => {
                let all: Vec<String> = (0..width).map(|at| format!("v{at}")).collect();
                ("@S\n".repeat(12), format!("stir(sum({}));\n", all.join(", ")))
            }
        };
        let head: String = format!("{}function{}", if awaits { "async " } else { "" }, if yields { "*" } else { "" });
        let text = format!(
            "{head} {name}({PARAMETERS}) {{\n{strict}{keyword} {LOCALS}{declared};\n{body}\n{more}{observed}return {result};\n}}\n"
        );
        self.expand(&text, depth);
        self.width = 0;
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
                    self.expand(&format!("f{function}@A"), 0);
                }
                Some('A') => self.expand(ARGUMENTS, 0),
                Some('W') if self.kind.yields && (!self.kind.awaits || self.random.percent(50)) => self.text += "yield",
                Some('W') => self.text += "await",
                Some('y' | 'a' | 'n' | '!') => {}
                Some('I') if self.width > 0 && self.random.percent(30) => self.variable(),
                Some('S') if self.width > 0 && self.random.percent(30) => {
                    for _ in 0..self.random.pick(&[1, 2, 40]) {
                        self.variable();
                        self.expand(" = @I;\n", 0);
                    }
                }
                Some(symbol) => self.symbol(symbol, depth),
            }
        }
    }

    fn variable(&mut self) {
        self.text += &format!("v{}", self.random.below(self.width));
    }

    fn block(&mut self, depth: usize) {
        let statements = "@S\n".repeat(1 + self.random.below(3));
        self.expand(&format!("{{\n{statements}}}"), depth);
    }

    fn symbol(&mut self, symbol: char, depth: usize) {
        let (leaves, basic) = grammar::productions(symbol);
        let all: &[Production] = &[basic, protocols::productions(symbol), library::productions(symbol)].concat();
        let Kind { yields, awaits, is_dynamic } = self.kind;
        let offers: [(&str, bool); 5] =
            [("@y", yields), ("@a", awaits), ("@n", !awaits), ("@W", yields || awaits), ("@!", is_dynamic)];
        let is_allowed = |&(index, (_, text)): &(usize, &Production)| {
            let is_dropped = self.dropped[(index + 31 * symbol as usize) % self.dropped.len()];
            let nests_too_deep = text.contains("@R") && self.counters.len() >= self.loop_limit;
            let calls: bool = text.contains("@F") || text.contains("@A");
            let cannot_call = calls && (self.callable == 0 || self.counters.len() > 1);
            let is_misplaced: bool = offers.iter().any(|&(need, is_offered)| !is_offered && text.contains(need));
            !(is_dropped || nests_too_deep || cannot_call || is_misplaced)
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

//! Modules aimed at the optimisers, in folded text.
//!
//! Uniformly random code gives an optimiser little to do and traps at once. This generator instead repeats its own
//! expressions and constants, nests like operators, crowds its loads and stores into a few bytes, branches on ranges
//! and then uses the same values, and traps only now and then. Each module draws its own mixture of these.
//!
//! A NaN's bits are not determined, so they are made canonical wherever they could be seen, and nowhere else: that
//! leaves floating-point expressions for the rewrite rules to match.

mod expressions;
mod memory;
mod statements;

use std::fmt;

use crate::random::Random;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    I32,
    I64,
    F32,
    F64,
}

use Type::{F32, F64, I32, I64};

const TYPES: [Type; 4] = [I32, I64, F32, F64];

impl Type {
    fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    fn bits(self) -> usize {
        if matches!(self, I32 | F32) { 32 } else { 64 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["i32", "i64", "f32", "f64"][*self as usize])
    }
}

#[derive(Clone)]
struct Signature {
    parameters: Vec<Type>,
    results: Vec<Type>,
}

struct Generator {
    random: Random,
    /// The weight of each type.
    types: [(usize, Type); 4],
    /// The chance, in percent, that an operation which can trap is left unguarded.
    daring: usize,
    /// The weight of memory accesses among expressions and statements.
    memory_weight: usize,
    /// The functions so far. A function calls only earlier ones.
    functions: Vec<Signature>,
    last_integer: i64,
    function: Function,
}

/// The state of the function being written.
#[derive(Default)]
struct Function {
    results: Vec<Type>,
    /// How many variables of each type it has. They are named like `$i32_0`.
    variables: usize,
    /// Statements still to write.
    budget: usize,
    /// Enclosing blocks without results, by number: `$b0`.
    labels: Vec<usize>,
    label_count: usize,
    /// The number of enclosing loops. Each has a counter, named like `$counter0`.
    loops: usize,
    /// Expressions and addresses that may be written again.
    seen: [Vec<String>; 4],
    addresses: Vec<String>,
}

const DEEPEST_LOOP: usize = 3;

pub(super) fn module(seed: u64) -> String {
    let mut random = Random::new(seed);
    let float = random.pick(&[0, 0, 1, 4]);
    let mut generator = Generator {
        types: [(6, I32), (random.pick(&[0, 2, 8]), I64), (float, F32), (float, F64)],
        daring: random.pick(&[0, 0, 2, 10]),
        memory_weight: random.pick(&[1, 6, 20]),
        functions: Vec::new(),
        last_integer: 1,
        function: Function::default(),
        random,
    };
    generator.module()
}

impl Generator {
    fn module(&mut self) -> String {
        let mut text = String::from("(module\n(memory (export \"memory\") 1 2)\n");
        let data: String = self.random.bytes(96).iter().map(|byte| format!("\\{byte:02x}")).collect();
        text += &format!("(data (i32.const 0) \"{data}\")\n");
        for ty in TYPES {
            for n in 0..2 {
                text += &format!("(global $g{ty}_{n} (export \"g{ty}_{n}\") (mut {ty}) {})\n", self.constant(ty));
            }
        }
        let count = 1 + self.random.below(3);
        for index in 0..count {
            text += &self.function(index);
        }
        // The last slot is null.
        let names: String = (0..count).map(|index| format!(" $f{index}")).collect();
        text + &format!("(table {} funcref)\n(elem (i32.const 0) func{names}))\n", count + 1)
    }

    fn function(&mut self, index: usize) -> String {
        let variables = self.random.pick(&[1, 2, 2, 3, 3, 5, 18]);
        let result_count = self.random.pick(&[0, 1, 1, 1, 1, 2, 4]);
        let results: Vec<Type> = (0..result_count).map(|_| self.any_type()).collect();
        let budget = self.random.pick(&[2, 6, 12, 24]);
        self.function = Function { results: results.clone(), variables, budget, ..Function::default() };

        let (mut parameters, mut head, mut locals, mut body) =
            (Vec::new(), String::new(), String::new(), String::new());
        let used: Vec<Type> = self.types.iter().filter(|(weight, _)| *weight > 0).map(|&(_, ty)| ty).collect();
        for n in 0..variables {
            for &ty in &used {
                if self.random.percent(if n == 0 { 90 } else { 40 }) {
                    parameters.push(ty);
                    head += &format!(" (param ${ty}_{n} {ty})");
                } else {
                    locals += &format!(" (local ${ty}_{n} {ty})");
                    let value = if self.random.percent(50) { self.constant(ty) } else { self.load(ty, 0) };
                    body += &format!("(local.set ${ty}_{n} {value})\n");
                }
            }
        }
        locals.extend(TYPES.map(|ty| format!(" (local $scratch_{ty} {ty})")));
        locals.extend((0..DEEPEST_LOOP).map(|depth| format!(" (local $counter{depth} i32)")));
        while self.function.budget > 0 {
            body += &self.statement();
        }
        // Show most variables, which keeps them alive, and let the others die.
        for n in 0..variables {
            for &ty in &used {
                if self.random.percent(75) {
                    let value = self.canonical(ty, format!("(local.get ${ty}_{n})"));
                    body += &format!("({ty}.store (i32.const {}) {value})\n", 1024 + 32 * n + 8 * ty as usize);
                }
            }
        }
        body += &self.values(&results, 3);
        let signature = Signature { parameters, results };
        // The export's name seeds its arguments.
        let export = self.random.below(1 << 20) * 4 + index;
        let text = format!(
            "(func $f{index} (export \"f{export}\"){head} (result{})\n{locals}\n{body})\n",
            list(&signature.results)
        );
        self.functions.push(signature);
        text
    }

    fn any_type(&mut self) -> Type {
        self.random.weighted(&self.types)
    }

    fn is_used(&self, ty: Type) -> bool {
        self.types[ty as usize].0 > 0
    }

    fn dares(&mut self) -> bool {
        self.random.percent(self.daring)
    }
}

fn list(types: &[Type]) -> String {
    types.iter().map(|ty| format!(" {ty}")).collect()
}

//! Modules aimed at the optimisers, in folded text.
//!
//! Uniformly random code gives an optimiser little to do and traps at once. This generator instead repeats its own
//! expressions and constants, nests like operators, crowds its loads and stores into a few bytes, branches on ranges
//! and then uses the same values, and traps only now and then. Each module draws its own mixture of these.
//!
//! A NaN's bits are not determined, so they are made canonical wherever they could be seen, and nowhere else: that
//! leaves floating-point expressions for the rewrite rules to match.

mod calls;
mod classes;
mod exceptions;
mod exports;
mod expressions;
mod guards;
mod memory;
mod methods;
mod objects;
mod redundancy;
mod relaxed;
mod statements;
mod vectors;

use std::fmt;

use super::Edition;
use crate::random::Random;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    I32,
    I64,
    F32,
    F64,
    V128,
    /// An `eqref`.
    Reference,
}

use Type::{F32, F64, I32, I64, Reference, V128};

const TYPES: [Type; 6] = [I32, I64, F32, F64, V128, Reference];

impl Type {
    fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    fn is_number(self) -> bool {
        !matches!(self, V128 | Reference)
    }

    fn bits(self) -> usize {
        if matches!(self, I32 | F32) { 32 } else { 64 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["i32", "i64", "f32", "f64", "v128", "eqref"][*self as usize])
    }
}

#[derive(Clone, Default)]
struct Signature {
    parameters: Vec<Type>,
    results: Vec<Type>,
}

struct Generator {
    random: Random,
    edition: Edition,
    /// The weight of each type.
    types: [(usize, Type); TYPES.len()],
    /// The chance, in percent, that an operation which can trap is left unguarded.
    daring: usize,
    /// The weights of these among expressions and statements.
    memory_weight: usize,
    atomic_weight: usize,
    exception_weight: usize,
    tail_call_weight: usize,
    dispatch_weight: usize,
    /// The type of each memory's addresses, and of the table's indices.
    memories: Vec<Type>,
    table_index: Type,
    classes: Vec<classes::Class>,
    /// What the exceptions of each tag carry.
    tags: Vec<Vec<Type>>,
    /// The functions so far. A function calls only earlier ones, and itself while there is fuel.
    functions: Vec<Signature>,
    last_integer: i64,
    last_shape: usize,
    function: Function,
}

/// The state of the function being written.
#[derive(Default)]
struct Function {
    signature: Signature,
    /// How many variables of each type it has. They are named like `$i32_0`.
    variables: usize,
    /// Whether it is kept short enough to be inlined.
    is_small: bool,
    /// Statements still to write.
    budget: usize,
    /// Enclosing blocks without results, by number: `$b0`.
    labels: Vec<usize>,
    label_count: usize,
    /// The `try`s whose bodies enclose this place, and the legacy ones whose handlers do, by number: `$y0`.
    tries: Vec<usize>,
    handlers: Vec<usize>,
    /// The number of enclosing loops. Each has a counter, named like `$counter0`.
    loops: usize,
    /// Expressions and addresses that may be written again.
    seen: [Vec<String>; TYPES.len()],
    addresses: Vec<String>,
}

const DEEPEST_LOOP: usize = 3;

pub(super) fn module(seed: u64, edition: Edition) -> String {
    let mut random = Random::new(seed);
    let float: usize = random.pick(&[0, 0, 1, 4]);
    let mut generator = Generator {
        edition,
        types: [(6, I32), (random.pick(&[0, 2, 8]), I64), (float, F32), (float, F64), (0, V128), (0, Reference)],
        daring: random.pick(&[0, 0, 2, 10]),
        memory_weight: random.pick(&[1, 6, 20]),
        atomic_weight: 0,
        exception_weight: 0,
        tail_call_weight: 0,
        dispatch_weight: 0,
        memories: vec![I32],
        table_index: I32,
        classes: Vec::new(),
        tags: Vec::new(),
        functions: Vec::new(),
        last_integer: 1,
        last_shape: 0,
        function: Function::default(),
        random,
    };
    if edition != Edition::Second {
        generator.draw_newer_features();
    }
    generator.module()
}

impl Generator {
    /// Every module gets objects, vectors or exceptions, and many get several.
    fn draw_newer_features(&mut self) {
        let stressed: usize = if self.edition == Edition::Legacy { 2 } else { self.random.pick(&[0, 0, 1, 2]) };
        let [objects, vectors, exceptions]: [usize; 3] =
            [0, 1, 2].map(|n| self.random.pick(if n == stressed { &[2, 4, 8] } else { &[0, 0, 2] }));
        self.types[Reference as usize].0 = objects.min(3);
        self.types[V128 as usize].0 = 2 * vectors;
        self.exception_weight = exceptions;
        self.tail_call_weight = self.random.pick(&[0, 0, 3]);
        self.dispatch_weight = self.random.pick(&[0, 10, 40]);
        self.atomic_weight = self.random.pick(&[0, 0, 0, 3]);
        self.memories.extend(self.random.pick::<&[Type]>(&[&[], &[], &[], &[I32], &[I64], &[I64, I32]]));
        self.table_index = self.random.pick(&[I32, I32, I32, I64]);
    }

    fn module(&mut self) -> String {
        let mut text = String::from("(module\n");
        for (n, ty) in self.memories.clone().into_iter().enumerate() {
            text += &format!("(memory (export \"memory{n}\") {ty} 1 2)\n");
            text += &format!("(data (memory {n}) ({ty}.const 0) {})\n", self.string(96));
        }
        if self.is_used(Reference) {
            text += &self.define_classes();
        }
        text.extend((self.dispatch_weight > 0).then_some(methods::TYPES));
        if self.exception_weight > 0 {
            text += &self.define_tags();
        }
        for ty in self.available_types() {
            for n in 0..2 {
                let export: String = if ty.is_number() { format!(" (export \"g{ty}_{n}\")") } else { String::new() };
                text += &format!("(global $g{ty}_{n}{export} (mut {ty}) {})\n", self.constant(ty));
            }
        }
        let count: usize = 1 + self.random.below(if self.exception_weight + self.tail_call_weight > 0 { 4 } else { 3 });
        for index in 0..count {
            let is_small: bool = index + 1 < count && self.random.percent(55);
            text += &self.function(index, is_small);
            text += &self.export(index);
        }
        if self.edition != Edition::Second {
            text += &self.show_function();
        }
        // The last slot is null.
        let (names, index): (String, Type) = ((0..count).map(|n| format!(" $f{n}")).collect(), self.table_index);
        text += &format!("(table {index} {} funcref)\n(elem ({index}.const 0) func{names})\n", count + 1);
        if self.dispatch_weight > 0 {
            text += &self.define_methods();
        }
        text + ")\n"
    }

    fn function(&mut self, index: usize, is_small: bool) -> String {
        let variables: usize = if is_small { 1 } else { self.random.pick(&[1, 2, 2, 3, 3, 5, 18]) };
        let result_count: usize = self.random.pick(&[0, 1, 1, 1, 1, 2, if is_small { 1 } else { 4 }]);
        let mut results: Vec<Type> = (0..result_count).map(|_| self.any_type()).collect();
        if self.tail_call_weight > 0 && index > 0 && self.random.percent(70) {
            results = self.random.pick(&self.functions).results;
        }
        let budget: usize = self.random.pick(if is_small { &[0, 0, 1] } else { &[2, 6, 12, 24] });
        let signature = Signature { parameters: Vec::new(), results: results.clone() };
        self.function = Function { signature, variables, is_small, budget, ..Function::default() };

        let (mut head, mut locals, mut body): (String, String, String) = Default::default();
        let used: Vec<Type> = TYPES.into_iter().filter(|&ty| self.is_used(ty)).collect();
        for n in 0..variables {
            for &ty in &used {
                if self.random.percent(if is_small {
                    100
                } else if n == 0 {
                    90
                } else {
                    40
                }) {
                    self.function.signature.parameters.push(ty);
                    head += &format!(" (param ${ty}_{n} {ty})");
                } else {
                    locals += &format!(" (local ${ty}_{n} {ty})");
                    let is_constant: bool = ty == Reference || self.random.percent(50);
                    let value: String = if is_constant { self.constant(ty) } else { self.load(ty, 0) };
                    body += &format!("(local.set ${ty}_{n} {value})\n");
                }
            }
        }
        locals += &self.scratch_variables();
        locals.extend((0..DEEPEST_LOOP).map(|depth| format!(" (local $counter{depth} i32)")));
        locals.extend(self.is_used(V128).then_some(relaxed::VARIABLES));
        locals.extend(
            (self.exception_weight > 0 && self.edition == Edition::Third).then_some(" (local $exception exnref)"),
        );
        self.object_variables(&mut locals, &mut body);
        if self.dispatch_weight > 0 {
            locals += " (local $self (ref null $self))";
            body += &self.choose_receiver();
        }
        if is_small && self.exception_weight > 0 {
            body += &self.throw();
        }
        while self.function.budget > 0 {
            body += &self.statement();
        }
        // Show most variables, which keeps them alive, and let the others die. Showing an object lets it escape.
        for n in 0..if is_small { 0 } else { variables } {
            for &ty in &used {
                if self.random.percent(if ty == Reference { 30 } else { 75 }) {
                    body += &self.show(ty, format!("(local.get ${ty}_{n})"), 1024 + 48 * n + 8 * ty as usize);
                }
            }
        }
        body += &self.values(&results, 3);
        let signature: Signature = self.function.signature.clone();
        let (parameters, results): (String, String) = (list(&signature.parameters), list(&results));
        self.functions.push(signature);
        format!(
            "(type $s{index} (func (param{parameters}) (result{results})))\n\
             (func $f{index}{head} (result{results})\n{locals}\n{body})\n"
        )
    }

    /// A string of random bytes.
    fn string(&mut self, length: usize) -> String {
        format!("\"{}\"", self.random.bytes(length).iter().map(|byte| format!("\\{byte:02x}")).collect::<String>())
    }

    /// The types that expressions may have: the numbers, and what else this module uses.
    fn available_types(&self) -> Vec<Type> {
        TYPES.into_iter().filter(|&ty| ty.is_number() || self.is_used(ty)).collect()
    }

    fn scratch_variables(&self) -> String {
        self.available_types().iter().map(|ty| format!(" (local $scratch_{ty} {ty})")).collect()
    }

    fn any_type(&mut self) -> Type {
        self.random.weighted(&self.types)
    }

    fn any_number(&mut self) -> Type {
        self.random.weighted(&self.types[..V128 as usize])
    }

    fn weight(&self, ty: Type) -> usize {
        self.types[ty as usize].0
    }

    fn is_used(&self, ty: Type) -> bool {
        self.weight(ty) > 0
    }

    fn dares(&mut self) -> bool {
        self.random.percent(self.daring)
    }
}

fn list(types: &[Type]) -> String {
    types.iter().map(|ty| format!(" {ty}")).collect()
}

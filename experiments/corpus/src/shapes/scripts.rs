//! JavaScript functions of any size, in the shapes on which load elimination and frame states have most to remember.
//!
//! Each is one function `large` without a call, so nothing makes an optimiser forget what it knows of memory. It walks a
//! ring of objects, of which the compiler cannot know that they repeat, and reads some fields again after storing others.
//! The script calls it until it is hot, and prints a checksum.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScriptShape {
    /// One block, each step of which checks another object and uses its fields.
    ManyObjects,
    /// One block, each step of which checks another index and uses its element.
    ManyElements,
    /// Diamonds in a row, with a store in one arm and a load in the other.
    FieldMerges,
    /// Short loops in a row, which load and store fields.
    FieldLoops,
    /// Nests of such loops in a row.
    NestedFieldLoops,
    /// One block, each step of which checks another object and defines a variable that lives to the end.
    LiveVariables,
}

/// How many loops a nest has.
const DEPTH: u32 = 16;

impl ScriptShape {
    pub const ALL: [ScriptShape; 6] = [
        Self::ManyObjects,
        Self::ManyElements,
        Self::FieldMerges,
        Self::FieldLoops,
        Self::NestedFieldLoops,
        Self::LiveVariables,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ManyObjects => "many-objects",
            Self::ManyElements => "many-elements",
            Self::FieldMerges => "field-merges",
            Self::FieldLoops => "field-loops",
            Self::NestedFieldLoops => "nested-field-loops",
            Self::LiveVariables => "live-variables",
        }
    }

    /// One step, in which `#` is its number, and about how many `Bytecode` operations that takes.
    fn step(self) -> (&'static str, u32) {
        match self {
            Self::ManyObjects => ("o = o.next; o.a = o.a + p.b & 1023; o.c = o.a ^ o.b; s = s + p.c & 1023;", 85),
            Self::ManyElements => ("s = s + list[n + #] & 1023; list[s] = list[n + #] ^ s;", 64),
            Self::FieldMerges => {
                ("o = o.next; if (n + # & 1) o.a = o.b + p.c & 1023; else s = s + o.a & 1023; s ^= o.b;", 90)
            }
            Self::FieldLoops => {
                ("o = o.next; for (let i = 0; i < once; i++) { o.a = o.a + p.b & 1023; s ^= o.c; }", 74)
            }
            Self::NestedFieldLoops => {
                ("o = o.next; s ^= o.b; for (let i = 0; i < once; i++) { o.a = o.a + p.b & 1023;", 82)
            }
            Self::LiveVariables => ("o = o.next; o.a = o.a + p.b & 1023; let v# = o.a + o.b;", 64),
        }
    }

    /// The script whose function has about so many `Bytecode` operations.
    pub fn script(self, operations: u32) -> String {
        let (step, cost): (&str, u32) = self.step();
        let steps: u32 = operations.div_ceil(cost);
        let line = |number: u32| {
            let ends_nest: bool =
                self == Self::NestedFieldLoops && (number + 1 == steps || number % DEPTH == DEPTH - 1);
            let closed: u32 = if ends_nest { number % DEPTH + 1 } else { 0 };
            format!("  {}{}\n", step.replace('#', &number.to_string()), " }".repeat(closed as usize))
        };
        let mut body: String = (0..steps).map(line).collect();
        if self == Self::LiveVariables {
            body.extend((0..steps).map(|number| format!("  s = s + v{number} & 1023;\n")));
        }
        format!(
            "function large(o, p, list, n, once) {{
  let s = 0;
{body}  return s;
}}
const ring = Array.from({{ length: 7 }}, (_, n) => ({{ a: n, b: 3 * n + 1, c: 5 * n + 2, next: null }}));
ring.forEach((o, n) => {{ o.next = ring[(n + 1) % 7]; }});
const list = new Int32Array({steps} + 1024).fill(37);
let sum = 0;
for (let n = 0; n < 1100; n++) sum = sum * 3 + large(ring[n % 7], ring[n % 5], list, n & 7, 1) & 0xfffff;
console.log(sum);
"
        )
    }
}

//! Range-check elimination, but for finding loops and copying them, which each IR does in its own way.
//!
//! A loop that walks an array checks each index, although the first and the last decide them all. So each integer is
//! written as a sum in the number of the iteration, `t`: a counter is `start + step * t`. The branches that lead to a check
//! bound `t`, and the check becomes a few claims that a sum is not negative at those bounds.
//!
//! ```text
//! for (i = 0; i < n; i++) a[i + k]        t <= n - 1        k >= 0  and  a.length - n - k >= 0
//! ```
//!
//! A claim that always holds is a *proof*, and the check goes. The others no longer depend on the iteration, so one
//! [`Test`] before the loop decides them all, in 64 bits. If it passes, the loop runs without those checks. If not, a
//! copy runs that has kept them. Either way every trap and deoptimisation happens where it would have, after the same
//! stores, and a loop that leaves early or skips its bad indices loses nothing but this optimisation.
//!
//! | File | Its job |
//! |---|---|
//! | `groups` | Which blocks make a loop, or a nest that is taken as one |
//! | `invariants` | Which values exist before the loop, or can be had there under the test |
//! | `quantity` | Sums, and what can be computed from them |
//! | `induction` | An integer of the loop as a sum |
//! | `facts` | What each branch says about those |
//! | `proof` | From the facts to the claims |
//! | `test` | The code that decides them |

mod facts;
mod groups;
mod induction;
mod invariants;
mod proof;
mod quantity;
mod test;

pub use groups::{Budgets, Group, Round, groups};
use rustc_hash::FxHashMap;
pub use test::{Slot, Step, Test};

use self::facts::Facts;
use self::induction::Form;
use self::invariants::Invariants;
use self::quantity::{Algebra, Needs};
use crate::{Meter, Opcode, Operator, Rule, Table, Type, Value, View, index_type};

/// How many of the nearest conditions before a loop are worth listing, and how many blocks to search for them.
pub const ENTRY_CONDITIONS: usize = 12;
/// How many of the operations before it that keep their order are searched for them.
pub const ENTRY_OPERATIONS: usize = 64;
/// How many inner loops to step over, on the way to the nearest dominator of a block in its own loop.
pub const INNER_LOOPS: usize = 16;
/// The checks of one loop that are examined.
const MOST_CHECKS: usize = 256;

/// A function without these has no work for the pass.
pub const ACCESSES: &[Opcode] = &[Opcode::LoadElement, Opcode::StoreElement];

/// What an operation adds to the size of a loop.
#[inline]
pub fn size(op: Operator) -> u32 {
    use Opcode::*;
    let is_free: bool = matches!(op.opcode, Const | Param | Context | Phi | Goto) || op.opcode.is_frame_description();
    u32::from(!is_free && op.opcode.level() != crate::Level::Structure)
}

/// Whether `value` reaches an element through a raw address, as it does in a typed array.
#[inline]
pub fn is_raw_access<G: View>(graph: &G, value: G::Value) -> bool {
    graph.operator(value).is_element_access() && graph.operator(graph.input(value, 0)).ty == Type::I64
}

/// Where a value that a loop uses is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Before,
    /// A phi of the loop's own header.
    Header,
    /// A phi of the inner loop whose header has this number.
    Inner(u32),
    Inside,
}

/// What the analysis sees of an IR, from one loop. A [`Value`] is the number of a node or operation.
pub trait LoopView {
    fn operator(&self, value: Value) -> Operator;
    /// `None` past the last of the inputs that the operator table has.
    fn input(&self, value: Value, position: usize) -> Option<Value>;
    fn bits(&self, value: Value) -> Option<u64>;
    fn place(&mut self, value: Value) -> Place;
    /// Whether the loop leaves alone what `load` reads.
    fn is_unchanged(&self, load: Value) -> bool;
    /// Whether the types have shown `load` to be safe before the loop. An IR that has moved all such loads there has none.
    fn is_safe_before(&mut self, _load: Value) -> bool {
        false
    }
}

/// A condition, and its outcome.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub condition: Value,
    pub holds: bool,
}

/// What happens on the way through a loop.
#[derive(Clone, Copy)]
pub enum Event {
    Branch(Outcome),
    /// An operation that [is a check](Operator::is_check).
    Check(Value),
}

index_type!(
    /// An event of an [`Outline`].
    pub EventId, "e"
);

/// What happens in one [`Group`].
#[derive(Default)]
pub struct Outline {
    /// What is known to hold when the loop begins, nearest first.
    pub entry: Vec<Outcome>,
    /// Each event with the nearest one that dominates it, or [`EventId::NONE`]. None comes before one that can lead to it.
    pub events: Table<EventId, (Event, EventId)>,
    /// The nearest event that dominates the back edge.
    pub last: Option<EventId>,
    /// The same for each inner loop of a nest, with the number of its header.
    pub inner: Vec<(u32, EventId)>,
    /// Whether the IR can and would copy the loop.
    pub may_copy: bool,
    /// The switch `constant_folding`. Without it, a check that always fails may stand as a constant that names no reference.
    pub is_folded: bool,
    pub has_calls: bool,
    /// See [`is_raw_access`].
    pub has_raw_elements: bool,
}

impl Outline {
    pub fn has_checks(&self) -> bool {
        self.events.iter().any(|(event, _)| matches!(event, Event::Check(_)))
    }
}

/// What takes the place of an operation.
#[derive(Clone, Copy)]
pub enum Replacement {
    /// A guard that cannot fail.
    Nothing,
    /// This operator on the first two inputs.
    Unchecked(Operator),
    /// A value that the test has computed.
    Hoisted(Slot),
}

/// What can be done to a loop.
#[derive(Default)]
pub struct Findings {
    /// These hold in any case.
    pub proved: Vec<(Value, Replacement)>,
    /// These hold if `test` has passed. If there are none, the loop is not to be copied.
    pub tested: Vec<(Value, Replacement)>,
    pub test: Test,
}

struct Analysis<'a> {
    view: &'a mut dyn LoopView,
    outline: &'a Outline,
    algebra: Algebra,
    invariants: Invariants,
    forms: FxHashMap<Value, Form>,
    facts: Facts,
    /// The steps that the current proof has left.
    fuel: u32,
}

/// Finds the checks that a loop can do without. The caller must then remove them.
pub fn analyse(view: &mut dyn LoopView, outline: &Outline, meter: &mut Meter) -> Findings {
    // A nest is copied or left to the next round. Its loops' own tests cost too little beside a call.
    let is_nest: bool = !outline.inner.is_empty();
    if is_nest && (outline.has_calls || !outline.may_copy) {
        return Findings::default();
    }
    let mut analysis: Analysis<'_> = Analysis {
        view,
        outline,
        algebra: Algebra::new(outline.may_copy),
        invariants: Invariants::new(outline.may_copy),
        forms: FxHashMap::default(),
        facts: Facts::default(),
        fuel: 0,
    };
    analysis.hoist_checks(outline);
    analysis.gather_facts(outline);
    let mut findings: Findings = Findings::default();
    let mut needs: Needs = Needs::NONE;
    let mut spares_check: bool = analysis.invariants.spares_check;
    let mut spares_range_check: bool = analysis.invariants.spares_range_check;
    let checks = outline.events.ids().filter_map(|id| match outline.events[id].0 {
        Event::Check(check) => Some((id, check)),
        Event::Branch(_) => None,
    });
    for (id, check) in checks.take(MOST_CHECKS) {
        match analysis.examine(check, id) {
            Some((replacement, Needs::NONE)) if !is_nest => {
                findings.proved.extend(meter.step(Rule::ProveCheck).then_some((check, replacement)));
            }
            Some((replacement, more)) => {
                needs |= more;
                spares_check |= more != Needs::NONE;
                spares_range_check |= more != Needs::NONE && matches!(replacement, Replacement::Nothing);
                findings.tested.push((check, replacement));
            }
            None => {}
        }
    }
    findings.tested.append(&mut analysis.invariants.hoisted);
    // The other checks pay for a copy only in arithmetic on typed arrays, where little else is left.
    let is_worth_a_copy: bool = spares_range_check || (spares_check && outline.has_raw_elements && !outline.has_calls);
    if is_worth_a_copy && meter.step(if is_nest { Rule::TestBeforeNest } else { Rule::TestBeforeLoop }) {
        findings.test = analysis.algebra.into_test(needs, &findings.tested);
    } else {
        findings.tested.clear();
    }
    findings
}

impl Analysis<'_> {
    fn operator(&self, value: Value) -> Operator {
        self.view.operator(value)
    }

    /// An input, without the Casts around it.
    fn input(&self, value: Value, position: usize) -> Option<Value> {
        self.view.input(value, position).and_then(|input| self.without_casts(input))
    }

    fn without_casts(&self, mut value: Value) -> Option<Value> {
        while self.operator(value).opcode == Opcode::Cast {
            value = self.view.input(value, 0)?;
        }
        Some(value)
    }

    fn operands(&self, value: Value) -> Option<(Value, Value)> {
        self.input(value, 0).zip(self.input(value, 1))
    }

    /// The signed value of an integer constant.
    fn constant(&self, value: Value) -> Option<i64> {
        let ty: Type = self.operator(value).ty;
        self.view.bits(value).filter(|_| ty.is_integer()).map(|bits| ty.signed(bits))
    }
}

/// The arithmetic of a `CheckedAdd`, `CheckedSub` or `CheckedMul`.
fn unchecked(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        Opcode::CheckedAdd => Some(Opcode::Add),
        Opcode::CheckedSub => Some(Opcode::Sub),
        Opcode::CheckedMul => Some(Opcode::Mul),
        _ => None,
    }
}

//! Counting the checks and array accesses that compiled code executes.
//!
//! The counting is added to the schedule that a middle end has handed over. So it means the same for every IR and both
//! languages, and changes nothing that an optimisation sees.

use std::ops::Sub;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use shoreline_frontend_js::optimise::Reason;
use shoreline_ir_core::{AliasClass, CheckKind, Field, Opcode, Operator, Scheduled, Table, Type, Value, Width};

/// There is a count for each kind of check, and then this one.
const ACCESSES: usize = CheckKind::ALL.len();

/// How often compiled code has executed each kind of check, and accessed an array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Executed([u64; ACCESSES + 1]);

impl Executed {
    /// The checks of all kinds.
    pub fn checks(&self) -> u64 {
        self.0[..ACCESSES].iter().sum()
    }

    pub fn of(&self, kind: CheckKind) -> u64 {
        self.0[kind as usize]
    }

    /// The elements loaded and stored: of arrays, typed arrays and strings, but not of linear memory.
    pub fn array_accesses(&self) -> u64 {
        self.0[ACCESSES]
    }

    /// Every figure, under the name that it has in statistics and results.
    pub fn named(&self) -> [(&'static str, u64); 7] {
        [
            ("checks_executed", self.checks()),
            ("null_checks_executed", self.of(CheckKind::Null)),
            ("type_checks_executed", self.of(CheckKind::Type)),
            ("range_checks_executed", self.of(CheckKind::Range)),
            ("overflow_checks_executed", self.of(CheckKind::Overflow)),
            ("other_checks_executed", self.of(CheckKind::Other)),
            ("array_accesses_executed", self.array_accesses()),
        ]
    }
}

/// What was executed since an earlier reading.
impl Sub for Executed {
    type Output = Executed;

    fn sub(self, earlier: Executed) -> Executed {
        Executed(std::array::from_fn(|index| self.0[index] - earlier.0[index]))
    }
}

/// The words that counting code adds to. It has their address, so they must stay in place for as long as it can run.
#[derive(Debug, Default)]
pub(crate) struct Counts([AtomicU64; ACCESSES + 1]);

impl Counts {
    pub fn read(&self) -> Executed {
        Executed(self.0.each_ref().map(|count| count.load(Relaxed)))
    }

    /// `function`, with an increment before each operation that counts.
    pub fn instrument(&self, function: &Scheduled) -> Scheduled {
        let mut output: Scheduled = Scheduled::default();
        let mut copies: Table<Value, Value> = Table::default();
        for block in function.blocks() {
            output.begin_block(function.predecessors(block).to_vec(), function.successors(block).to_vec());
            for value in function.values(block) {
                let op: Operator = function.code.operator(value);
                if let Some(index) =
                    check_kind(op).map(|kind| kind as usize).or(op.is_element_access().then_some(ACCESSES))
                {
                    increment(&mut output, &self.0[index]);
                }
                copies.push(match function.code.constant(value) {
                    Some(bits) => output.code.push_constant(op.ty, bits),
                    None => output.code.push(op, function.code.inputs(value)),
                });
            }
        }
        for &copy in copies.iter() {
            output.code.inputs_mut(copy).iter_mut().for_each(|input| *input = copies[*input]);
        }
        output
    }
}

fn increment(output: &mut Scheduled, count: &AtomicU64) {
    let word: Field = Field { class: AliasClass::nth(0), offset: 0, width: Width::U64 };
    let [address, one] = [count.as_ptr() as u64, 1].map(|bits| output.code.push_constant(Type::I64, bits));
    let old: Value = output.code.push(Operator::access(Opcode::LoadState, Type::I64, word), &[address]);
    let new: Value = output.code.push(Operator::new(Opcode::Add, Type::I64), &[old, one]);
    output.code.push(Operator::access(Opcode::StoreState, Type::Void, word), &[address, new]);
}

/// What an operator of the machine checks.
fn check_kind(op: Operator) -> Option<CheckKind> {
    match op.opcode {
        Opcode::TrapIf => Some(op.trap().check_kind().unwrap_or(CheckKind::Other)),
        Opcode::DeoptIf => Some(Reason::ALL[op.reason() as usize].check_kind()),
        Opcode::CheckedAdd | Opcode::CheckedSub | Opcode::CheckedMul => Some(CheckKind::Overflow),
        Opcode::Branch if op.likelihood().is_check() => Some(CheckKind::Range),
        _ => None,
    }
}

//! Sets of registers that share what they have in common, so that a set costs what sets it apart from the others.
//!
//! With up to 64 registers, a set is a word of bits. With more it is a tree over such words, and equal subtrees are one
//! node. So equal sets are equal words in either case.

use rustc_hash::FxHashMap;

use crate::bytecode::Reg;

const FAN_OUT: usize = 8;

/// At height 0, a bit for each register. Above, the number of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Set(u64);

impl Set {
    pub const EMPTY: Set = Set(0);
}

pub struct RegisterSets {
    height: u32,
    nodes: Vec<[Set; FAN_OUT]>,
    numbers: FxHashMap<[Set; FAN_OUT], Set>,
    /// By height and operands. All through a `try`, nearly the same two sets are united again and again.
    unions: FxHashMap<(u32, Set, Set), Set>,
}

/// How many registers a tree of this height covers.
fn width(height: u32) -> usize {
    64 * FAN_OUT.pow(height)
}

fn branch(register: Reg, height: u32) -> usize {
    register.index() / width(height - 1) % FAN_OUT
}

impl RegisterSets {
    pub fn new(registers: u16) -> RegisterSets {
        let height: u32 = (0..).take_while(|&height| width(height) < usize::from(registers)).count() as u32;
        let mut sets =
            RegisterSets { height, nodes: Vec::new(), numbers: FxHashMap::default(), unions: FxHashMap::default() };
        if height > 0 {
            sets.node([Set::EMPTY; FAN_OUT]);
        }
        sets
    }

    fn node(&mut self, children: [Set; FAN_OUT]) -> Set {
        *self.numbers.entry(children).or_insert_with(|| {
            self.nodes.push(children);
            Set(self.nodes.len() as u64 - 1)
        })
    }

    #[inline]
    pub fn contains(&self, set: Set, register: Reg) -> bool {
        let word: Set =
            (1..self.height + 1).rfold(set, |set, height| self.nodes[set.0 as usize][branch(register, height)]);
        word.0 >> (register.index() % 64) & 1 == 1
    }

    /// `set` with `register`, or without it.
    #[inline]
    pub fn put(&mut self, set: Set, register: Reg, is_member: bool) -> Set {
        if self.contains(set, register) == is_member { set } else { self.toggle(self.height, set, register) }
    }

    fn toggle(&mut self, height: u32, set: Set, register: Reg) -> Set {
        if height == 0 {
            return Set(set.0 ^ 1 << (register.index() % 64));
        }
        let (mut children, branch) = (self.nodes[set.0 as usize], branch(register, height));
        children[branch] = self.toggle(height - 1, children[branch], register);
        self.node(children)
    }

    #[inline]
    pub fn union(&mut self, a: Set, b: Set) -> Set {
        self.unite(self.height, a, b)
    }

    fn unite(&mut self, height: u32, a: Set, b: Set) -> Set {
        if height == 0 || a == b || a == Set::EMPTY || b == Set::EMPTY {
            return Set(a.0 | b.0);
        }
        if let Some(&known) = self.unions.get(&(height, a, b)) {
            return known;
        }
        let (left, right) = (self.nodes[a.0 as usize], self.nodes[b.0 as usize]);
        let children: [Set; FAN_OUT] =
            std::array::from_fn(|branch| self.unite(height - 1, left[branch], right[branch]));
        let union: Set = self.node(children);
        self.unions.insert((height, a, b), union);
        union
    }

    /// In ascending order.
    pub fn members(&self, set: Set) -> Vec<Reg> {
        let mut members: Vec<Reg> = Vec::new();
        self.gather(self.height, set, 0, &mut members);
        members
    }

    fn gather(&self, height: u32, set: Set, first: usize, members: &mut Vec<Reg>) {
        if height == 0 {
            let rests = std::iter::successors(Some(set.0), |rest| Some(rest & rest.wrapping_sub(1)));
            members.extend(
                rests.take_while(|&rest| rest != 0).map(|rest| Reg(first as u16 + rest.trailing_zeros() as u16)),
            );
        } else if set != Set::EMPTY {
            for (branch, &child) in self.nodes[set.0 as usize].iter().enumerate() {
                self.gather(height - 1, child, first + branch * width(height - 1), members);
            }
        }
    }
}

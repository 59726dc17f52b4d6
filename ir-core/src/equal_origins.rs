//! Which origins one operation stands for.
//!
//! Value numbering leaves one operation where the source had several, and that has only the first one's origin. The sea
//! even shares between branches, and clones the operation back into them later. These sets let a clone take the origin that
//! it is nearest to, and a reader find the operation that does the work of one that is gone.

use std::collections::{BTreeSet, HashMap};

use crate::{Opcode, Origin};

/// Disjoint sets of origins, for each opcode.
#[derive(Clone, Debug, Default)]
pub struct EqualOrigins {
    /// One that was merged into another is empty.
    sets: Vec<(Opcode, BTreeSet<Origin>)>,
    set_of: HashMap<(Opcode, Origin), usize>,
}

impl EqualOrigins {
    /// Notes that an operation with `opcode` gives the value of both origins.
    pub fn join(&mut self, opcode: Opcode, a: Origin, b: Origin) {
        use Opcode::{Const, Context, Dead, Param, Phi};
        if a == b || [a, b].contains(&Origin::NONE) || matches!(opcode, Const | Context | Dead | Param | Phi) {
            return;
        }
        let mut both: [usize; 2] = [a, b].map(|origin| {
            *self.set_of.entry((opcode, origin)).or_insert_with(|| {
                self.sets.push((opcode, BTreeSet::from([origin])));
                self.sets.len() - 1
            })
        });
        both.sort_by_key(|&set| self.sets[set].1.len());
        let [smaller, larger]: [usize; 2] = both;
        if smaller != larger {
            for origin in std::mem::take(&mut self.sets[smaller].1) {
                self.set_of.insert((opcode, origin), larger);
                self.sets[larger].1.insert(origin);
            }
        }
    }

    /// Of `origin` and its equals, the last that is not after `limit`.
    pub fn last_up_to(&self, opcode: Opcode, origin: Origin, limit: Origin) -> Origin {
        let set: Option<&BTreeSet<Origin>> = self.set_of.get(&(opcode, origin)).map(|&set| &self.sets[set].1);
        let found: Option<&Origin> =
            set.filter(|_| limit != Origin::NONE).and_then(|set| set.range(..=limit).next_back());
        found.copied().unwrap_or(origin)
    }

    pub fn sets(&self) -> impl Iterator<Item = (Opcode, &BTreeSet<Origin>)> {
        self.sets.iter().filter(|(_, set)| !set.is_empty()).map(|(opcode, set)| (*opcode, set))
    }
}

//! Interned strings, so that property names compare by address. The table does not keep them alive.

use shoreline_frontend_js::layout::string::ATOM;

use super::{Chars, Flat, JsString};
use crate::Vm;
use crate::heap::Gc;

/// An open-addressed table, at most half full.
#[derive(Default)]
pub(crate) struct Atoms {
    /// The hash is kept beside each string, so that a probe touches no other.
    slots: Vec<Option<(u32, Flat)>>,
    count: usize,
}

impl Atoms {
    fn probes(&self, hash: u32) -> impl Iterator<Item = usize> + use<> {
        let size = self.slots.len();
        (0..size).map(move |step| (hash as usize + step) & (size - 1))
    }

    fn find(&self, chars: Chars, hash: u32) -> Option<Flat> {
        let mut cluster = self.probes(hash).map_while(|index| self.slots[index]);
        cluster.find(|(known, atom)| *known == hash && atom.chars().equals(chars)).map(|(_, atom)| atom)
    }

    fn insert(&mut self, atom: (u32, Flat)) {
        if 2 * self.count >= self.slots.len() {
            self.rebuild(self.slots.iter().flatten().copied().collect());
        }
        let free = self.probes(atom.0).find(|&index| self.slots[index].is_none());
        self.slots[free.expect("the table is never full")] = Some(atom);
        self.count += 1;
    }

    fn rebuild(&mut self, atoms: Vec<(u32, Flat)>) {
        self.slots.clear();
        self.slots.resize((3 * atoms.len()).next_power_of_two().max(64), None);
        self.count = 0;
        atoms.into_iter().for_each(|atom| self.insert(atom));
    }

    pub(crate) fn retain(&mut self, is_live: impl Fn(Gc<JsString>) -> bool) {
        if !self.slots.iter().flatten().all(|(_, atom)| is_live(atom.0)) {
            self.rebuild(self.slots.iter().flatten().copied().filter(|(_, atom)| is_live(atom.0)).collect());
        }
    }
}

impl Vm {
    #[inline]
    pub(super) fn intern(&mut self, string: Gc<JsString>) -> Flat {
        let string = self.flatten(string);
        if string.has_flag(ATOM) {
            return string;
        }
        self.objects.atoms.find(string.chars(), string.hash()).unwrap_or_else(|| {
            string.set_flags(string.flags() | ATOM);
            self.objects.atoms.insert((string.hash(), string));
            string
        })
    }

    pub(crate) fn intern_chars(&mut self, chars: Chars) -> Flat {
        self.objects.atoms.find(chars, chars.hash()).unwrap_or_else(|| {
            let string = self.join_chars(&[chars]);
            self.intern(string.0)
        })
    }
}

//! The scan's two heuristics: which free register a value gets, and which value loses its register.

use shoreline_ir_core::Value;

use super::scan::Scan;
use crate::Target;
use crate::allocate::liveness::Interval;
use crate::lir::{Home, Span};
use crate::registers::{Reg, RegSet};

/// A value that is used again within this many instructions is worth a free register.
pub const SOON: u32 = 24;
/// Added to the distance of a use that comes only after the current loop, to rank it behind every use inside.
const AFTER_LOOP: u32 = 1 << 30;
/// The distance of a value for which no register would do anything in the foreseeable future.
const NEVER: u32 = u32::MAX;

impl<T: Target> Scan<'_, T> {
    /// The best of `available` for `value`. Those in `vacated` were just freed by its operands.
    ///
    /// A value that lives across a call suits a callee-saved register, and any other suits the rest. The register of
    /// its phi web comes first, since it saves a copy on an edge, unless a call would evict the value from it. Then
    /// comes the value's own hint.
    #[inline(always)]
    pub fn pick(&self, value: Value, available: RegSet, vacated: RegSet) -> Option<Reg> {
        let interval: &Interval = &self.liveness.values[value];
        let web: Value = self.liveness.values[interval.follows].web;
        let web_hint: Reg = self.liveness.values[web].web_hint;
        let mut suitable: RegSet = available - self.callee_saved;
        if interval.crosses_call && !self.is_cold {
            suitable = (available & self.callee_saved).or_else(suitable);
            if suitable.contains(web_hint) {
                return Some(web_hint);
            }
        } else if available.contains(web_hint) {
            return Some(web_hint);
        }
        if suitable.contains(interval.hint) {
            return Some(interval.hint);
        }
        self.least_in_the_way(suitable, available, vacated)
    }

    /// As [`Self::pick`], for the places that are too rare to have a copy of it.
    #[inline(never)]
    pub fn pick_among(&self, value: Value, available: RegSet) -> Option<Reg> {
        self.pick(value, available, RegSet::EMPTY)
    }

    pub fn pick_temporary(&self, available: RegSet) -> Option<Reg> {
        self.least_in_the_way(available - self.callee_saved, available, RegSet::EMPTY)
    }

    /// Chooses when there is no hint. `suitable` is a part of `available`.
    #[inline]
    fn least_in_the_way(&self, suitable: RegSet, available: RegSet, vacated: RegSet) -> Option<Reg> {
        // Taking a register that the loop's back edge wants costs a move in every iteration. An unsuitable register is
        // better than that, if the function uses it anyway.
        let unreserved: RegSet = (suitable - self.reserved).or_else((available & self.written) - self.reserved);
        let choice: RegSet = unreserved.or_else(suitable).or_else(available);
        // A callee-saved register must be saved and restored, but only its first user pays for that.
        let unpaid: RegSet = self.callee_saved - self.written;
        (choice & vacated).or_else(choice - unpaid).or_else(choice).first()
    }

    /// An estimate of how many instructions will run before `value` is next wanted in a register.
    ///
    /// Liveness lists only the uses that gain from a register: none in cold code, none by a phi, a call or a frame
    /// state, and none of a constant. Where the list says nothing, the end of the interval stands in for the next use,
    /// with [`SOON`] added, since a slot will serve that use nearly as well.
    pub fn distance(&mut self, value: Value) -> u32 {
        let next: Option<u32> = self.liveness.next_use(value, self.position + 1);
        let interval: &Interval = &self.liveness.values[value];
        let until_its_end: Option<u32> =
            (interval.home == Home::Slot).then(|| interval.end.saturating_sub(self.position) + SOON);
        if self.current_loop.is_empty() {
            return next.map(|next| next - self.position).or(until_its_end).unwrap_or(NEVER);
        }

        let Span { start, end } = self.current_loop;
        // It is used later in this iteration.
        if let Some(next) = next.filter(|&next| next < end) {
            return next - self.position;
        }
        // It comes from outside the loop and was used earlier in this iteration, so the next iteration uses it again.
        let previous: u32 = interval.previous_use;
        if interval.start < start && previous >= start {
            return (end - self.position) + (previous - start);
        }
        // It dies in this iteration, at a use that is not listed. A value from outside whose interval reaches the back
        // edge does not die there: it goes round.
        let dies_in_loop: bool = interval.end + 1 < end || (interval.start >= start && interval.end < end);
        if let Some(distance) = until_its_end.filter(|_| dies_in_loop) {
            return distance;
        }
        // The loop only carries it along.
        next.map_or(NEVER, |next| AFTER_LOOP + next - self.position)
    }

    /// The register whose value is wanted soonest.
    pub fn nearest(&mut self, regs: RegSet) -> Option<Reg> {
        if regs.has_several() {
            regs.iter().min_by_key(|reg| self.distance(self.holders[reg.index()]))
        } else {
            regs.first()
        }
    }

    /// The register whose value is wanted last, which is Belady's rule. A value that is in its slot already needs no
    /// store, and so counts as half as far again.
    pub fn furthest(&mut self, regs: RegSet) -> Option<Reg> {
        regs.iter().max_by_key(|&reg| {
            u64::from(self.distance(self.holders[reg.index()])) * if self.dirty.contains(reg) { 2 } else { 3 }
        })
    }
}

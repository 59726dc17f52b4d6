//! The part of a run that counts.
//!
//! A program may mark intervals with `bench.start` and `bench.end`. For WebAssembly they all count. For JavaScript
//! each is an iteration: the first half warm the code up, and the second half are the steady state. A program that
//! marks nothing counts from its entry to its exit.

use std::ops::Range;

use shoreline_report::format::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
pub enum Mark {
    /// The program is about to run.
    Enter,
    Start,
    End,
    /// A script's warm-up is over.
    Steady,
    /// The program has ended.
    Leave,
}

/// How many of `intervals` are warm-up.
pub fn warm_up_length(language: Language, intervals: usize) -> usize {
    if language == Language::Js { intervals / 2 } else { 0 }
}

/// The readings of an instrument at the marks of one run.
#[derive(Debug)]
pub struct Readings<T> {
    entered: Option<T>,
    started: Option<T>,
    intervals: Vec<Range<T>>,
    ended_early: bool,
}

impl<T> Readings<T> {
    pub fn new() -> Self {
        Self { entered: None, started: None, intervals: Vec::new(), ended_early: false }
    }

    pub fn record(&mut self, mark: Mark, reading: T) {
        match mark {
            Mark::Enter => self.entered = Some(reading),
            Mark::Start => self.started = Some(reading),
            Mark::Steady => {}
            Mark::End | Mark::Leave => {
                self.ended_early |= mark == Mark::Leave && self.started.is_some();
                let whole_run = mark == Mark::Leave && self.intervals.is_empty();
                let start = self.started.take().or_else(|| self.entered.take_if(|_| whole_run));
                self.intervals.extend(start.map(|start| start..reading));
            }
        }
    }

    /// Whether the program ended within an interval that it had started.
    pub fn ended_early(&self) -> bool {
        self.ended_early
    }

    /// The intervals of the warm-up, and those that count.
    pub fn split(&self, language: Language) -> (&[Range<T>], &[Range<T>]) {
        self.intervals.split_at(warm_up_length(language, self.intervals.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::Mark::*;
    use super::*;

    fn split(language: Language, marks: &[Mark]) -> [Vec<(usize, usize)>; 2] {
        let mut readings = Readings::new();
        marks.iter().enumerate().for_each(|(time, &mark)| readings.record(mark, time));
        let halves: [_; 2] = readings.split(language).into();
        halves.map(|half| half.iter().map(|interval| (interval.start, interval.end)).collect())
    }

    #[test]
    fn unmarked_and_half_marked_runs_count_to_their_exit() {
        assert_eq!(split(Language::Js, &[Enter, Leave]), [vec![], vec![(0, 1)]]);
        assert_eq!(split(Language::Wasm, &[Enter, Start, Leave]), [vec![], vec![(1, 2)]]);
        assert_eq!(split(Language::Wasm, &[Enter, End, Leave]), [vec![], vec![(0, 2)]]);
    }

    #[test]
    fn only_javascript_warms_up() {
        let marks = [Enter, Start, End, Start, End, Start, End, Leave];
        assert_eq!(split(Language::Wasm, &marks), [vec![], vec![(1, 2), (3, 4), (5, 6)]]);
        assert_eq!(split(Language::Js, &marks), [vec![(1, 2)], vec![(3, 4), (5, 6)]]);
    }
}

//! A coordinate for plotters, linear or logarithmic, with round ticks whose labels do not touch.
//!
//! Plotters alone would put logarithmic ticks only at powers of the base, and ratios rarely span one.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::axis::Kind;
use super::page::{MARGIN, RIGHT_MARGIN};
use super::text::{LINE_HEIGHT, Weight, text_width};
use crate::format::metric::Unit;
use crate::words;

const LABEL_GAP: i32 = 34;
const MOST_EVEN_TICKS: usize = 16;

#[derive(Clone)]
pub struct Scale {
    kind: Kind,
    range: Range<f64>,
    ticks: Vec<f64>,
}

impl Scale {
    pub(super) fn new(kind: Kind, range: Range<f64>) -> Self {
        Self { kind, range, ticks: Vec::new() }
    }

    /// With ticks for a level axis that runs from `left` to the margin of a page of this `width`.
    pub fn level(self, left: i32, width: i32) -> Self {
        self.with_ticks(
            (left, width - RIGHT_MARGIN),
            |label| text_width(label, Weight::Regular),
            MARGIN / 2..width - MARGIN / 2,
        )
    }

    /// With ticks for an upright axis.
    pub fn upright(self, height: i32) -> Self {
        self.with_ticks((0, height), |_| LINE_HEIGHT, i32::MIN..i32::MAX)
    }

    pub fn shows(&self, value: f64) -> bool {
        (self.range.start..=self.range.end).contains(&value)
    }

    pub fn widest_label(&self) -> i32 {
        self.ticks.iter().map(|tick| text_width(&self.format_ext(tick), Weight::Regular)).max().unwrap_or(0)
    }

    /// Takes the densest round values whose labels, each `extent` long, keep apart and on the `page`.
    fn with_ticks(self, ends: (i32, i32), extent: impl Fn(&str) -> i32, page: Range<i32>) -> Self {
        let label = |tick: &f64| {
            let (centre, half) = (self.map(tick, ends), extent(&self.format_ext(tick)) / 2);
            centre - half..centre + half
        };
        let visible = |mut ticks: Vec<f64>| {
            ticks.retain(|tick| self.shows(*tick) && page.start <= label(tick).start && label(tick).end <= page.end);
            ticks
        };
        let is_clear =
            |ticks: &Vec<f64>| ticks.windows(2).all(|two| label(&two[0]).end + LABEL_GAP <= label(&two[1]).start);
        let ticks: Vec<f64> =
            self.candidates().into_iter().map(visible).filter(is_clear).max_by_key(Vec::len).unwrap_or_default();
        Self { ticks, ..self }
    }

    fn candidates(&self) -> Vec<Vec<f64>> {
        let Range { start, end } = self.range;
        let evenly = (2..=MOST_EVEN_TICKS).rev().map(|most| RangedCoordf64::from(start..end).key_points(most));
        let powers = |base: f64, multiples: &[f64]| -> Vec<f64> {
            let exponents = start.log(base).floor() as i32..=end.log(base).ceil() as i32;
            exponents.flat_map(|exponent| multiples.iter().map(move |m| m * base.powi(exponent))).collect()
        };
        match self.kind {
            Kind::Share => evenly.collect(),
            Kind::Logarithmic(Unit::Bytes) => [2.0, 4.0, 32.0, 1024.0].map(|base| powers(base, &[1.0])).into(),
            Kind::Ratio | Kind::Logarithmic(_) => {
                let multiples: [&[f64]; 4] = [&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0], &[1.0, 2.0, 5.0], &[1.0, 3.0], &[1.0]];
                let mut candidates: Vec<Vec<f64>> = multiples.map(|multiples| powers(10.0, multiples)).into();
                candidates.extend([100.0, 1e3, 1e6].map(|base| powers(base, &[1.0])));
                if end / start < 4.0 {
                    let has_parity =
                        |ticks: &Vec<f64>| !self.shows(1.0) || ticks.iter().any(|tick| (tick - 1.0).abs() < 1e-9);
                    candidates.extend(evenly.filter(has_parity));
                }
                candidates
            }
        }
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    /// A value beyond the range stops at its end.
    fn map(&self, value: &f64, ends: (i32, i32)) -> i32 {
        let value: f64 = value.max(self.range.start).min(self.range.end);
        if self.kind.is_logarithmic() {
            LogCoord::from(self.range().log_scale()).map(&value, ends)
        } else {
            RangedCoordf64::from(self.range()).map(&value, ends)
        }
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.clone()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, &value: &f64) -> String {
        match self.kind {
            Kind::Ratio if (1e-4..1e4).contains(&value) => words::plain(value),
            Kind::Ratio => format!("{value:.0e}"),
            Kind::Share => format!("{}%", words::plain(value * 100.0)),
            Kind::Logarithmic(unit) => {
                let label = words::quantity(value, unit);
                let (digits, suffix) =
                    label.split_at(label.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(label.len()));
                digits.parse().map_or(label.clone(), |number| words::plain(number) + suffix)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Axis;
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> String {
        let scale = axis.fit(values, &[]).level(400, 1200);
        scale.ticks.iter().map(|tick| scale.format_ext(tick)).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn ticks_are_round_in_their_unit_and_ratios_have_one_at_parity() {
        assert_eq!(labels(Axis::ratio(""), &[0.9, 1.25]), "0.9, 1, 1.1, 1.2");
        assert_eq!(labels(Axis::ratio(""), &[0.9, 6.0]), "1, 1.5, 2, 3, 5");
        assert_eq!(labels(Axis::share(""), &[0.58]), "0%, 10%, 20%, 30%, 40%, 50%, 60%");
        assert_eq!(labels(Axis::logarithmic("", Unit::Nanoseconds), &[9e3, 2e7]), "10 µs, 100 µs, 1 ms, 10 ms");
        assert_eq!(labels(Axis::logarithmic("", Unit::Bytes), &[900.0, 2e6]), "1 KiB, 32 KiB, 1 MiB");
    }

    #[test]
    fn extreme_values_still_have_a_place() {
        for values in [[0.0, 0.0], [0.0, 1.0], [7.0, 7.0], [1e-300, 1e300], [1e9, 1e9 + 1.0]] {
            for axis in [Axis::ratio(""), Axis::logarithmic("", Unit::Count), Axis::share("")] {
                let scale = axis.fit(&values, &[]).level(400, 1200);
                let [low, high] = values.map(|value| scale.map(&value, (0, 100)));
                assert!(0 <= low && low <= high && high <= 100, "{values:?}");
            }
        }
    }
}

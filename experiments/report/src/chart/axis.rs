//! What an axis measures, and how far it reaches.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::page::{Area, Drawn, MARGIN};
use super::scale::Scale;
use super::style::TICK;
use super::text::{LINE_HEIGHT, Weight, font, text_width, wrapped};
use crate::format::metric::Unit;
use crate::stats::Estimate;
use crate::words;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Ratio,
    Logarithmic(Unit),
    Share,
}

impl Kind {
    pub fn is_logarithmic(self) -> bool {
        matches!(self, Kind::Ratio | Kind::Logarithmic(_))
    }
}

/// A dashed line across the chart, such as a claim's threshold.
#[derive(Clone)]
pub struct Guide {
    pub value: f64,
    pub label: String,
}

#[derive(Clone)]
pub struct Axis {
    pub(super) title: String,
    kind: Kind,
    pub(super) guide: Option<Guide>,
}

impl Axis {
    /// Logarithmic, with a line at 1.
    pub fn ratio(title: impl Into<String>) -> Self {
        Self { title: title.into(), kind: Kind::Ratio, guide: None }
    }

    pub fn logarithmic(title: impl Into<String>, unit: Unit) -> Self {
        Self { kind: Kind::Logarithmic(unit), ..Self::ratio(title) }
    }

    /// From zero, in per cent.
    pub fn share(title: impl Into<String>) -> Self {
        Self { kind: Kind::Share, ..Self::ratio(title) }
    }

    pub fn with_guide(self, guide: Guide) -> Self {
        Self { guide: Some(guide), ..self }
    }

    /// A value on this axis, with its interval.
    pub fn show(&self, estimate: &Estimate) -> String {
        match self.kind {
            Kind::Ratio => words::estimate(estimate),
            Kind::Logarithmic(unit) => words::with_interval(estimate, |value| words::quantity(value, unit)),
            Kind::Share => words::with_interval(estimate, words::percent),
        }
    }

    /// As [`Axis::show`], with the number of programs of a mean.
    pub(super) fn explain(&self, estimate: &Estimate) -> String {
        let programs: usize = estimate.programs;
        self.show(estimate) + &if programs > 1 { format!(" over {programs} programs") } else { String::new() }
    }

    pub(super) fn title_lines(&self, width: i32) -> Vec<String> {
        wrapped(&words::printable(&self.title), width)
    }

    /// The room that ticks and title need below a level axis.
    pub(super) fn height(&self, width: i32) -> i32 {
        2 * TICK + LINE_HEIGHT * (1 + self.title_lines(width - 2 * MARGIN).len() as i32) + MARGIN / 2
    }

    /// Draws the title of a level axis at the foot of `area`. Plotters' own titles have only one line.
    pub(super) fn draw_title_below(&self, area: &Area<'_>, centre: i32, width: i32) -> Drawn {
        let style: TextStyle = font(Weight::Regular).pos(Pos::new(HPos::Center, VPos::Center));
        let lines: Vec<String> = self.title_lines(width - 2 * MARGIN);
        lines.iter().rev().zip(0..).try_for_each(|(line, n)| {
            let half: i32 = (text_width(line, Weight::Regular) / 2 + MARGIN).min(width / 2);
            let y: i32 = area.dim_in_pixel().1 as i32 - MARGIN / 2 - LINE_HEIGHT / 2 - n * LINE_HEIGHT;
            area.draw_text(line, &style, (centre.clamp(half, width - half), y))
        })
    }

    fn transform(&self, value: f64) -> f64 {
        if self.kind.is_logarithmic() { value.max(f64::MIN_POSITIVE).log2() } else { value }
    }

    /// The scale that shows all of `values`, and of `bounds` what lies within a modest distance: one wild interval must
    /// not squash everything else.
    pub(super) fn fit(&self, values: &[f64], bounds: &[f64]) -> Scale {
        let anchors: &[f64] = match self.kind {
            Kind::Ratio => &[0.97, 1.03],
            Kind::Logarithmic(_) => &[],
            Kind::Share => &[0.0],
        };
        let guide = self.guide.as_ref().map(|guide| &guide.value);
        let extent = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let fixed = values.iter().chain(anchors).chain(guide).map(|&value| self.transform(value));
        let (low, high) = fixed.fold((f64::INFINITY, f64::NEG_INFINITY), extent);
        let reach = ((high - low) / 2.0).max(0.7);
        let near = bounds.iter().map(|&bound| self.transform(bound).clamp(low - reach, high + reach));
        let (low, high) = near.fold((low, high), extent);
        let padding = if high > low { (high - low) * 0.05 } else { 1.0 };
        let low = if anchors == [0.0] { 0.0 } else { low - padding };
        let value = |place: f64| {
            if self.kind.is_logarithmic() { place.exp2().clamp(f64::MIN_POSITIVE, f64::MAX) } else { place }
        };
        Scale::new(self.kind, value(low)..value(high + padding))
    }

    /// The scale for `estimates` and their intervals, with room for all of `values` and for the near ones of `others`.
    pub(super) fn fit_estimates(&self, estimates: &[Estimate], values: &[f64], others: &[f64]) -> Scale {
        let bounds = estimates.iter().flat_map(|estimate| estimate.interval).flat_map(|it| [it.low, it.high]);
        let values: Vec<f64> = estimates.iter().map(|estimate| estimate.value).chain(values.iter().copied()).collect();
        self.fit(&values, &bounds.chain(others.iter().copied()).collect::<Vec<f64>>())
    }

    /// The value at which two things are equal, on an axis of ratios.
    pub(super) fn parity(&self) -> Option<f64> {
        (self.kind == Kind::Ratio).then_some(1.0)
    }
}

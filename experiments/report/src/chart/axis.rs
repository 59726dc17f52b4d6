//! Axes with round ticks. Plotters puts logarithmic ticks only at powers of the base, and ratios rarely span one.

use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Drawn, GRID, INK, LINE_HEIGHT, MARGIN, WIDTH, Weight, text_width, wrapped};
use crate::format::metric::Unit;
use crate::words;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ratio,
    Logarithmic(Unit),
    Share,
}

/// A dashed line across the chart, such as a claim's threshold.
#[derive(Clone)]
pub struct Guide {
    pub value: f64,
    pub label: String,
}

#[derive(Clone)]
pub struct Axis {
    title: String,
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

    pub(super) fn title_lines(&self, width: i32) -> Vec<String> {
        wrapped(&words::printable(&self.title), width)
    }

    /// The room that ticks and title need below a level axis.
    pub(super) fn height(&self) -> i32 {
        LINE_HEIGHT * (1 + self.title_lines(WIDTH - 2 * MARGIN).len() as i32) + 14 + MARGIN
    }

    fn transform(&self, value: f64) -> f64 {
        match self.kind {
            Kind::Ratio | Kind::Logarithmic(_) => value.max(f64::MIN_POSITIVE).log2(),
            Kind::Share => value,
        }
    }

    /// Lays the axis from `start` to `end` so that it shows all of `values`, and of `bounds` what lies within a
    /// modest distance: one wild interval must not squash everything else.
    pub(super) fn fit(&self, values: &[f64], bounds: &[f64], start: i32, end: i32) -> Scale<'_> {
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
        Scale { axis: self, low, high: high + padding, start, end }
    }
}

/// An axis with its range and its place.
pub(super) struct Scale<'a> {
    axis: &'a Axis,
    low: f64,
    high: f64,
    start: i32,
    end: i32,
}

impl Scale<'_> {
    /// The position of `value`, stopping at the ends of the axis.
    pub fn place(&self, value: f64) -> i32 {
        let fraction = ((self.axis.transform(value) - self.low) / (self.high - self.low)).clamp(0.0, 1.0);
        self.start + (fraction * f64::from(self.end - self.start)).round() as i32
    }

    pub fn shows(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&self.axis.transform(value))
    }

    /// The position of equality, on an axis of ratios.
    pub fn parity(&self) -> Option<i32> {
        (self.axis.kind == Kind::Ratio).then(|| self.place(1.0))
    }

    pub fn guide(&self) -> Option<i32> {
        self.axis.guide.as_ref().map(|guide| self.place(guide.value))
    }

    /// The densest round values whose labels, each `extent` long, do not touch.
    pub fn ticks(&self, extent: impl Fn(&str) -> i32) -> Vec<(i32, String)> {
        let labelled = |values: Vec<f64>| -> Vec<(i32, String)> {
            values.into_iter().filter(|&value| self.shows(value)).map(|v| (self.place(v), self.label(v))).collect()
        };
        let is_clear = |ticks: &Vec<(i32, String)>| {
            ticks.windows(2).all(|two| (two[1].0 - two[0].0).abs() >= (extent(&two[0].1) + extent(&two[1].1)) / 2 + 34)
        };
        self.candidates().into_iter().map(labelled).filter(is_clear).max_by_key(Vec::len).unwrap_or_default()
    }

    fn label(&self, value: f64) -> String {
        match self.axis.kind {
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

    fn candidates(&self) -> Vec<Vec<f64>> {
        let evenly = |low: f64, high: f64| {
            let magnitude = 10f64.powf((high - low).log10().floor());
            [0.1, 0.2, 0.5, 1.0, 2.0, 5.0].map(|step| step * magnitude).map(|step| {
                ((low / step).ceil() as i64..=(high / step).floor() as i64).map(|n| n as f64 * step).collect::<Vec<_>>()
            })
        };
        let powers = |base: f64, multiples: &[f64]| -> Vec<f64> {
            let exponents = (self.low / base.log2()).floor() as i32..=(self.high / base.log2()).ceil() as i32;
            exponents.flat_map(|exponent| multiples.iter().map(move |m| m * base.powi(exponent))).collect()
        };
        match self.axis.kind {
            Kind::Share => evenly(self.low, self.high).into(),
            Kind::Logarithmic(Unit::Bytes) => [2.0, 4.0, 32.0, 1024.0].map(|base| powers(base, &[1.0])).into(),
            Kind::Ratio | Kind::Logarithmic(_) => {
                let multiples: [&[f64]; 4] = [&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0], &[1.0, 2.0, 5.0], &[1.0, 3.0], &[1.0]];
                let mut candidates: Vec<_> = multiples.map(|multiples| powers(10.0, multiples)).into();
                candidates.extend([100.0, 1e3, 1e6].map(|base| powers(base, &[1.0])));
                if self.high - self.low < 2.0 {
                    let has_parity =
                        |ticks: &Vec<f64>| !self.shows(1.0) || ticks.iter().any(|tick| (tick - 1.0).abs() < 1e-9);
                    candidates.extend(evenly(self.low.exp2(), self.high.exp2()).into_iter().filter(has_parity));
                }
                candidates
            }
        }
    }

    pub fn level_ticks(&self) -> Vec<(i32, String)> {
        self.ticks(|label| text_width(label, Weight::Regular))
    }

    /// Draws the grid and the reference lines of a level axis between two heights.
    pub fn draw_grid(&self, canvas: &Canvas<'_>, top: i32, bottom: i32) -> Drawn {
        self.level_ticks().iter().try_for_each(|&(x, _)| canvas.line([(x, top), (x, bottom)], GRID, 2))?;
        self.parity().map_or(Ok(()), |x| canvas.line([(x, top), (x, bottom)], INK, 2))?;
        self.guide().map_or(Ok(()), |x| canvas.dashes((x, top), (x, bottom)))
    }

    /// Draws a level axis at height `y`, with its ticks and title below.
    pub fn draw_below(&self, canvas: &Canvas<'_>, y: i32) -> Drawn {
        let centred = |text: &str, x: i32, y: i32| {
            let half = (text_width(text, Weight::Regular) / 2).min(WIDTH / 2 - MARGIN);
            canvas.text(text, (x.clamp(MARGIN + half, WIDTH - MARGIN - half), y), HPos::Center, Weight::Regular)
        };
        canvas.line([(self.start, y), (self.end, y)], INK, 2)?;
        for (x, label) in self.level_ticks() {
            canvas.line([(x, y), (x, y + 9)], INK, 2)?;
            centred(&label, x, y + 32)?;
        }
        let mut lines = self.axis.title_lines(WIDTH - 2 * MARGIN).into_iter().zip(1..);
        lines.try_for_each(|(line, n)| centred(&line, self.start.midpoint(self.end), y + 36 + n * LINE_HEIGHT))
    }
}

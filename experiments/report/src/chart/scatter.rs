//! Charts of one quantity against another.

use std::collections::BTreeSet;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Axis;
use super::page::{self, Drawn, MARGIN, RIGHT_MARGIN, WIDTH};
use super::scale::Scale;
use super::style::{self, INK, TICK};
use super::symbol::{Key, Symbol};
use super::text::{LINE_HEIGHT, Weight, font};
use crate::stats::Estimate;

const PLOT_HEIGHT: i32 = 620;
/// Specks closer together than this are drawn once, which bounds the size of the file.
const SPECK_GRID: i32 = 14;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: Estimate,
    pub y: Estimate,
}

/// One series: marked points, joined by a line if there are several, over a faint cloud of raw values.
pub struct Trace {
    pub label: String,
    pub points: Vec<Point>,
    pub cloud: Vec<(f64, f64)>,
}

pub struct ScatterChart {
    pub x: Axis,
    pub y: Axis,
    pub traces: Vec<Trace>,
}

impl ScatterChart {
    pub(super) fn is_empty(&self) -> bool {
        self.traces.iter().all(|trace| trace.points.is_empty())
    }

    /// The scale of `axis`, given how to read its coordinate.
    fn scale(&self, axis: &Axis, of_point: fn(&Point) -> Estimate, of_speck: fn(&(f64, f64)) -> f64) -> Scale {
        let estimates = || self.traces.iter().flat_map(|trace| &trace.points).map(of_point);
        let specks = self.traces.iter().flat_map(|trace| &trace.cloud).map(of_speck);
        let bounds =
            estimates().flat_map(|estimate| estimate.interval).flat_map(|interval| [interval.low, interval.high]);
        let values: Vec<f64> = estimates().map(|estimate| estimate.value).chain(specks).collect();
        axis.fit(&values, &bounds.collect::<Vec<f64>>())
    }

    pub(super) fn draw(&self) -> Drawn<String> {
        let traces = || self.traces.iter().enumerate().filter(|(_, trace)| !trace.points.is_empty());
        let keys = traces().map(|(series, trace)| (Key::Marker(series), trace.label.as_str()));
        let guides = self.x.guide.iter().chain(&self.y.guide).map(|guide| (Key::Dashes, guide.label.as_str()));
        let y: Scale = self.scale(&self.y, |point| point.y, |speck| speck.1).upright(PLOT_HEIGHT);
        let y_title: Vec<String> = self.y.title_lines(PLOT_HEIGHT);
        let left: i32 = 2 * MARGIN + LINE_HEIGHT * y_title.len() as i32 + y.widest_label() + 2 * TICK;
        let x: Scale = self.scale(&self.x, |point| point.x, |speck| speck.0).level(left);

        page::paint(keys.chain(guides), MARGIN + PLOT_HEIGHT + self.x.height(), |page| {
            self.x.draw_title_below(page, left.midpoint(WIDTH - RIGHT_MARGIN))?;
            let upright: TextStyle =
                font(Weight::Regular).transform(FontTransform::Rotate270).pos(Pos::new(HPos::Center, VPos::Center));
            for (line, at) in y_title.iter().zip((MARGIN + LINE_HEIGHT / 2 - 4..).step_by(LINE_HEIGHT as usize)) {
                page.draw_text(line, &upright, (at, MARGIN + PLOT_HEIGHT / 2))?;
            }
            let mut chart = (ChartBuilder::on(page).margin_top(MARGIN).margin_right(RIGHT_MARGIN))
                .y_label_area_size(left)
                .x_label_area_size(self.x.height())
                .build_cartesian_2d(x.clone(), y.clone())?;
            style::mesh(&mut chart).draw()?;
            let at_x = |at: f64| [(at, y.range().start), (at, y.range().end)];
            let at_y = |at: f64| [(x.range().start, at), (x.range().end, at)];
            let parities = self.x.parity().map(at_x).into_iter().chain(self.y.parity().map(at_y));
            chart.draw_series(parities.map(|ends| PathElement::new(ends, INK.stroke_width(2))))?;
            let guides = self
                .x
                .guide
                .iter()
                .map(|guide| at_x(guide.value))
                .chain(self.y.guide.iter().map(|guide| at_y(guide.value)));
            chart.draw_series(guides.flat_map(style::dashes))?;

            for (series, trace) in traces() {
                let mut taken: BTreeSet<(i32, i32)> = BTreeSet::new();
                let mut specks: Vec<(f64, f64)> = trace.cloud.clone();
                specks.retain(|speck| {
                    let (x, y) = chart.backend_coord(speck);
                    taken.insert((x / SPECK_GRID, y / SPECK_GRID))
                });
                let faint: ShapeStyle = style::line_colour(series).mix(0.25).filled();
                chart.draw_series(specks.into_iter().map(|at| Circle::new(at, 4, faint)))?;
            }
            let place = |point: &Point| (point.x.value, point.y.value);
            for (series, trace) in traces() {
                let colour: RGBColor = style::line_colour(series);
                chart.draw_series(LineSeries::new(trace.points.iter().map(place), colour.stroke_width(4)))?;
                let intervals = trace.points.iter().flat_map(|Point { x, y }| {
                    let level = x.interval.map(|interval| [(interval.low, y.value), (interval.high, y.value)]);
                    level
                        .into_iter()
                        .chain(y.interval.map(|interval| [(x.value, interval.low), (x.value, interval.high)]))
                });
                chart.draw_series(intervals.map(|ends| PathElement::new(ends, colour.stroke_width(3))))?;
            }
            for (series, trace) in traces() {
                chart.draw_series(
                    trace.points.iter().map(|point| Symbol { at: place(point), key: Key::Marker(series) }),
                )?;
            }
            Ok(())
        })
    }
}

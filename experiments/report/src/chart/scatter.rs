//! Charts of one quantity against another.

use std::collections::BTreeSet;

use plotters::style::text_anchor::HPos;

use super::Axis;
use super::canvas::{self, Drawn, GRID, INK, Key, LINE_HEIGHT, Legend, MARGIN, WIDTH, Weight};
use crate::stats::Estimate;

const PLOT_HEIGHT: i32 = 620;
const RIGHT: i32 = WIDTH - MARGIN - 24;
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

    /// The values and the interval bounds along one axis.
    fn extent(&self, of_point: fn(&Point) -> Estimate, of_speck: fn(&(f64, f64)) -> f64) -> (Vec<f64>, Vec<f64>) {
        let estimates = || self.traces.iter().flat_map(|trace| &trace.points).map(of_point);
        let specks = self.traces.iter().flat_map(|trace| &trace.cloud).map(of_speck);
        let bounds =
            estimates().flat_map(|estimate| estimate.interval).flat_map(|interval| [interval.low, interval.high]);
        (estimates().map(|estimate| estimate.value).chain(specks).collect(), bounds.collect())
    }

    pub(super) fn draw(&self) -> Drawn<String> {
        let traces = || self.traces.iter().enumerate().filter(|(_, trace)| !trace.points.is_empty());
        let keys = traces().map(|(series, trace)| (Key::Marker(series), trace.label.as_str()));
        let guides = self.x.guide.iter().chain(&self.y.guide).map(|guide| (Key::Dashes, guide.label.as_str()));
        let legend = Legend::new(keys.chain(guides));
        let top = legend.bottom + 10;
        let bottom = top + PLOT_HEIGHT;

        let (values, bounds) = self.extent(|point| point.y, |speck| speck.1);
        let y = self.y.fit(&values, &bounds, bottom, top);
        let y_ticks = y.ticks(|_| LINE_HEIGHT);
        let y_title = self.y.title_lines(PLOT_HEIGHT);
        let label_width =
            y_ticks.iter().map(|(_, label)| canvas::text_width(label, Weight::Regular)).max().unwrap_or(0);
        let left = MARGIN + LINE_HEIGHT * y_title.len() as i32 + label_width + 26;
        let (values, bounds) = self.extent(|point| point.x, |speck| speck.0);
        let x = self.x.fit(&values, &bounds, left, RIGHT);

        canvas::paint(bottom + self.x.height(), |canvas| {
            legend.draw(canvas)?;
            for (line, at) in y_title.iter().zip((MARGIN + LINE_HEIGHT / 2 - 4..).step_by(LINE_HEIGHT as usize)) {
                canvas.upright_text(line, (at, top.midpoint(bottom)))?;
            }
            for &(at, ref label) in &y_ticks {
                canvas.line([(left, at), (RIGHT, at)], GRID, 2)?;
                canvas.line([(left - 9, at), (left, at)], INK, 2)?;
                canvas.text(label, (left - 16, at), HPos::Right, Weight::Regular)?;
            }
            x.draw_grid(canvas, top, bottom)?;
            y.parity().map_or(Ok(()), |at| canvas.line([(left, at), (RIGHT, at)], INK, 2))?;
            y.guide().map_or(Ok(()), |at| canvas.dashes((left, at), (RIGHT, at)))?;
            canvas.line([(left, top), (left, bottom)], INK, 2)?;
            x.draw_below(canvas, bottom)?;

            for (series, trace) in traces() {
                let mut taken = BTreeSet::new();
                let mut specks = trace.cloud.iter().map(|&(a, b)| (x.place(a), y.place(b)));
                specks.try_for_each(|at| {
                    let is_new = taken.insert((at.0 / SPECK_GRID, at.1 / SPECK_GRID));
                    if is_new { canvas.speck(at, series) } else { Ok(()) }
                })?;
            }
            let place = |point: &Point| (x.place(point.x.value), y.place(point.y.value));
            for (series, trace) in traces() {
                let colour = canvas::line_colour(series);
                canvas.line(trace.points.iter().map(place).collect::<Vec<_>>(), colour, 4)?;
                for point in &trace.points {
                    let at = place(point);
                    if let Some(interval) = point.x.interval {
                        canvas.line([(x.place(interval.low), at.1), (x.place(interval.high), at.1)], colour, 3)?;
                    }
                    if let Some(interval) = point.y.interval {
                        canvas.line([(at.0, y.place(interval.low)), (at.0, y.place(interval.high))], colour, 3)?;
                    }
                }
            }
            traces()
                .try_for_each(|(series, trace)| trace.points.iter().try_for_each(|p| canvas.marker(place(p), series)))
        })
    }
}

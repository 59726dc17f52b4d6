//! Charts of one quantity against another, in series.

use std::collections::BTreeSet;

use plotters::prelude::*;

use super::Axis;
use super::data_file::Datum;
use super::frame::{Frame, PLOT_HEIGHT, Pixel, Plot};
use super::page::{Drawn, Sheet, Spot};
use super::scale::Scale;
use super::style;
use super::symbol::{Key, MARKER_SIZE, Symbol};
use crate::stats::Estimate;

/// Specks closer together than this are drawn once, which bounds the size of the file.
const SPECK_GRID: i32 = 14;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: Estimate,
    pub y: Estimate,
}

/// The value of one function.
pub struct Speck {
    pub x: f64,
    pub y: f64,
    pub program: String,
    pub function: String,
}

/// One series: marked points, joined by a line if there are several, over a faint cloud of raw values.
pub struct Trace {
    pub label: String,
    pub points: Vec<Point>,
    pub cloud: Vec<Speck>,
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

    pub(super) fn data(&self) -> Vec<Datum<'_>> {
        let mut data: Vec<Datum<'_>> = Vec::new();
        let bare = |value: f64| Some(Estimate::exact(value).without_interval());
        for Trace { label: series, points, cloud } in &self.traces {
            let blank: Datum<'_> = Datum { series, ..Datum::default() };
            data.extend(points.iter().map(|point| Datum { value: Some(point.y), x: Some(point.x), ..blank }));
            data.extend(cloud.iter().map(|Speck { x, y, program, function }| Datum {
                label: function,
                program,
                value: bare(*y),
                x: bare(*x),
                ..blank
            }));
        }
        data
    }

    /// The scale of `axis`, given how to read its coordinate. A stray ratio must not squash the means.
    fn scale(&self, axis: &Axis, of_point: fn(&Point) -> Estimate, of_speck: fn(&Speck) -> f64) -> Scale {
        let estimates: Vec<Estimate> = self.traces.iter().flat_map(|trace| &trace.points).map(of_point).collect();
        let specks: Vec<f64> = self.traces.iter().flat_map(|trace| &trace.cloud).map(of_speck).collect();
        match axis.parity() {
            Some(_) => axis.fit_estimates(&estimates, &[], &specks),
            None => axis.fit_estimates(&estimates, &specks, &[]),
        }
    }

    fn traces(&self) -> impl Iterator<Item = (usize, &Trace)> {
        self.traces.iter().enumerate().filter(|(_, trace)| !trace.points.is_empty())
    }

    pub(super) fn draw(&self, width: i32) -> Drawn<Sheet> {
        let x: Scale = self.scale(&self.x, |point| point.x, |speck| speck.x);
        let y: Scale = self.scale(&self.y, |point| point.y, |speck| speck.y);
        let keys = self.traces().map(|(series, trace)| (Key::Marker(series), trace.label.as_str())).collect();
        let frame = Frame { axes: [&self.x, &self.y], scales: [x, y.clone()], width, plot_height: PLOT_HEIGHT };
        frame.paint(keys, &|plot| {
            let mut spots: Vec<Spot> = self.draw_clouds(plot, &y)?;
            spots.extend(self.draw_points(plot)?);
            Ok(spots)
        })
    }

    fn draw_clouds(&self, plot: &Plot<'_, '_>, upright: &Scale) -> Drawn<Vec<Spot>> {
        let mut spots: Vec<Spot> = Vec::new();
        for (series, trace) in self.traces() {
            let mut taken: BTreeSet<Pixel> = BTreeSet::new();
            let faint: ShapeStyle = style::line_colour(series).mix(0.25).filled();
            for Speck { x, y, program, function } in trace.cloud.iter().filter(|speck| upright.shows(speck.y)) {
                let at: Pixel = plot.place(*x, *y);
                if taken.insert((at.0 / SPECK_GRID, at.1 / SPECK_GRID)) {
                    plot.area.draw(&Circle::new(at, 4, faint))?;
                    let (x, y) = (self.x.show(&Estimate::exact(*x)), self.y.show(&Estimate::exact(*y)));
                    let text: String = format!("{function} of {program}, {}: {y} at {x}", trace.label);
                    spots.push(Spot { at, radius: SPECK_GRID / 2, text, program: program.clone() });
                }
            }
        }
        Ok(spots)
    }

    fn draw_points(&self, plot: &Plot<'_, '_>) -> Drawn<Vec<Spot>> {
        let place = |point: &Point| plot.place(point.x.value, point.y.value);
        for (series, trace) in self.traces() {
            let colour: RGBColor = style::line_colour(series);
            let line: Vec<Pixel> = trace.points.iter().map(place).collect();
            plot.area.draw(&PathElement::new(line, colour.stroke_width(4)))?;
            for ends in trace.points.iter().flat_map(|point| plot.whiskers(point)) {
                plot.area.draw(&PathElement::new(ends, colour.stroke_width(3)))?;
            }
        }
        let mut spots: Vec<Spot> = Vec::new();
        for (series, trace) in self.traces() {
            for point in &trace.points {
                plot.area.draw(&Symbol { at: place(point), key: Key::Marker(series) })?;
                let text: String =
                    format!("{}: {} at {}", trace.label, self.y.explain(&point.y), self.x.show(&point.x));
                spots.push(Spot { at: place(point), radius: MARKER_SIZE * 2 / 3, text, program: String::new() });
            }
        }
        Ok(spots)
    }
}

//! Charts of one ratio against another in which each point has its name beside it.

use plotters::prelude::*;

use super::data_file::Datum;
use super::frame::{Frame, PLOT_HEIGHT, Pixel, Plot};
use super::page::{Drawn, Sheet, Spot};
use super::placement::{self, Wish};
use super::scale::Scale;
use super::style::{self, INK};
use super::symbol::{Key, MARKER_SIZE, Symbol};
use super::text::{self, LINE_HEIGHT, Weight};
use super::{Axis, Point};
use crate::stats::Estimate;

const WHISKER: RGBColor = RGBColor(150, 150, 150);

pub struct LabelledPoint {
    pub label: String,
    /// A position in [`LabelledChart::families`], which decides its marker.
    pub family: usize,
    /// Without one, the point is a line across the chart.
    pub x: Option<Estimate>,
    pub y: Estimate,
}

pub struct LabelledChart {
    pub x: Axis,
    pub y: Axis,
    pub families: Vec<String>,
    pub points: Vec<LabelledPoint>,
}

impl LabelledChart {
    pub(super) fn data(&self) -> Vec<Datum<'_>> {
        let data = self.points.iter().map(|point| Datum {
            label: &point.label,
            series: &self.families[point.family],
            value: Some(point.y),
            x: point.x,
            ..Datum::default()
        });
        data.collect()
    }

    pub(super) fn draw(&self, width: i32) -> Drawn<Sheet> {
        let xs: Vec<Estimate> = self.points.iter().filter_map(|point| point.x).collect();
        let heights = |is_line: bool| self.points.iter().filter(move |it| it.x.is_none() == is_line).map(|it| it.y);
        // A line far from the points, such as an interpreter's, must not squash them.
        let lines: Vec<f64> = heights(true).map(|y| y.value).collect();
        let upright: Scale = self.y.fit_estimates(&heights(false).collect::<Vec<Estimate>>(), &[], &lines);
        let scales: [Scale; 2] = [self.x.fit_estimates(&xs, &[], &[]), upright.clone()];
        let is_marked = |family: usize| self.points.iter().any(|point| point.family == family && point.x.is_some());
        let families = self.families.iter().enumerate().filter(|&(family, _)| is_marked(family));
        let keys = families.map(|(family, name)| (Key::Marker(family), name.as_str())).collect();
        let plot_height: i32 = PLOT_HEIGHT.max(LINE_HEIGHT * 3 / 2 * self.points.len() as i32);
        Frame { axes: [&self.x, &self.y], scales, width, plot_height }
            .paint(keys, &|plot| self.draw_points(plot, &upright))
    }

    fn draw_points(&self, plot: &Plot<'_, '_>, upright: &Scale) -> Drawn<Vec<Spot>> {
        let corners @ [(left, top), (right, bottom)] = plot.corners();
        let parity: Pixel = plot.place(1.0, 1.0);
        let mut lines: Vec<[Pixel; 2]> =
            vec![[(left, parity.1), (right, parity.1)], [(parity.0, top), (parity.0, bottom)]];
        let mut wishes: Vec<Wish> = Vec::new();
        let mut labels: Vec<String> = Vec::new();
        for point in &self.points {
            let anchor: Pixel = plot.place(point.x.map_or(f64::MAX, |x| x.value), point.y.value);
            let mut label: String = text::fitted(&point.label, Weight::Regular, (right - left) * 3 / 5);
            if let Some(x) = point.x {
                for ends in plot.whiskers(&Point { x, y: point.y }) {
                    plot.area.draw(&PathElement::new(ends, WHISKER.stroke_width(3)))?;
                    lines.push(ends);
                }
            } else if upright.shows(point.y.value) {
                style::dashes([(left, anchor.1), anchor]).into_iter().try_for_each(|dash| plot.area.draw(&dash))?;
                lines.push([(left, anchor.1), anchor]);
            } else {
                let arrow: char = if point.y.value > upright.range().end { '↑' } else { '↓' };
                label += &format!(" at {} {arrow}", self.y.show(&point.y.without_interval()));
            }
            wishes.push(Wish { anchor, size: (text::text_width(&label, Weight::Regular) + 8, LINE_HEIGHT - 4) });
            labels.push(label);
        }

        let places = placement::place(&wishes, &lines, corners);
        for leader in places.iter().filter_map(|place| place.leader) {
            plot.area.draw(&PathElement::new(leader, INK.stroke_width(2)))?;
        }
        for (label, place) in labels.iter().zip(&places) {
            let [(_, top), (right, bottom)] = place.corners;
            plot.area.draw(&Rectangle::new(place.corners, WHITE.mix(0.85).filled()))?;
            let at: Pixel = (right - 4, top.midpoint(bottom));
            plot.area.draw(&Text::new(label.as_str(), at, text::flush_right(Weight::Regular)))?;
        }
        let mut spots: Vec<Spot> = Vec::new();
        for (point, wish) in self.points.iter().zip(&wishes) {
            let mut text: String = format!("{}: {} {}", point.label, self.y.title, self.y.explain(&point.y));
            if let Some(x) = point.x {
                plot.area.draw(&Symbol { at: wish.anchor, key: Key::Marker(point.family) })?;
                text += &format!("; {} {}", self.x.title, self.x.explain(&x));
            }
            spots.push(Spot { at: wish.anchor, radius: MARKER_SIZE * 2 / 3, text, program: String::new() });
        }
        Ok(spots)
    }
}

//! Charts with a labelled row for each thing compared: dots with intervals, or bars.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Axis;
use super::page::{self, Area, Drawn, MARGIN, RIGHT_MARGIN, WIDTH};
use super::scale::Scale;
use super::style::{self, INK, SHADE, TICK};
use super::symbol::{Key, Symbol};
use super::text::{self, LINE_HEIGHT, Weight};
use crate::stats::Estimate;

const MAX_LABEL_WIDTH: i32 = 560;
const HEADING_HEIGHT: i32 = LINE_HEIGHT + 10;
/// The height that each series takes within a row.
const LANE: i32 = 21;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Dot,
    Bar,
}

pub struct Row {
    label: String,
    weight: Weight,
    /// One for each series.
    values: Vec<Option<Estimate>>,
}

impl Row {
    pub fn new(label: &str, values: impl IntoIterator<Item = Option<Estimate>>) -> Self {
        let label = text::fitted(label, Weight::Regular, MAX_LABEL_WIDTH);
        Self { label, weight: Weight::Regular, values: values.into_iter().collect() }
    }

    pub fn bold(self) -> Self {
        Self { weight: Weight::Bold, ..self }
    }
}

struct Group {
    heading: String,
    rows: Vec<Row>,
    /// The series that have a value in some row.
    lanes: Vec<usize>,
}

impl Group {
    fn heading_height(&self) -> i32 {
        if self.heading.is_empty() { 0 } else { HEADING_HEIGHT }
    }

    fn row_height(&self) -> i32 {
        LINE_HEIGHT.max(LANE * self.lanes.len() as i32 + 12)
    }

    fn height(&self) -> i32 {
        self.heading_height() + self.row_height() * self.rows.len() as i32
    }
}

pub struct RowChart {
    axis: Axis,
    mark: Mark,
    series: Vec<String>,
    groups: Vec<Group>,
}

impl RowChart {
    pub fn new(axis: Axis, mark: Mark, series: impl IntoIterator<Item = String>) -> Self {
        Self { axis, mark, series: series.into_iter().collect(), groups: Vec::new() }
    }

    /// Adds the rows that have a value, under `heading` unless it is empty.
    pub fn group(&mut self, heading: &str, rows: impl IntoIterator<Item = Row>) {
        let rows: Vec<Row> = rows.into_iter().filter(|row| row.values.iter().any(Option::is_some)).collect();
        let lanes =
            (0..self.series.len()).filter(|&series| rows.iter().any(|row| row.values[series].is_some())).collect();
        if !rows.is_empty() {
            self.groups.push(Group { heading: text::fitted(heading, Weight::Bold, WIDTH - 2 * MARGIN), rows, lanes });
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub(super) fn draw(&self) -> Drawn<String> {
        let rows = || self.groups.iter().flat_map(|group| &group.rows);
        let key = if self.mark == Mark::Bar { Key::Bar } else { Key::Marker };
        let keys = self.series.iter().enumerate().filter(|(series, label)| {
            !label.is_empty() && self.groups.iter().any(|group| group.lanes.contains(series))
        });
        let guide = self.axis.guide.iter().map(|guide| (Key::Dashes, guide.label.as_str()));
        let legend = keys.map(|(series, label)| (key(series), label.as_str())).chain(guide);

        let label_width: i32 = rows().map(|row| text::text_width(&row.label, row.weight)).max().unwrap_or(0);
        let left: i32 = MARGIN + label_width + 2 * TICK;
        let estimates = || rows().flat_map(|row| row.values.iter().flatten());
        let values: Vec<f64> = estimates().map(|estimate| estimate.value).collect();
        let bounds: Vec<f64> = estimates().flat_map(|e| e.interval).flat_map(|i| [i.low, i.high]).collect();
        let scale: Scale = self.axis.fit(&values, &bounds).level(left);

        page::paint(legend, self.groups.iter().map(Group::height).sum::<i32>() + self.axis.height(), |page| {
            let mut rest: Area = page.margin(0, 0, 0, RIGHT_MARGIN);
            for (group, below) in self.groups.iter().zip((0..self.groups.len()).rev()) {
                // Each group is a chart of its own, and the last has the axis of them all.
                let axis_height: i32 = if below == 0 { self.axis.height() } else { 0 };
                let area: Area;
                (area, rest) = rest.split_vertically(group.height() + axis_height);
                self.draw_group(&area, group, &scale, left, axis_height)?;
            }
            self.axis.draw_title_below(page, left.midpoint(WIDTH - RIGHT_MARGIN))
        })
    }

    fn draw_group(&self, area: &Area<'_>, group: &Group, scale: &Scale, left: i32, axis_height: i32) -> Drawn {
        if !group.heading.is_empty() {
            let style: TextStyle = text::font(Weight::Bold).pos(Pos::new(HPos::Left, VPos::Center));
            area.draw_text(&group.heading, &style, (MARGIN, HEADING_HEIGHT / 2 + 3))?;
        }
        let area: Area = area.margin(group.heading_height(), 0, 0, 0);
        let (height, bottom) = (group.row_height(), group.height() - group.heading_height());
        for y in (0..bottom).step_by(2 * height as usize) {
            area.draw(&Rectangle::new([(MARGIN - 4, y), (WIDTH, y + height)], SHADE.filled()))?;
        }

        let middles: Vec<i32> = (height / 2..bottom).step_by(height as usize).collect();
        let mut chart = (ChartBuilder::on(&area).y_label_area_size(left).x_label_area_size(axis_height))
            .build_cartesian_2d(scale.clone(), (bottom - 1..0).with_key_points(middles.clone()))?;
        style::mesh(&mut chart).disable_y_mesh().disable_y_axis().draw()?;
        // A mesh has one font for all its labels.
        for weight in
            [Weight::Regular, Weight::Bold].into_iter().filter(|&w| group.rows.iter().any(|row| row.weight == w))
        {
            let label = |y: &i32| match &group.rows[(y / height) as usize] {
                row if row.weight == weight => row.label.clone(),
                _ => String::new(),
            };
            let mut mesh = style::mesh(&mut chart);
            mesh.disable_mesh().disable_x_axis().axis_style(TRANSPARENT);
            mesh.y_label_style(text::font(weight)).y_label_formatter(&label).draw()?;
        }
        let across = |x: f64| [(x, 0), (x, bottom)];
        chart.draw_series(self.axis.parity().map(|x| PathElement::new(across(x), INK.stroke_width(2))))?;
        chart.draw_series(self.axis.guide.iter().flat_map(|guide| style::dashes(across(guide.value))))?;

        for (&series, lane) in group.lanes.iter().zip(0..) {
            let offset: i32 = LANE * lane - LANE * (group.lanes.len() as i32 - 1) / 2;
            let values =
                || group.rows.iter().zip(&middles).filter_map(|(row, y)| Some((row.values[series]?, y + offset)));
            if self.mark == Mark::Bar {
                let bar = |(x, y): (Estimate, i32)| {
                    style::bar([(0.0, y - LANE / 2 + 1), (x.value, y + LANE / 2 - 1)], series)
                };
                chart.draw_series(values().flat_map(bar))?;
            }
            for (interval, y) in values().filter_map(|(x, y)| Some((x.interval.filter(|i| i.low < i.high)?, y))) {
                chart.draw_series(LineSeries::new([(interval.low, y), (interval.high, y)], INK.stroke_width(3)))?;
                chart.draw_series([(interval.low, 10), (interval.high, -10)].map(|(bound, inward)| {
                    // An interval that runs off the axis ends in an arrow.
                    let barb: i32 = if scale.shows(bound) { 0 } else { inward };
                    EmptyElement::at((bound, y))
                        + PathElement::new([(barb, -7), (0, 0), (barb, 7)], INK.stroke_width(2))
                }))?;
            }
            if self.mark == Mark::Dot {
                chart.draw_series(values().map(|(x, y)| Symbol { at: (x.value, y), key: Key::Marker(series) }))?;
            }
        }
        Ok(())
    }
}

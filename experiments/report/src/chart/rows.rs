//! Charts with a labelled row for each thing compared: dots with intervals, or bars.

use plotters::prelude::*;

use super::Axis;
use super::data_file::Datum;
use super::page::{self, Area, Drawn, HEADING_HEIGHT, MARGIN, RIGHT_MARGIN, Sheet, Spot, UNITS_PER_POINT};
use super::scale::Scale;
use super::style::{self, INK, SHADE, TICK};
use super::symbol::{Key, MARKER_SIZE, Symbol};
use super::text::{self, LINE_HEIGHT, Weight};
use crate::stats::Estimate;

/// The height that each series takes within a row, and the least at which their markers can still be told apart.
const LANE: i32 = 21;
const NARROWEST_LANE: i32 = 10;
/// Beyond this the rows close up, so that the figure and its caption fit a page.
const PAGE_HEIGHT: i32 = 570 * UNITS_PER_POINT;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Dot,
    Bar,
}

pub struct Row {
    label: String,
    weight: Weight,
    /// The name of the program that the row is of, or empty.
    program: String,
    /// One for each series.
    values: Vec<Option<Estimate>>,
}

impl Row {
    pub fn new(label: &str, values: impl IntoIterator<Item = Option<Estimate>>) -> Self {
        let values: Vec<Option<Estimate>> = values.into_iter().collect();
        Self { label: label.to_owned(), weight: Weight::Regular, program: String::new(), values }
    }

    pub fn bold(self) -> Self {
        Self { weight: Weight::Bold, ..self }
    }

    pub fn of_program(self, name: &str) -> Self {
        Self { program: name.to_owned(), ..self }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn values(&self) -> &[Option<Estimate>] {
        &self.values
    }

    pub fn remove_series(&mut self, series: usize) {
        self.values.remove(series);
    }

    fn fitted_label(&self, width: i32) -> String {
        text::fitted(&self.label, self.weight, width * 7 / 15)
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

    fn row_height(&self, wanted: i32) -> i32 {
        let gaps: i32 = self.lanes.len() as i32 - 1;
        wanted.clamp(NARROWEST_LANE * gaps + MARKER_SIZE, LANE * (gaps + 1) + 12).max(LINE_HEIGHT)
    }

    fn height(&self, wanted_row_height: i32) -> i32 {
        self.heading_height() + self.row_height(wanted_row_height) * self.rows.len() as i32
    }
}

/// What the groups of a chart share.
struct Layout {
    scale: Scale,
    width: i32,
    left: i32,
    wanted_row_height: i32,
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
            self.groups.push(Group { heading: heading.to_owned(), rows, lanes });
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub(super) fn data(&self) -> Vec<Datum<'_>> {
        let mut data: Vec<Datum<'_>> = Vec::new();
        for Group { heading, rows, .. } in &self.groups {
            for Row { label, program, values, .. } in rows {
                let marks = self.series.iter().zip(values).filter(|(_, value)| value.is_some());
                data.extend(marks.map(|(series, &value)| Datum {
                    group: heading,
                    label,
                    series,
                    program,
                    value,
                    x: None,
                }));
            }
        }
        data
    }

    fn layout(&self, width: i32) -> Layout {
        let rows = || self.groups.iter().flat_map(|group| &group.rows);
        let label_width = |row: &Row| text::text_width(&row.fitted_label(width), row.weight);
        let left: i32 = MARGIN + rows().map(label_width).max().unwrap_or(0) + 2 * TICK;
        let estimates: Vec<Estimate> = rows().flat_map(|row| row.values.iter().flatten().copied()).collect();
        let fits = |&wanted: &i32| self.groups.iter().map(|group| group.height(wanted)).sum::<i32>() <= PAGE_HEIGHT;
        Layout {
            scale: self.axis.fit_estimates(&estimates, &[], &[]).level(left, width),
            width,
            left,
            wanted_row_height: (0..=LANE * (self.series.len() as i32 + 1)).rfind(fits).unwrap_or(0),
        }
    }

    pub(super) fn draw(&self, width: i32) -> Drawn<Sheet> {
        let keys = self.series.iter().enumerate().filter(|(series, label)| {
            !label.is_empty() && self.groups.iter().any(|group| group.lanes.contains(series))
        });
        let guide = self.axis.guide.iter().map(|guide| (Key::Dashes, guide.label.as_str()));
        let legend = keys.map(|(series, label)| (Key::Marker(series), label.as_str())).chain(guide);
        let layout: Layout = self.layout(width);
        let height = |group: &Group| group.height(layout.wanted_row_height);

        page::paint(legend, (width, self.groups.iter().map(height).sum::<i32>() + self.axis.height(width)), |page| {
            let mut rest: Area = page.margin(0, 0, 0, RIGHT_MARGIN);
            let mut spots: Vec<Spot> = Vec::new();
            for (group, below) in self.groups.iter().zip((0..self.groups.len()).rev()) {
                // Each group is a chart of its own, and the last has the axis of them all.
                let axis_height: i32 = if below == 0 { self.axis.height(width) } else { 0 };
                let area: Area;
                (area, rest) = rest.split_vertically(height(group) + axis_height);
                spots.extend(self.draw_group(&area, group, &layout, axis_height)?);
            }
            self.axis.draw_title_below(page, layout.left.midpoint(width - RIGHT_MARGIN), width)?;
            Ok(spots)
        })
    }

    fn draw_group(&self, area: &Area<'_>, group: &Group, layout: &Layout, axis_height: i32) -> Drawn<Vec<Spot>> {
        let &Layout { ref scale, width, left, wanted_row_height } = layout;
        if !group.heading.is_empty() {
            page::draw_heading(area, &group.heading, width)?;
        }
        let area: Area = area.margin(group.heading_height(), 0, 0, 0);
        let height: i32 = group.row_height(wanted_row_height);
        let bottom: i32 = height * group.rows.len() as i32;
        for y in (0..bottom).step_by(2 * height as usize) {
            area.draw(&Rectangle::new([(MARGIN - 4, y), (width, y + height)], SHADE.filled()))?;
        }

        let middles: Vec<i32> = (height / 2..bottom).step_by(height as usize).collect();
        let mut chart = (ChartBuilder::on(&area).y_label_area_size(left).x_label_area_size(axis_height))
            .build_cartesian_2d(scale.clone(), (bottom - 1..0).with_key_points(middles.clone()))?;
        style::mesh(&mut chart).disable_y_mesh().disable_y_axis().draw()?;
        for (row, &y) in group.rows.iter().zip(&middles) {
            area.draw_text(&row.fitted_label(width), &text::flush_right(row.weight), (left - 2 * TICK, y))?;
        }
        let across = |x: f64| [(x, 0), (x, bottom)];
        chart.draw_series(self.axis.parity().map(|x| PathElement::new(across(x), INK.stroke_width(2))))?;
        chart.draw_series(self.axis.guide.iter().flat_map(|guide| style::dashes(across(guide.value))))?;

        let gaps: i32 = group.lanes.len() as i32 - 1;
        let pitch: i32 = LANE.min((height - MARKER_SIZE) / gaps.max(1));
        let mut marks: Vec<(&Row, usize, Estimate, i32)> = Vec::new();
        for (row, middle) in group.rows.iter().zip(&middles) {
            let lanes = group.lanes.iter().zip((middle - pitch * gaps / 2..).step_by(pitch as usize));
            marks.extend(lanes.filter_map(|(&series, y)| Some((row, series, row.values[series]?, y))));
        }
        for &(_, series, x, y) in &marks {
            if self.mark == Mark::Bar {
                chart.draw_series(style::bar([(0.0, y - pitch / 2 + 1), (x.value, y + pitch / 2 - 1)], series))?;
            }
            let Some(interval) = x.interval.filter(|interval| interval.low < interval.high) else { continue };
            chart.draw_series(LineSeries::new([(interval.low, y), (interval.high, y)], INK.stroke_width(3)))?;
            chart.draw_series([(interval.low, 10), (interval.high, -10)].map(|(bound, inward)| {
                // An interval that runs off the axis ends in an arrow.
                let barb: i32 = if scale.shows(bound) { 0 } else { inward };
                let reach: i32 = pitch / 3;
                EmptyElement::at((bound, y))
                    + PathElement::new([(barb, -reach), (0, 0), (barb, reach)], INK.stroke_width(2))
            }))?;
        }
        // Bars have markers too, since their fills alone would not tell them apart in grey.
        chart.draw_series(
            marks.iter().map(|&(_, series, x, y)| Symbol { at: (x.value, y), key: Key::Marker(series) }),
        )?;
        let spot = |&(row, series, x, y): &(&Row, usize, Estimate, i32)| {
            let names = [row.label.as_str(), &self.series[series]].into_iter().filter(|name| !name.is_empty());
            let text: String = format!("{}: {}", names.collect::<Vec<&str>>().join(", "), self.axis.explain(&x));
            Spot { at: chart.backend_coord(&(x.value, y)), radius: pitch * 2 / 3, text, program: row.program.clone() }
        };
        Ok(marks.iter().map(spot).collect())
    }
}

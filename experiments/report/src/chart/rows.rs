//! Charts with a labelled row for each thing compared: dots with intervals, or bars.

use plotters::style::text_anchor::HPos;

use super::Axis;
use super::axis::Scale;
use super::canvas::{self, At, Canvas, Drawn, INK, Key, LINE_HEIGHT, Legend, MARGIN, SHADE, WIDTH, Weight};
use crate::stats::Estimate;

const MAX_LABEL_WIDTH: i32 = 560;
const LABEL_GAP: i32 = 16;
const RIGHT: i32 = WIDTH - MARGIN - 24;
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
        let label = canvas::fitted(label, Weight::Regular, MAX_LABEL_WIDTH);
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
            self.groups.push(Group { heading: canvas::fitted(heading, Weight::Bold, WIDTH - 2 * MARGIN), rows, lanes });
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
        let legend = Legend::new(keys.map(|(series, label)| (key(series), label.as_str())).chain(guide));

        let label_width = rows().map(|row| canvas::text_width(&row.label, row.weight)).max().unwrap_or(0);
        let left = MARGIN + label_width + LABEL_GAP;
        let estimates = || rows().flat_map(|row| row.values.iter().flatten());
        let values: Vec<f64> = estimates().map(|estimate| estimate.value).collect();
        let bounds: Vec<f64> = estimates().flat_map(|e| e.interval).flat_map(|i| [i.low, i.high]).collect();
        let scale = self.axis.fit(&values, &bounds, left, RIGHT);

        let bottom = legend.bottom + self.groups.iter().map(Group::height).sum::<i32>();
        canvas::paint(bottom + self.axis.height(), |canvas| {
            legend.draw(canvas)?;
            let mut top = legend.bottom;
            for group in &self.groups {
                self.draw_group(canvas, &scale, group, (left, top))?;
                top += group.height();
            }
            scale.draw_below(canvas, bottom)
        })
    }

    fn draw_group(&self, canvas: &Canvas<'_>, scale: &Scale<'_>, group: &Group, (left, top): At) -> Drawn {
        if !group.heading.is_empty() {
            canvas.text(&group.heading, (MARGIN, top + HEADING_HEIGHT / 2 + 3), HPos::Left, Weight::Bold)?;
        }
        let (start, end, height) = (top + group.heading_height(), top + group.height(), group.row_height());
        for y in (start..end).step_by(2 * height as usize) {
            canvas.area([(MARGIN - 4, y), (RIGHT, y + height)], SHADE)?;
        }
        scale.draw_grid(canvas, start, end)?;
        for (row, middle) in group.rows.iter().zip((start + height / 2..).step_by(height as usize)) {
            canvas.text(&row.label, (left - LABEL_GAP, middle), HPos::Right, row.weight)?;
            let first_lane = middle - LANE * (group.lanes.len() as i32 - 1) / 2;
            for (&series, y) in group.lanes.iter().zip((first_lane..).step_by(LANE as usize)) {
                row.values[series].map_or(Ok(()), |value| self.draw_value(canvas, scale, &value, series, y))?;
            }
        }
        Ok(())
    }

    fn draw_value(&self, canvas: &Canvas<'_>, scale: &Scale<'_>, value: &Estimate, series: usize, y: i32) -> Drawn {
        let x = scale.place(value.value);
        if self.mark == Mark::Bar {
            canvas.bar([(scale.place(0.0), y - LANE / 2 + 1), (x, y + LANE / 2 - 1)], series)?;
        }
        if let Some(interval) = value.interval.filter(|interval| interval.low < interval.high) {
            canvas.line([(scale.place(interval.low), y), (scale.place(interval.high), y)], INK, 3)?;
            for (bound, inward) in [(interval.low, 10), (interval.high, -10)] {
                // An interval that runs off the axis ends in an arrow.
                let (end, barb) = (scale.place(bound), if scale.shows(bound) { 0 } else { inward });
                canvas.line([(end + barb, y - 7), (end, y), (end + barb, y + 7)], INK, 2)?;
            }
        }
        if self.mark == Mark::Dot { canvas.marker((x, y), series) } else { Ok(()) }
    }
}

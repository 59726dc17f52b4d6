//! Charts with a labelled row for each thing compared: dots with intervals, or bars.

use plotters::style::text_anchor::HPos;

use super::Axis;
use super::axis::Scale;
use super::canvas::{self, Canvas, Drawn, INK, Key, LINE_HEIGHT, Legend, MARGIN, SHADE, WIDTH, Weight};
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
    /// One for each series; none for a heading.
    values: Vec<Option<Estimate>>,
}

impl Row {
    pub fn new(label: impl Into<String>, values: impl IntoIterator<Item = Option<Estimate>>) -> Self {
        Self { label: label.into(), weight: Weight::Regular, values: values.into_iter().collect() }
    }

    pub fn bold(self) -> Self {
        Self { weight: Weight::Bold, ..self }
    }

    fn is_heading(&self) -> bool {
        self.values.is_empty()
    }
}

pub struct RowChart {
    axis: Axis,
    mark: Mark,
    series: Vec<String>,
    rows: Vec<Row>,
}

impl RowChart {
    pub fn new(axis: Axis, mark: Mark, series: impl IntoIterator<Item = String>) -> Self {
        Self { axis, mark, series: series.into_iter().collect(), rows: Vec::new() }
    }

    /// Adds the rows that have a value, under `heading` unless it is empty.
    pub fn group(&mut self, heading: &str, rows: impl IntoIterator<Item = Row>) {
        let mut rows = rows.into_iter().filter(|row| row.values.iter().any(Option::is_some)).peekable();
        if rows.peek().is_some() && !heading.is_empty() {
            self.rows.push(Row::new(heading, []).bold());
        }
        self.rows.extend(rows);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn draw(&self) -> Drawn<String> {
        let has_values =
            |&series: &usize| self.rows.iter().any(|row| row.values.get(series).is_some_and(Option::is_some));
        let shown: Vec<usize> = (0..self.series.len()).filter(has_values).collect();
        let key = if self.mark == Mark::Bar { Key::Bar } else { Key::Marker };
        let keys = shown.iter().map(|&series| (key(series), self.series[series].as_str()));
        let guide = self.axis.guide.iter().map(|guide| (Key::Dashes, guide.label.as_str()));
        let legend = Legend::new(keys.filter(|(_, label)| !label.is_empty()).chain(guide));

        let label = |row: &Row| canvas::fitted(&row.label, row.weight, MAX_LABEL_WIDTH);
        let widths =
            self.rows.iter().filter(|row| !row.is_heading()).map(|row| canvas::text_width(&label(row), row.weight));
        let left = MARGIN + widths.max().unwrap_or(0) + LABEL_GAP;
        let estimates = || self.rows.iter().flat_map(|row| row.values.iter().flatten());
        let values: Vec<f64> = estimates().map(|estimate| estimate.value).collect();
        let bounds: Vec<f64> = estimates().flat_map(|e| e.interval).flat_map(|i| [i.low, i.high]).collect();
        let scale = self.axis.fit(&values, &bounds, left, RIGHT);

        let row_height = LINE_HEIGHT.max(LANE * shown.len() as i32 + 12);
        let height = |row: &Row| if row.is_heading() { HEADING_HEIGHT } else { row_height };
        let bottom = legend.bottom + self.rows.iter().map(height).sum::<i32>();
        canvas::paint(bottom + self.axis.height(), |canvas| {
            legend.draw(canvas)?;
            let mut top = legend.bottom;
            for run in self.rows.chunk_by(|a, b| !a.is_heading() && !b.is_heading()) {
                if run[0].is_heading() {
                    let heading = canvas::fitted(&run[0].label, Weight::Bold, WIDTH - 2 * MARGIN);
                    canvas.text(&heading, (MARGIN, top + HEADING_HEIGHT / 2 + 3), HPos::Left, Weight::Bold)?;
                    top += HEADING_HEIGHT;
                    continue;
                }
                let end = top + run.len() as i32 * row_height;
                for y in (top..end).step_by(2 * row_height as usize) {
                    canvas.area([(MARGIN - 4, y), (RIGHT, y + row_height)], SHADE)?;
                }
                scale.draw_grid(canvas, top, end)?;
                for (row, middle) in run.iter().zip((top + row_height / 2..).step_by(row_height as usize)) {
                    canvas.text(&label(row), (left - LABEL_GAP, middle), HPos::Right, row.weight)?;
                    let first_lane = middle - LANE * (shown.len() as i32 - 1) / 2;
                    for (&series, y) in shown.iter().zip((first_lane..).step_by(LANE as usize)) {
                        row.values[series]
                            .map_or(Ok(()), |value| self.draw_value(canvas, &scale, &value, series, y))?;
                    }
                }
                top = end;
            }
            scale.draw_below(canvas, bottom)
        })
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

//! Figures one column wide, described as data and drawn with plotters.
//!
//! Series differ in shape and lightness as well as in hue, so they survive grey print and colour blindness.

mod axis;
mod export;
mod page;
mod rows;
mod scale;
mod scatter;
mod style;
mod symbol;
mod text;

pub use axis::{Axis, Guide};
pub use export::Drawing;
pub use rows::{Mark, Row, RowChart};
pub use scatter::{Point, ScatterChart, Trace};

use crate::{Error, Result};

/// The number of series that can be told apart.
pub const MAX_SERIES: usize = style::SERIES;

pub enum Chart {
    Rows(RowChart),
    Scatter(ScatterChart),
}

pub struct Figure {
    /// The stem of its files. Never made from users' text.
    pub name: String,
    pub caption: String,
    pub chart: Chart,
}

impl Figure {
    /// `None` if the chart has nothing to show.
    pub fn new(name: impl Into<String>, caption: impl Into<String>, chart: Chart) -> Option<Self> {
        let is_empty = match &chart {
            Chart::Rows(chart) => chart.is_empty(),
            Chart::Scatter(chart) => chart.is_empty(),
        };
        (!is_empty).then(|| Self { name: name.into(), caption: caption.into(), chart })
    }

    pub fn draw(&self) -> Result<Drawing> {
        let drawing = match &self.chart {
            Chart::Rows(chart) => chart.draw(),
            Chart::Scatter(chart) => chart.draw(),
        };
        let drawing = drawing.map_err(|cause| cause.to_string()).and_then(Drawing::from_svg);
        drawing.map_err(|cause| Error::Figure { name: self.name.clone(), cause })
    }
}

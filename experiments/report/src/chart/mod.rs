//! Figures for a paper's column, described as data and drawn with plotters.
//!
//! Series differ in shape and lightness as well as in hue, so they survive grey print and colour blindness.

mod axis;
mod data_file;
mod export;
mod frame;
mod labelled;
mod page;
mod placement;
mod rows;
mod scale;
mod scatter;
mod style;
mod symbol;
mod text;

pub use axis::{Axis, Guide};
pub use export::Drawing;
pub use labelled::{LabelledChart, LabelledPoint};
pub use page::Spot;
pub use rows::{Mark, Row, RowChart};
pub use scatter::{Point, ScatterChart, Speck, Trace};

use crate::{Error, Result};
use data_file::Datum;
use page::{Drawn, Sheet, UNITS_PER_POINT};

/// The number of series that can be told apart.
pub const MAX_SERIES: usize = style::SERIES;
/// In points.
pub const COLUMN_WIDTH: f64 = 240.0;

pub enum Chart {
    Rows(RowChart),
    Scatter(ScatterChart),
    Labelled(LabelledChart),
    /// Charts one below the other, each under a heading unless that is empty.
    Panels(Vec<(String, Chart)>),
}

impl Chart {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Rows(chart) => chart.is_empty(),
            Self::Scatter(chart) => chart.is_empty(),
            Self::Labelled(chart) => chart.points.is_empty(),
            Self::Panels(panels) => panels.iter().all(|(_, chart)| chart.is_empty()),
        }
    }

    fn draw(&self, width: i32) -> Drawn<Sheet> {
        match self {
            Self::Rows(chart) => chart.draw(width),
            Self::Scatter(chart) => chart.draw(width),
            Self::Labelled(chart) => chart.draw(width),
            Self::Panels(panels) => {
                let mut sheet: Sheet = Sheet::new(width);
                for (heading, chart) in panels.iter().filter(|(_, chart)| !chart.is_empty()) {
                    if !heading.is_empty() {
                        sheet.append(page::heading(heading, width)?);
                    }
                    sheet.append(chart.draw(width)?);
                }
                Ok(sheet)
            }
        }
    }

    fn data(&self) -> Vec<Datum<'_>> {
        match self {
            Self::Rows(chart) => chart.data(),
            Self::Scatter(chart) => chart.data(),
            Self::Labelled(chart) => chart.data(),
            Self::Panels(panels) => (panels.iter())
                .flat_map(|(group, chart)| chart.data().into_iter().map(move |datum| Datum { group, ..datum }))
                .collect(),
        }
    }

    /// Every value of the chart, as a CSV file.
    pub fn csv(&self) -> Vec<u8> {
        data_file::encode(&self.data())
    }
}

pub struct Figure {
    /// The stem of its files: letters, digits, `-` and `_`.
    pub name: String,
    pub caption: String,
    pub chart: Chart,
    /// In points.
    pub width: f64,
}

impl Figure {
    /// `None` if the chart has nothing to show.
    pub fn new(name: impl Into<String>, caption: impl Into<String>, chart: Chart) -> Option<Self> {
        (!chart.is_empty()).then(|| Self { name: name.into(), caption: caption.into(), chart, width: COLUMN_WIDTH })
    }

    pub fn draw(&self) -> Result<Drawing> {
        let sheet: Drawn<Sheet> = self.chart.draw((self.width * f64::from(UNITS_PER_POINT)).round() as i32);
        let drawing = sheet.map_err(|cause| cause.to_string()).and_then(Drawing::from_sheet);
        drawing.map_err(|cause| Error::Figure { name: self.name.clone(), cause })
    }
}

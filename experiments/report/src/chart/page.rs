//! The sheet that a chart is drawn on, with the legend at its top.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::symbol::{Key, Symbol};
use super::text::{LINE_HEIGHT, Weight, fitted, font, text_width};

/// SVG coordinates are integers, so a figure is drawn five times as large.
pub const UNITS_PER_POINT: i32 = 5;
pub const MARGIN: i32 = 10;
/// Leaves room for half of the last tick's label.
pub const RIGHT_MARGIN: i32 = 52;
pub const HEADING_HEIGHT: i32 = LINE_HEIGHT + 10;

const KEY_WIDTH: i32 = 50;
const COLUMN_GAP: i32 = 36;
/// As plotters spaces the lines of a legend.
const ENTRY_HEIGHT: i32 = 50;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// What a reader learns by pointing at a mark.
pub struct Spot {
    pub at: (i32, i32),
    pub radius: i32,
    pub text: String,
    /// The name of the program that the mark is of, or empty.
    pub program: String,
}

/// A drawn chart.
pub struct Sheet {
    /// The contents of an `svg` element.
    elements: String,
    pub width: i32,
    pub height: i32,
    pub spots: Vec<Spot>,
}

impl Sheet {
    pub fn new(width: i32) -> Self {
        Self { elements: String::new(), width, height: 0, spots: Vec::new() }
    }

    /// Puts `other` below what is there.
    pub fn append(&mut self, other: Self) {
        let top: i32 = self.height;
        self.elements += &format!("<g transform=\"translate(0 {top})\">\n{}</g>\n", other.elements);
        self.spots.extend(other.spots.into_iter().map(|spot| Spot { at: (spot.at.0, spot.at.1 + top), ..spot }));
        self.height += other.height;
    }

    pub fn svg(&self) -> String {
        let Self { elements, width, height, .. } = self;
        let [across, down] = [width, height].map(|&units| f64::from(units) / f64::from(UNITS_PER_POINT));
        format!(
            "<svg width=\"{across}pt\" height=\"{down}pt\" viewBox=\"0 0 {width} {height}\" \
             xmlns=\"http://www.w3.org/2000/svg\">\n<rect width=\"{width}\" height=\"{height}\" fill=\"#FFFFFF\"/>\n\
             {elements}</svg>\n"
        )
    }
}

/// A sheet with nothing but a heading.
pub fn heading(text: &str, width: i32) -> Drawn<Sheet> {
    paint(std::iter::empty(), (width, HEADING_HEIGHT), |area| draw_heading(area, text, width).map(|()| Vec::new()))
}

pub fn draw_heading(area: &Area<'_>, text: &str, width: i32) -> Drawn {
    let style: TextStyle = font(Weight::Bold).pos(Pos::new(HPos::Left, VPos::Center));
    area.draw_text(&fitted(text, Weight::Bold, width - 2 * MARGIN), &style, (MARGIN, HEADING_HEIGHT / 2 + 3))
}

/// The legend, and below it what `draw` puts into an area of this size. Its spots are placed on the whole sheet.
pub fn paint<'l>(
    legend: impl Iterator<Item = (Key, &'l str)>,
    (width, height): (i32, i32),
    draw: impl FnOnce(&Area<'_>) -> Drawn<Vec<Spot>>,
) -> Drawn<Sheet> {
    let room: i32 = width - 2 * MARGIN;
    let entries: Vec<(Key, String)> =
        legend.map(|(key, label)| (key, fitted(label, Weight::Regular, room - KEY_WIDTH))).collect();
    // A legend of plotters is a single column, so there are as many side by side as fit.
    let column = |first: usize, count: usize| entries.iter().skip(first).step_by(count);
    let widths = |count: usize| {
        let width = |(_, label): &(Key, String)| KEY_WIDTH + text_width(label, Weight::Regular) + COLUMN_GAP;
        (0..count).map(|first| column(first, count).map(width).max().unwrap_or(0)).collect::<Vec<i32>>()
    };
    let fits = |&count: &usize| widths(count).iter().sum::<i32>() <= room + COLUMN_GAP;
    let columns: usize = (1..=entries.len()).rfind(fits).unwrap_or(1);
    let top: i32 = MARGIN + ENTRY_HEIGHT * entries.len().div_ceil(columns) as i32;

    let height: i32 = top + height;
    let mut svg: String = String::new();
    let spots: Vec<Spot> = {
        let page: Area = SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
        let (above, below) = page.split_vertically(top);
        let mut left: i32 = MARGIN;
        for (first, width) in widths(columns).into_iter().enumerate() {
            draw_legend(&above.margin(0, 0, left, 0), column(first, columns))?;
            left += width;
        }
        draw(&below)?
    };
    let elements: &str = svg.split_once('\n').map_or("", |(_, rest)| rest.trim_end_matches("</svg>\n"));
    Ok(Sheet { elements: elements.to_owned(), width, height, spots })
}

fn draw_legend<'e>(area: &Area<'_>, entries: impl Iterator<Item = &'e (Key, String)>) -> Drawn {
    let mut chart = ChartBuilder::on(area).build_cartesian_2d(0..1, 0..1)?;
    for &(key, ref label) in entries {
        chart
            .draw_series(None::<Pixel<(i32, i32)>>)?
            .label(label)
            .legend(move |(x, y)| Symbol { at: (x + KEY_WIDTH * 2 / 5, y), key });
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::Coordinate(0, MARGIN)).margin(0).legend_area_size(KEY_WIDTH);
    legend.label_font(font(Weight::Regular)).draw()
}

//! The sheet that a chart is drawn on, with the legend at its top.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::symbol::{Key, Symbol};
use super::text::{Weight, fitted, font, text_width};

/// SVG coordinates are integers, so a column of 240 pt is drawn five times as large.
pub const WIDTH: i32 = 1200;
const UNITS_PER_POINT: i32 = 5;
pub const MARGIN: i32 = 10;
/// Leaves room for half of the last tick's label.
pub const RIGHT_MARGIN: i32 = 52;

const KEY_WIDTH: i32 = 50;
const COLUMN_GAP: i32 = 36;
/// As plotters spaces the lines of a legend.
const ENTRY_HEIGHT: i32 = 50;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// An SVG file one column wide: the legend, and below it what `draw` puts into an area of this height.
pub fn paint<'l>(
    legend: impl Iterator<Item = (Key, &'l str)>,
    height: i32,
    draw: impl FnOnce(&Area<'_>) -> Drawn,
) -> Drawn<String> {
    let room: i32 = WIDTH - 2 * MARGIN;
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
    {
        let page: Area = SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area();
        page.fill(&WHITE)?;
        let (above, below) = page.split_vertically(top);
        let mut left: i32 = MARGIN;
        for (first, width) in widths(columns).into_iter().enumerate() {
            draw_legend(&above.margin(0, 0, left, 0), column(first, columns))?;
            left += width;
        }
        draw(&below)?;
        page.present()?;
    }
    let points = |units: i32| f64::from(units) / f64::from(UNITS_PER_POINT);
    let physical = format!(r#"width="{}pt" height="{}pt""#, points(WIDTH), points(height));
    Ok(svg.replacen(&format!(r#"width="{WIDTH}" height="{height}""#), &physical, 1))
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

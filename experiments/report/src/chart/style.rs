//! How series and grids look.

use plotters::chart::MeshStyle;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::prelude::*;

use super::text::{Weight, font};

pub const INK: RGBColor = RGBColor(25, 25, 25);
const GRID: RGBColor = RGBColor(218, 218, 218);
pub const SHADE: RGBColor = RGBColor(244, 244, 244);

/// The length of a tick. Its label is twice as far from the axis.
pub const TICK: i32 = 8;

#[derive(Clone, Copy)]
pub enum Shape {
    Circle,
    Square,
    Triangle,
    Diamond,
}

pub const SERIES: usize = 8;

/// Hues from Okabe and Ito's palette, with neighbours far apart in lightness.
pub const STYLES: [(RGBColor, Shape); SERIES] = [
    (RGBColor(0, 84, 147), Shape::Circle),
    (RGBColor(230, 159, 0), Shape::Square),
    (RGBColor(0, 140, 102), Shape::Triangle),
    (RGBColor(255, 255, 255), Shape::Diamond),
    (RGBColor(150, 208, 242), Shape::Circle),
    (RGBColor(20, 20, 20), Shape::Square),
    (RGBColor(240, 228, 66), Shape::Triangle),
    (RGBColor(175, 70, 0), Shape::Diamond),
];

/// The colour of a series' lines, which must show on white even where its fill does not.
pub fn line_colour(series: usize) -> RGBColor {
    match STYLES[series % SERIES].0 {
        RGBColor(255, 255, 255) => RGBColor(110, 110, 110),
        colour => colour,
    }
}

/// The filling and the outline.
pub fn bar<At: Copy>(corners: [At; 2], series: usize) -> [Rectangle<At>; 2] {
    [STYLES[series % SERIES].0.filled(), INK.stroke_width(1)].map(|style| Rectangle::new(corners, style))
}

pub fn dashes<At: Clone>(ends: [At; 2]) -> DashedLineSeries<std::array::IntoIter<At, 2>, i32> {
    DashedLineSeries::new(ends, 14, 10, INK.stroke_width(3))
}

pub fn mesh<'a, 'b, 'c, X, Y>(
    chart: &'b mut ChartContext<'a, SVGBackend<'c>, Cartesian2d<X, Y>>,
) -> MeshStyle<'a, 'b, X, Y, SVGBackend<'c>>
where
    X: Ranged + ValueFormatter<X::ValueType>,
    Y: Ranged + ValueFormatter<Y::ValueType>,
{
    let mut mesh = chart.configure_mesh();
    mesh.light_line_style(TRANSPARENT).bold_line_style(GRID.stroke_width(2)).axis_style(INK.stroke_width(2));
    mesh.label_style(font(Weight::Regular)).set_all_tick_mark_size(TICK);
    mesh
}

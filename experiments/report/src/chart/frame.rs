//! The two axes and the grid of a chart of one quantity against another.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::page::{self, Area, Drawn, MARGIN, RIGHT_MARGIN, Sheet, Spot};
use super::scale::Scale;
use super::style::{self, INK, TICK};
use super::symbol::Key;
use super::text::{LINE_HEIGHT, Weight, font};
use super::{Axis, Point};

pub const PLOT_HEIGHT: i32 = 620;

/// A place on the sheet.
pub type Pixel = (i32, i32);

pub struct Frame<'a> {
    /// The level one, and then the upright one.
    pub axes: [&'a Axis; 2],
    pub scales: [Scale; 2],
    pub width: i32,
    pub plot_height: i32,
}

/// The inside of a frame.
pub struct Plot<'a, 'b> {
    /// Takes the coordinates of the whole sheet.
    pub area: Area<'b>,
    place: &'a dyn Fn(f64, f64) -> Pixel,
}

impl Plot<'_, '_> {
    /// A value beyond its axis stops at the end.
    pub fn place(&self, x: f64, y: f64) -> Pixel {
        (self.place)(x, y)
    }

    /// The upper left and the lower right.
    pub fn corners(&self) -> [Pixel; 2] {
        [self.place(0.0, f64::MAX), self.place(f64::MAX, 0.0)]
    }

    /// The ends of the lines that show the intervals of `point`.
    pub fn whiskers(&self, &Point { x, y }: &Point) -> Vec<[Pixel; 2]> {
        let level = x.interval.map(|it| [it.low, it.high].map(|end| self.place(end, y.value)));
        let upright = y.interval.map(|it| [it.low, it.high].map(|end| self.place(x.value, end)));
        level.into_iter().chain(upright).filter(|[from, to]| from != to).collect()
    }
}

impl Frame<'_> {
    pub fn paint(self, keys: Vec<(Key, &str)>, draw: &dyn Fn(&Plot<'_, '_>) -> Drawn<Vec<Spot>>) -> Drawn<Sheet> {
        let Self { axes: [x_axis, y_axis], scales: [x, y], width, plot_height } = self;
        let guides = x_axis.guide.iter().chain(&y_axis.guide).map(|guide| (Key::Dashes, guide.label.as_str()));
        let y: Scale = y.upright(plot_height);
        let y_title: Vec<String> = y_axis.title_lines(plot_height);
        let left: i32 = 2 * MARGIN + LINE_HEIGHT * y_title.len() as i32 + y.widest_label() + 2 * TICK;
        let x: Scale = x.level(left, width);

        let mut legend: Vec<(Key, &str)> = keys;
        legend.extend(guides);
        page::paint(legend.into_iter(), (width, MARGIN + plot_height + x_axis.height(width)), |page| {
            x_axis.draw_title_below(page, left.midpoint(width - RIGHT_MARGIN), width)?;
            let upright: TextStyle =
                font(Weight::Regular).transform(FontTransform::Rotate270).pos(Pos::new(HPos::Center, VPos::Center));
            for (line, at) in y_title.iter().zip((MARGIN + LINE_HEIGHT / 2 - 4..).step_by(LINE_HEIGHT as usize)) {
                page.draw_text(line, &upright, (at, MARGIN + plot_height / 2))?;
            }
            let mut chart = (ChartBuilder::on(page).margin_top(MARGIN).margin_right(RIGHT_MARGIN))
                .y_label_area_size(left)
                .x_label_area_size(x_axis.height(width))
                .build_cartesian_2d(x.clone(), y.clone())?;
            style::mesh(&mut chart).draw()?;
            let at_x = |at: f64| [(at, y.range().start), (at, y.range().end)];
            let at_y = |at: f64| [(x.range().start, at), (x.range().end, at)];
            let parities = x_axis.parity().map(at_x).into_iter().chain(y_axis.parity().map(at_y));
            chart.draw_series(parities.map(|ends| PathElement::new(ends, INK.stroke_width(2))))?;
            let upright_guide = x_axis.guide.iter().map(|guide| at_x(guide.value));
            let level_guide = y_axis.guide.iter().map(|guide| at_y(guide.value));
            chart.draw_series(upright_guide.chain(level_guide).flat_map(style::dashes))?;
            draw(&Plot { area: page.use_screen_coord(), place: &|x, y| chart.backend_coord(&(x, y)) })
        })
    }
}

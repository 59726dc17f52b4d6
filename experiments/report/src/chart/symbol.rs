//! The markers of the series, and the other keys of a legend, as one element of plotters.

use std::iter::{Once, once};

use plotters::element::{Drawable, PointCollection};
use plotters::prelude::*;
use plotters_backend::{BackendCoord, DrawingErrorKind};

use super::style::{INK, SERIES, STYLES, Shape};

/// The height and the width that a marker needs.
pub const MARKER_SIZE: i32 = 22;

/// What a legend entry shows in front of its label.
#[derive(Clone, Copy)]
pub enum Key {
    Marker(usize),
    Dashes,
}

/// A key, centred on a point of a chart or a legend.
pub struct Symbol<At> {
    pub at: At,
    pub key: Key,
}

impl<'a, At> PointCollection<'a, At> for &'a Symbol<At> {
    type Point = &'a At;
    type IntoIter = Once<&'a At>;

    fn point_iter(self) -> Self::IntoIter {
        once(&self.at)
    }
}

impl<At, Backend: DrawingBackend> Drawable<Backend> for Symbol<At> {
    fn draw<Points: Iterator<Item = BackendCoord>>(
        &self,
        mut points: Points,
        backend: &mut Backend,
        _: (u32, u32),
    ) -> Result<(), DrawingErrorKind<Backend::ErrorType>> {
        let Some((x, y)) = points.next() else { return Ok(()) };
        let Key::Marker(series) = self.key else {
            let mut dash = |from: i32| backend.draw_line((from, y), (from + 14, y), &INK.stroke_width(3));
            return dash(x - 19).and(dash(x + 5));
        };
        let (colour, shape) = STYLES[series % SERIES];
        let corners: &[BackendCoord] = match shape {
            Shape::Circle => {
                backend.draw_circle((x, y), 9, &colour.filled(), true)?;
                return backend.draw_circle((x, y), 9, &INK.stroke_width(2), false);
            }
            Shape::Square => &[(-8, -8), (8, -8), (8, 8), (-8, 8)],
            Shape::Triangle => &[(0, -11), (10, 8), (-10, 8)],
            Shape::Diamond => &[(0, -11), (11, 0), (0, 11), (-11, 0)],
        };
        let corners = corners.iter().map(|&(dx, dy)| (x + dx, y + dy));
        backend.fill_polygon(corners.clone(), &colour.filled())?;
        backend.draw_path(corners.clone().chain(corners.take(2)), &INK.stroke_width(2))
    }
}

//! Text, markers and legends on a plotters drawing area.

use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::words;

/// SVG coordinates are integers, so a column of 240 pt is drawn five times as large.
pub const WIDTH: i32 = 1200;
const UNITS_PER_POINT: i32 = 5;
pub const MARGIN: i32 = 10;
pub const LINE_HEIGHT: i32 = 42;

/// The embedded font, then one with like metrics for viewers that lack it.
const FONT_FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
/// Comes out as 6.5 pt.
const FONT_SIZE: f64 = 40.3;

pub const INK: RGBColor = RGBColor(25, 25, 25);
pub const GRID: RGBColor = RGBColor(218, 218, 218);
pub const SHADE: RGBColor = RGBColor(244, 244, 244);

#[derive(Clone, Copy)]
pub enum Shape {
    Circle,
    Square,
    Triangle,
    Diamond,
}

/// Hues from Okabe and Ito's palette, with neighbours far apart in lightness.
pub const STYLES: [(RGBColor, Shape); 8] = [
    (RGBColor(0, 84, 147), Shape::Circle),
    (RGBColor(230, 159, 0), Shape::Square),
    (RGBColor(0, 140, 102), Shape::Triangle),
    (RGBColor(255, 255, 255), Shape::Diamond),
    (RGBColor(150, 208, 242), Shape::Circle),
    (RGBColor(20, 20, 20), Shape::Square),
    (RGBColor(240, 228, 66), Shape::Triangle),
    (RGBColor(175, 70, 0), Shape::Diamond),
];

pub type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;
pub type At = (i32, i32);

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    Regular,
    Bold,
}

fn font(weight: Weight) -> FontDesc<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        for (style, bytes) in [(FontStyle::Normal, dejavu::sans::regular()), (FontStyle::Bold, dejavu::sans::bold())] {
            assert!(plotters::style::register_font(FONT_FAMILY, style, bytes).is_ok(), "the embedded font is valid");
        }
    });
    let style = if weight == Weight::Bold { FontStyle::Bold } else { FontStyle::Normal };
    FontDesc::new(FontFamily::Name(FONT_FAMILY), FONT_SIZE, style)
}

pub fn text_width(text: &str, weight: Weight) -> i32 {
    // A viewer draws glyphs that the font lacks from another font, up to a full em wide.
    let foreign = text.chars().filter(|&c| c >= '\u{2e80}').count() as i32;
    let (width, _) = font(weight).box_size(text).expect("the font is registered");
    width as i32 * 95 / 100 + foreign * 14
}

/// `text`, with its middle left out if it is wider than `width`: names tend to differ at their ends.
pub fn fitted(text: &str, weight: Weight, width: i32) -> String {
    let text = words::printable(text);
    if text_width(&text, weight) <= width {
        return text;
    }
    let characters: Vec<char> = text.chars().collect();
    let shortened = |kept: usize| {
        let (head, tail) = (&characters[..kept.div_ceil(2)], &characters[characters.len() - kept / 2..]);
        head.iter().chain(&['…']).chain(tail).collect::<String>()
    };
    let mut candidates = (0..characters.len().min(100)).rev().map(shortened);
    candidates.find(|candidate| text_width(candidate, weight) <= width).unwrap_or_default()
}

/// `text` broken at spaces into lines no wider than `width`.
pub fn wrapped(text: &str, width: i32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if text_width(&format!("{line} {word}"), Weight::Regular) <= width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(fitted(word, Weight::Regular, width)),
        }
    }
    lines
}

/// The colour of a series' lines, which must show on white even where its fill does not.
pub fn line_colour(series: usize) -> RGBColor {
    match STYLES[series % STYLES.len()].0 {
        RGBColor(255, 255, 255) => RGBColor(110, 110, 110),
        colour => colour,
    }
}

pub struct Canvas<'a>(DrawingArea<SVGBackend<'a>, Shift>);

/// Runs `paint` on a white canvas, and returns an SVG file that is one column wide.
pub fn paint(height: i32, paint: impl FnOnce(&Canvas<'_>) -> Drawn) -> Drawn<String> {
    let mut svg = String::new();
    {
        let canvas = Canvas(SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area());
        canvas.0.fill(&WHITE)?;
        paint(&canvas)?;
        canvas.0.present()?;
    }
    let points = |units: i32| f64::from(units) / f64::from(UNITS_PER_POINT);
    let physical = format!(r#"width="{}pt" height="{}pt""#, points(WIDTH), points(height));
    Ok(svg.replacen(&format!(r#"width="{WIDTH}" height="{height}""#), &physical, 1))
}

impl Canvas<'_> {
    pub fn text(&self, text: &str, at: At, align: HPos, weight: Weight) -> Drawn {
        self.0.draw_text(text, &font(weight).color(&INK).pos(Pos::new(align, VPos::Center)), at)
    }

    pub fn upright_text(&self, text: &str, at: At) -> Drawn {
        let style = font(Weight::Regular).transform(FontTransform::Rotate270).color(&INK);
        self.0.draw_text(text, &style.pos(Pos::new(HPos::Center, VPos::Center)), at)
    }

    pub fn line(&self, points: impl Into<Vec<At>>, colour: RGBColor, width: u32) -> Drawn {
        self.0.draw(&PathElement::new(points, colour.stroke_width(width)))
    }

    /// A dashed line, upright or level.
    pub fn dashes(&self, from: At, to: At) -> Drawn {
        let length = (to.0 - from.0) + (to.1 - from.1);
        let along =
            |distance: i32| if from.0 == to.0 { (from.0, from.1 + distance) } else { (from.0 + distance, from.1) };
        (0..length).step_by(24).try_for_each(|start| self.line([along(start), along(length.min(start + 14))], INK, 3))
    }

    pub fn area(&self, corners: [At; 2], colour: RGBColor) -> Drawn {
        self.0.draw(&Rectangle::new(corners, colour.filled()))
    }

    pub fn bar(&self, corners: [At; 2], series: usize) -> Drawn {
        self.area(corners, STYLES[series % STYLES.len()].0)?;
        self.0.draw(&Rectangle::new(corners, INK.stroke_width(1)))
    }

    pub fn speck(&self, at: At, series: usize) -> Drawn {
        self.0.draw(&Circle::new(at, 4, line_colour(series).mix(0.25).filled()))
    }

    pub fn marker(&self, (x, y): At, series: usize) -> Drawn {
        let (colour, shape) = STYLES[series % STYLES.len()];
        let corners: &[At] = match shape {
            Shape::Circle => {
                self.0.draw(&Circle::new((x, y), 9, colour.filled()))?;
                return self.0.draw(&Circle::new((x, y), 9, INK.stroke_width(2)));
            }
            Shape::Square => &[(-8, -8), (8, -8), (8, 8), (-8, 8)],
            Shape::Triangle => &[(0, -11), (10, 8), (-10, 8)],
            Shape::Diamond => &[(0, -11), (11, 0), (0, 11), (-11, 0)],
        };
        let outline = corners.iter().cycle().take(corners.len() + 2).map(|&(dx, dy)| (x + dx, y + dy));
        let outline: Vec<At> = outline.collect();
        self.0.draw(&Polygon::new(&outline[..corners.len()], colour.filled()))?;
        self.line(outline, INK, 2)
    }
}

/// What a legend entry shows in front of its label.
#[derive(Clone, Copy)]
pub enum Key {
    Marker(usize),
    Bar(usize),
    Dashes,
}

/// Entries flowing from left to right above a chart.
pub struct Legend {
    entries: Vec<(Key, String, At)>,
    /// Where the chart may start.
    pub bottom: i32,
}

impl Legend {
    const KEY_WIDTH: i32 = 50;

    pub fn new<'a>(entries: impl Iterator<Item = (Key, &'a str)>) -> Self {
        let (mut x, mut y) = (MARGIN, MARGIN + LINE_HEIGHT / 2);
        let place = |(key, label): (Key, &str)| {
            let label = fitted(label, Weight::Regular, WIDTH - 2 * MARGIN - Self::KEY_WIDTH);
            let width = Self::KEY_WIDTH + text_width(&label, Weight::Regular);
            if x > MARGIN && x + width > WIDTH - MARGIN {
                (x, y) = (MARGIN, y + LINE_HEIGHT);
            }
            let at = (x, y);
            x += width + 36;
            (key, label, at)
        };
        let entries: Vec<_> = entries.map(place).collect();
        let bottom = entries.last().map_or(MARGIN, |(.., (_, y))| y + LINE_HEIGHT - 6);
        Self { entries, bottom }
    }

    pub fn draw(&self, canvas: &Canvas<'_>) -> Drawn {
        for &(key, ref label, (x, y)) in &self.entries {
            match key {
                Key::Marker(series) => canvas.marker((x + 22, y), series)?,
                Key::Bar(series) => canvas.bar([(x + 4, y - 10), (x + 38, y + 10)], series)?,
                Key::Dashes => canvas.dashes((x, y), (x + 38, y))?,
            }
            canvas.text(label, (x + Self::KEY_WIDTH, y), HPos::Left, Weight::Regular)?;
        }
        Ok(())
    }
}

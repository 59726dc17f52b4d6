//! The font, and text made to fit.

use std::sync::Once;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::style::INK;
use crate::words;

pub const LINE_HEIGHT: i32 = 42;

/// The embedded font, then one with like metrics for viewers that lack it.
const FONT_FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
/// Comes out as 6.5 pt.
const FONT_SIZE: f64 = 40.3;

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    Regular,
    Bold,
}

pub fn font(weight: Weight) -> TextStyle<'static> {
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| {
        for (style, bytes) in [(FontStyle::Normal, dejavu::sans::regular()), (FontStyle::Bold, dejavu::sans::bold())] {
            assert!(plotters::style::register_font(FONT_FAMILY, style, bytes).is_ok(), "the embedded font is valid");
        }
    });
    let style = if weight == Weight::Bold { FontStyle::Bold } else { FontStyle::Normal };
    FontDesc::new(FontFamily::Name(FONT_FAMILY), FONT_SIZE, style).color(&INK)
}

pub fn flush_right(weight: Weight) -> TextStyle<'static> {
    font(weight).pos(Pos::new(HPos::Right, VPos::Center))
}

pub fn text_width(text: &str, weight: Weight) -> i32 {
    // A viewer draws glyphs that the font lacks from another font, up to a full em wide.
    let foreign = text.chars().filter(|&c| c >= '\u{2e80}').count() as i32;
    let (width, _) = font(weight).font.box_size(text).expect("the font is registered");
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

//! From SVG to PDF and PNG, with the embedded font, so that every machine draws the same picture.

use std::io::Write;
use std::sync::{Arc, LazyLock};

use flate2::write::ZlibEncoder;
use resvg::{tiny_skia, usvg};

use super::page::{Sheet, Spot};

/// Parsed SVG is measured in CSS pixels.
const PIXELS_PER_INCH: f32 = 96.0;
/// 360 dots an inch, at which a dot is a unit of the drawing.
const DOTS_PER_METRE: u32 = 14_173;

static FONTS: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_font_data(dejavu::sans::regular().to_vec());
    fonts.load_font_data(dejavu::sans::bold().to_vec());
    Arc::new(fonts)
});

/// The files of one figure.
pub struct Drawing {
    pub svg: String,
    pub pdf: Vec<u8>,
    pub png: Vec<u8>,
    pub spots: Vec<Spot>,
}

impl Drawing {
    pub(super) fn from_sheet(sheet: Sheet) -> Result<Self, String> {
        let svg: String = sheet.svg();
        let options = usvg::Options { fontdb: FONTS.clone(), ..usvg::Options::default() };
        let tree = usvg::Tree::from_str(&svg, &options).map_err(|error| error.to_string())?;

        let page = svg2pdf::PageOptions { dpi: PIXELS_PER_INCH };
        let pdf =
            svg2pdf::to_pdf(&tree, svg2pdf::ConversionOptions::default(), page).map_err(|error| error.to_string())?;

        let zoom = sheet.width as f32 / tree.size().width();
        let mut pixels =
            tiny_skia::Pixmap::new(sheet.width as u32, sheet.height as u32).ok_or("the figure is too large")?;
        resvg::render(&tree, tiny_skia::Transform::from_scale(zoom, zoom), &mut pixels.as_mut());
        let png = encode_png(&pixels).map_err(|error| error.to_string())?;
        Ok(Self { svg, pdf, png, spots: sheet.spots })
    }
}

/// Flat colours compress best unfiltered, to a fraction of what the renderer's own encoder makes. The encoder's default
/// level would take a third of a report's time, and its quick one finds no repeats, so the rows are deflated here.
fn encode_png(pixels: &tiny_skia::Pixmap) -> Result<Vec<u8>, png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixels.width(), pixels.height());
    encoder.set_color(png::ColorType::Rgba);
    let density = png::PixelDimensions { xppu: DOTS_PER_METRE, yppu: DOTS_PER_METRE, unit: png::Unit::Meter };
    encoder.set_pixel_dims(Some(density));
    // Every pixel is opaque, so the renderer's premultiplied colours are the plain ones.
    let mut rows: ZlibEncoder<Vec<u8>> = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    for row in pixels.data().chunks(tiny_skia::BYTES_PER_PIXEL * pixels.width() as usize) {
        rows.write_all(&[png::FilterType::NoFilter as u8])?;
        rows.write_all(row)?;
    }
    encoder.write_header()?.write_chunk(png::chunk::IDAT, &rows.finish()?)?;
    Ok(file)
}

//! Reading and writing `samples.csv`.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::{Clock, Sample};
use crate::{Error, Result};

pub const SAMPLES_FILE: &str = "samples.csv";
pub const COMPRESSED_SAMPLES_FILE: &str = "samples.csv.gz";

const COLUMNS: [&str; 14] = [
    "program",
    "language",
    "role",
    "pipeline",
    "repetition",
    "iteration",
    "function",
    "phase",
    "metric",
    "cache",
    "value",
    "status",
    "detail",
    "clock",
];
const REQUIRED_COLUMNS: [&str; 7] = ["program", "pipeline", "repetition", "phase", "metric", "value", "status"];

/// A spreadsheet runs a cell that starts with one of these as a formula; an apostrophe in front keeps it text.
/// The apostrophe is listed too, so that reading can undo the guard exactly.
const GUARDED: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];

/// `text` as a cell that no spreadsheet evaluates.
pub(crate) fn guard(text: &str) -> Cow<'_, str> {
    if text.starts_with(GUARDED) { format!("'{text}").into() } else { text.into() }
}

fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(GUARDED)).unwrap_or(cell)
}

/// The first line of `samples.csv`.
pub fn samples_header() -> String {
    COLUMNS.join(",") + "\n"
}

/// The rows for `samples`, one line each and no header, ready to be appended in one write.
pub fn encode_samples<'a>(samples: impl IntoIterator<Item = &'a Sample>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for sample in samples {
        let cells: [Cow<'_, str>; COLUMNS.len()] = [
            guard(&sample.program),
            sample.language.as_str().into(),
            sample.role.as_str().into(),
            guard(&sample.pipeline),
            sample.repetition.to_string().into(),
            sample.iteration.to_string().into(),
            guard(&sample.function),
            guard(&sample.phase),
            guard(&sample.metric),
            guard(&sample.cache),
            sample.value.filter(|value| value.is_finite()).map(|value| value.to_string()).unwrap_or_default().into(),
            sample.status.as_str().into(),
            guard(&sample.detail.replace(['\r', '\n'], " ")).into_owned().into(),
            sample.clock.map_or("", Clock::as_str).into(),
        ];
        writer.write_record(cells.iter().map(|cell| cell.as_bytes())).expect("writing to memory cannot fail");
    }
    writer.into_inner().expect("writing to memory cannot fail")
}

/// The plain or the compressed samples of `folder`.
pub fn samples_path(folder: &Path) -> Result<PathBuf> {
    std::fs::metadata(folder).map_err(Error::io(folder))?;
    [SAMPLES_FILE, COMPRESSED_SAMPLES_FILE]
        .into_iter()
        .map(|name| folder.join(name))
        .find(|path| path.exists())
        .ok_or_else(|| Error::NotAResultFolder { folder: folder.to_owned() })
}

/// The text of the samples at `path`, which is gzip if it ends in `.gz`.
pub fn open_samples(path: &Path) -> Result<Box<dyn Read>> {
    let file = File::open(path).map_err(Error::io(path))?;
    let is_compressed: bool = path.extension().is_some_and(|extension| extension == "gz");
    Ok(if is_compressed { Box::new(flate2::read::MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// Streams the rows of `path` through `visit`. Columns are found by name, and unknown ones are ignored.
pub fn read_samples(path: &Path, visit: impl FnMut(&Sample)) -> Result<()> {
    read_until_torn(path, visit)?.map_or(Ok(()), Err)
}

/// As [`read_samples`], for a file that may end in the middle of a row. Returns what is wrong with that row.
pub(crate) fn read_until_torn(path: &Path, visit: impl FnMut(&Sample)) -> Result<Option<Error>> {
    let mut reader = csv::Reader::from_reader(LastByte { source: open_samples(path)?, last: b'\n' });
    match read_rows(&mut reader, path, visit) {
        Err(error @ Error::Row { line: 2.., .. }) => {
            let is_last: bool = reader.byte_records().next().is_none();
            if is_last && reader.get_ref().last != b'\n' { Ok(Some(error)) } else { Err(error) }
        }
        read => read.map(|()| None),
    }
}

struct LastByte {
    source: Box<dyn Read>,
    last: u8,
}

impl Read for LastByte {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length: usize = self.source.read(buffer)?;
        self.last = buffer[..length].last().copied().unwrap_or(self.last);
        Ok(length)
    }
}

fn read_rows(reader: &mut csv::Reader<LastByte>, path: &Path, mut visit: impl FnMut(&Sample)) -> Result<()> {
    let header = reader.headers().map_err(|error| describe(path, error))?;
    if let Some(missing) = REQUIRED_COLUMNS.iter().find(|name| !header.iter().any(|cell| cell == **name)) {
        let cause = format!("no column named {missing:?}; the first line must name the columns, separated by commas");
        return Err(Error::Row { path: path.to_owned(), line: 1, cause });
    }
    let positions = COLUMNS.map(|name| header.iter().position(|cell| cell == name));

    let mut record = csv::StringRecord::new();
    let mut sample = Sample::default();
    while reader.read_record(&mut record).map_err(|error| describe(path, error))? {
        // Spreadsheets save rows that were cleared as commas alone.
        if record.as_slice().is_empty() {
            continue;
        }
        let cells = positions.map(|position| position.map_or("", |index| &record[index]));
        decode(cells, &mut sample).map_err(|cause| Error::Row {
            path: path.to_owned(),
            line: record.position().map_or(0, csv::Position::line),
            cause,
        })?;
        visit(&sample);
    }
    Ok(())
}

fn decode(cells: [&str; COLUMNS.len()], sample: &mut Sample) -> Result<(), String> {
    let [
        program,
        language,
        role,
        pipeline,
        repetition,
        iteration,
        function,
        phase,
        metric,
        cache,
        value,
        status,
        detail,
        clock,
    ] = cells;
    for (text, cell) in [
        (&mut sample.program, program),
        (&mut sample.pipeline, pipeline),
        (&mut sample.function, function),
        (&mut sample.phase, phase),
        (&mut sample.metric, metric),
        (&mut sample.cache, cache),
        (&mut sample.detail, detail),
    ] {
        unguard(cell).clone_into(text);
    }
    sample.language = parse("language", language)?.unwrap_or_default();
    sample.role = parse("role", role)?.unwrap_or_default();
    sample.repetition = parse("repetition", repetition)?.ok_or("the repetition is empty")?;
    sample.iteration = parse("iteration", iteration)?.unwrap_or_default();
    sample.status = parse("status", status)?.ok_or("the status is empty")?;
    sample.clock = parse("clock", clock)?;
    sample.value = parse("value", value).map_err(|_| {
        format!("the value {value:?} is not a number; write a decimal point and no thousands separators")
    })?;
    match sample.value {
        Some(number) if !number.is_finite() || number < 0.0 => {
            Err(format!("the value {value} cannot be a measurement"))
        }
        None if sample.status == super::Status::Ok => Err("the status is ok, but the value is empty".to_owned()),
        _ => Ok(()),
    }
}

fn parse<T: FromStr<Err: std::fmt::Display>>(column: &str, cell: &str) -> Result<Option<T>, String> {
    (!cell.is_empty()).then(|| cell.parse().map_err(|cause| format!("bad {column} {cell:?}: {cause}"))).transpose()
}

fn describe(path: &Path, error: csv::Error) -> Error {
    let line = error.position().map_or(1, csv::Position::line);
    let cause = match error.kind() {
        csv::ErrorKind::Utf8 { .. } => "this is not UTF-8 text; save the file as \"CSV UTF-8\"".to_owned(),
        csv::ErrorKind::UnequalLengths { expected_len, len, .. } => {
            format!("{len} cells where the header has {expected_len}; the file is cut short or a comma is not quoted")
        }
        _ => return Error::invalid(path, error),
    };
    Error::Row { path: path.to_owned(), line, cause }
}

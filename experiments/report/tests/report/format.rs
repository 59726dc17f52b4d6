//! Reading and writing result folders.

use std::io::Write;
use std::path::Path;

use shoreline_report::format::{self, Manifest, Sample, Status, metric, phase};
use tempfile::TempDir;

const HEADER: &str = "program,pipeline,repetition,phase,metric,value,status\n";

fn read(name: &str, bytes: &[u8]) -> Result<Vec<Sample>, String> {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    let mut samples = Vec::new();
    let path = format::samples_path(folder.path()).unwrap();
    format::read_samples(&path, |sample| samples.push(sample.clone())).map_err(|error| error.to_string())?;
    Ok(samples)
}

fn encode(samples: &[Sample]) -> Vec<u8> {
    [format::samples_header().into_bytes(), format::encode_samples(samples)].concat()
}

fn named(program: &str) -> Sample {
    Sample { program: program.into(), pipeline: "son".into(), value: Some(0.1 + 0.2), ..Sample::default() }
}

#[test]
fn any_name_survives_and_none_becomes_a_formula() {
    let samples =
        ["=1+1", "'=1", "'quoted'", "-O2", "@x", "a,b", "say \"hi\"", "two\nlines", "字", " padded "].map(named);
    let bytes = encode(&samples);
    assert_eq!(read("samples.csv", &bytes).unwrap(), samples);
    for record in csv::Reader::from_reader(&bytes[..]).records() {
        assert!(!record.unwrap()[0].starts_with(['=', '+', '-', '@']));
    }
}

#[test]
fn gzip_reads_the_same_and_a_cut_one_is_an_error() {
    let samples = [named("a"), named("b")];
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(&encode(&samples)).unwrap();
    let compressed = encoder.finish().unwrap();
    assert_eq!(read("samples.csv.gz", &compressed).unwrap(), samples);
    assert!(read("samples.csv.gz", &compressed[..compressed.len() - 12]).unwrap_err().contains("samples.csv.gz"));
}

#[test]
fn a_file_saved_by_a_spreadsheet_reads_the_same() {
    let plain = format!("{HEADER}a,son,0,total,compile_time,1500000,ok\n");
    let saved = "\u{feff}\"program\",note,pipeline,repetition,phase,metric,status,value\r\n\
                 \"a\",mine,son,0,total,compile_time,ok,1.5E+06\r\n,,,,,,,\r\n\r\n";
    assert_eq!(read("samples.csv", saved.as_bytes()).unwrap(), read("samples.csv", plain.as_bytes()).unwrap());
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let row = |row: &str| format!("{HEADER}a,son,0,total,m,1,ok\n{row}\n").into_bytes();
    let utf16: Vec<u8> = format!("\u{feff}{HEADER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, expected) in [
        (utf16, ":1: this is not UTF-8"),
        ([HEADER.as_bytes(), b"caf\xe9,son,0,total,m,1,ok\n"].concat(), ":2: this is not UTF-8"),
        (HEADER.replace(',', ";").into_bytes(), "separated by commas"),
        (Vec::new(), "no column named \"program\""),
        (row("a,son,0,total,m,\"1,5\",ok"), ":3: the value \"1,5\" is not a number"),
        (row("a,son,0,total,m,NaN,ok"), ":3: the value NaN cannot"),
        (row("a,son,0,total,m,,ok"), ":3: the status is ok, but"),
        (row("a,son,0,total,m,1,fine"), ":3: bad status \"fine\""),
        (row("a,son,0,to"), ":3: 4 cells where the header has 7"),
    ] {
        let error = read("samples.csv", &bytes).unwrap_err();
        assert!(error.contains("samples.csv") && error.contains(expected), "{error}");
    }
}

#[test]
fn folders_that_cannot_be_reported_say_why() {
    let folder = TempDir::new().unwrap();
    let error = |path: &Path| shoreline_report::report(path).unwrap_err().to_string();
    assert!(error(&folder.path().join("nowhere")).contains("nowhere: No such file"));
    assert!(error(folder.path()).contains("not a result folder"));
    std::fs::write(folder.path().join("samples.csv"), HEADER).unwrap();
    assert!(error(folder.path()).contains("no samples"));
    Manifest { format_version: 3, ..Manifest::new() }.write(folder.path()).unwrap();
    assert!(error(folder.path()).contains("format version 3 is newer"));
}

#[test]
fn aggregates_follow_their_metric() {
    let row =
        |metric: &str, phase: &str, value| Sample { metric: metric.into(), phase: phase.into(), value, ..named("a") };
    let mut rows = Vec::new();
    for metric in [metric::COMPILE_TIME, metric::WORKING_SET, metric::PINNED, metric::CYCLES] {
        let phases =
            [("translate", 1.0), (phase::BUILD, 2.0), ("new-pass", 4.0), (phase::HANDOVER, 8.0), ("emit", 16.0)];
        rows.extend(phases.map(|(phase, value)| row(metric, phase, Some(value))));
    }
    rows.push(row(metric::COMPILE_TIME, phase::TOTAL, Some(40.0)));
    rows.push(Sample { status: Status::Absent, ..row(metric::CYCLES, "link", None) });
    format::add_aggregates(&mut rows);
    let values = |metric: &str| {
        phase::AGGREGATES
            .map(|phase| rows.iter().find(|row| row.metric == metric && row.phase == phase).and_then(|row| row.value))
    };
    assert_eq!(values(metric::COMPILE_TIME), [40.0, 32.0, 1.0, 14.0, 6.0, 16.0].map(Some));
    assert_eq!(values(metric::WORKING_SET), [Some(16.0), None, Some(1.0), Some(8.0), None, Some(16.0)]);
    assert_eq!(values(metric::PINNED), [None; 6]);
    assert_eq!(values(metric::CYCLES), [None; 6]);
}

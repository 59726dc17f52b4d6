//! The values of a chart as CSV.

use crate::format::guard;
use crate::stats::Estimate;
use crate::words;

const HEADER: &str = "group,label,series,program,value,ci_low,ci_high,n,x,x_low,x_high";

/// One mark of a chart.
#[derive(Clone, Copy, Default)]
pub struct Datum<'a> {
    pub group: &'a str,
    pub label: &'a str,
    pub series: &'a str,
    pub program: &'a str,
    /// Along the one axis of a chart of rows, or else the upright one.
    pub value: Option<Estimate>,
    pub x: Option<Estimate>,
}

fn cells(estimate: Option<Estimate>) -> [String; 3] {
    let interval = estimate.and_then(|estimate| estimate.interval);
    [estimate.map(|estimate| estimate.value), interval.map(|it| it.low), interval.map(|it| it.high)]
        .map(|number| number.map(words::plain).unwrap_or_default())
}

pub fn encode(data: &[Datum<'_>]) -> Vec<u8> {
    let mut writer: csv::Writer<Vec<u8>> = csv::Writer::from_writer(Vec::new());
    let records = data.iter().map(|datum| {
        let names = [datum.group, datum.label, datum.series, datum.program].map(|name| guard(name).into_owned());
        let programs: Option<usize> = datum.value.map(|value| value.programs).filter(|&count| count > 0);
        [&names[..], &cells(datum.value), &[programs.map(|n| n.to_string()).unwrap_or_default()], &cells(datum.x)]
            .concat()
    });
    for record in std::iter::once(HEADER.split(',').map(String::from).collect()).chain(records) {
        writer.write_record(record).expect("records of one length are written to memory");
    }
    writer.into_inner().expect("memory can be flushed")
}

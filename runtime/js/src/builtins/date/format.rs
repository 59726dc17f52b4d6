//! A valid time as text. The local zone is UTC, and the locale `en-US`.

use super::calendar::{MONTHS, WEEKDAYS, split, weekday};

fn padded_year(year: i64) -> String {
    if year < 0 { format!("{year:05}") } else { format!("{year:04}") }
}

fn clock(time: f64) -> String {
    let [.., hours, minutes, seconds, _] = split(time);
    format!("{hours:02}:{minutes:02}:{seconds:02}")
}

pub fn date(time: f64) -> String {
    let [year, month, day, ..] = split(time);
    format!("{} {} {day:02} {}", WEEKDAYS[weekday(time)], MONTHS[month as usize], padded_year(year))
}

pub fn time_of_day(time: f64) -> String {
    format!("{} GMT+0000 (Coordinated Universal Time)", clock(time))
}

pub fn full(time: f64) -> String {
    format!("{} {}", date(time), time_of_day(time))
}

pub fn utc(time: f64) -> String {
    let [year, month, day, ..] = split(time);
    format!(
        "{}, {day:02} {} {} {} GMT",
        WEEKDAYS[weekday(time)],
        MONTHS[month as usize],
        padded_year(year),
        clock(time)
    )
}

pub fn iso(time: f64) -> String {
    let [year, month, day, .., milliseconds] = split(time);
    let year: String = if (0..=9999).contains(&year) { format!("{year:04}") } else { format!("{year:+07}") };
    format!("{year}-{:02}-{day:02}T{}.{milliseconds:03}Z", month + 1, clock(time))
}

pub fn local_date(time: f64) -> String {
    let [year, month, day, ..] = split(time);
    format!("{}/{day}/{}", month + 1, if year > 0 { year } else { 1 - year })
}

pub fn local_time(time: f64) -> String {
    let [.., hours, minutes, seconds, _] = split(time);
    format!("{}:{minutes:02}:{seconds:02} {}", (hours + 11) % 12 + 1, if hours < 12 { "AM" } else { "PM" })
}

pub fn local(time: f64) -> String {
    format!("{}, {}", local_date(time), local_time(time))
}

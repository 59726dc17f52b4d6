//! Times as milliseconds since 1970, and as the fields of the Gregorian calendar.

const DAY: i64 = 86_400_000;
/// The calendar repeats after 400 years, which have this many days.
const ERA: i64 = 146_097;
/// The days from the first of March of the year 0 to 1970.
const EPOCH: i64 = 719_468;

pub const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
pub const WEEKDAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

/// The year, the month from 0, the day from 1, hours, minutes, seconds and milliseconds. Any may be out of its range.
pub type Fields = [f64; 7];

/// The days from 1970 to the first of `month`, which is below 12. Years are counted from March, so that each ends with
/// its leap day.
fn days_before(year: i64, month: i64) -> i64 {
    let (year, month) = if month < 2 { (year - 1, month + 10) } else { (year, month - 2) };
    let leap_days: i64 = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    365 * year + leap_days + (153 * month + 2) / 5 - EPOCH
}

/// The fields of a valid time.
pub fn split(time: f64) -> [i64; 7] {
    let (days, rest) = ((time as i64).div_euclid(DAY), (time as i64).rem_euclid(DAY));
    // The average month's length gives a guess that is at most one off.
    let guess: i64 = (days * 4800).div_euclid(ERA) + 1970 * 12;
    let start = |months: i64| days_before(months.div_euclid(12), months.rem_euclid(12));
    let months: i64 = guess + i64::from(start(guess + 1) <= days) - i64::from(start(guess) > days);
    let (year, month, day) = (months.div_euclid(12), months.rem_euclid(12), days - start(months) + 1);
    [year, month, day, rest / 3_600_000, rest / 60_000 % 60, rest / 1000 % 60, rest % 1000]
}

/// From 0 for Sunday.
pub fn weekday(time: f64) -> usize {
    ((time as i64).div_euclid(DAY) + 4).rem_euclid(7) as usize
}

/// `MakeDate` of `MakeDay` and `MakeTime`. The order of the operations is the standard's, since they may round.
pub fn join(fields: Fields) -> f64 {
    let [year, month, day, hours, minutes, seconds, milliseconds] = fields.map(f64::trunc);
    let year: f64 = year + (month / 12.0).floor();
    if !fields.iter().all(|field| field.is_finite()) || year.abs() > 1e9 {
        return f64::NAN;
    }
    let days: f64 = days_before(year as i64, month.rem_euclid(12.0) as i64) as f64 + day - 1.0;
    days * DAY as f64 + (hours * 3_600_000.0 + minutes * 60_000.0 + seconds * 1000.0 + milliseconds)
}

/// `TimeClip`.
pub fn clip(time: f64) -> f64 {
    if time.abs() <= 8.64e15 { time.trunc() + 0.0 } else { f64::NAN }
}

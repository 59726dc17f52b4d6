//! `Date.parse`: the standard's format, and otherwise the loose ones that Node reads, such as `Mar 7, 2021 4:05 PM EST`
//! and `3/7/2021 16:05`.

use super::calendar::{MONTHS, clip, join};

/// Hours ahead of UTC.
const ZONES: [(&str, i64); 12] = [
    ("ut", 0),
    ("utc", 0),
    ("z", 0),
    ("gmt", 0),
    ("edt", -4),
    ("est", -5),
    ("cdt", -5),
    ("cst", -6),
    ("mdt", -6),
    ("mst", -7),
    ("pdt", -7),
    ("pst", -8),
];

/// NaN if `text` is no date.
pub fn parse(text: &str) -> f64 {
    let text: String = text.to_ascii_lowercase();
    // The standard singles this out as invalid.
    if text.starts_with("-000000") {
        return f64::NAN;
    }
    let moment: Option<Moment> = standard(&mut Reader(&text)).or_else(|| Loose::default().read(&mut Reader(&text)));
    moment.and_then(Moment::time).map_or(f64::NAN, clip)
}

struct Moment {
    /// The year, and the month and the day from 1.
    date: [i64; 3],
    /// Hours, minutes, seconds and milliseconds.
    clock: [i64; 4],
    /// Minutes ahead of UTC.
    offset: i64,
}

impl Moment {
    fn time(self) -> Option<f64> {
        let ([year, month, day], [hours, minutes, seconds, milliseconds]) = (self.date, self.clock);
        let is_time: bool = hours < 24 && minutes < 60 && seconds < 60 || self.clock == [24, 0, 0, 0];
        let fields: [i64; 7] = [year, month - 1, day, hours, minutes - self.offset, seconds, milliseconds];
        (is_time && (1..=12).contains(&month) && is_day(day)).then(|| join(fields.map(|field| field as f64)))
    }
}

fn is_day(number: i64) -> bool {
    (1..=31).contains(&number)
}

/// What is left of the text.
struct Reader<'t>(&'t str);

impl<'t> Reader<'t> {
    fn accept(&mut self, wanted: char) -> bool {
        self.0.strip_prefix(wanted).map(|rest| self.0 = rest).is_some()
    }

    fn run(&mut self, belongs: fn(char) -> bool) -> &'t str {
        let (run, rest) = self.0.split_at(self.0.find(|c| !belongs(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        run
    }

    fn digits(&mut self) -> &'t str {
        self.run(|c| c.is_ascii_digit())
    }

    fn number_of(&mut self, length: usize) -> Option<i64> {
        Some(self.digits()).filter(|digits| digits.len() == length)?.parse().ok()
    }

    fn sign(&mut self) -> Option<i64> {
        if self.accept('+') { Some(1) } else { self.accept('-').then_some(-1) }
    }

    /// The digits after a point.
    fn milliseconds(&mut self) -> Option<i64> {
        format!("{:0<3.3}", Some(self.digits()).filter(|digits| !digits.is_empty())?).parse().ok()
    }

    /// `h`, `hmm` or `h:mm`, in minutes.
    fn offset(&mut self) -> Option<i64> {
        let digits: &str = self.digits();
        let number: i64 = digits.parse::<u16>().ok().filter(|_| digits.len() <= 4)?.into();
        Some(match digits.len() {
            _ if self.accept(':') => {
                60 * number + self.digits().parse::<u8>().map(i64::from).ok().filter(|&it| it < 60)?
            }
            1 | 2 => 60 * number,
            _ => 60 * (number / 100) + number % 100,
        })
    }

    /// Passes over the rest of a remark in brackets, which may nest.
    fn skip_remark(&mut self) {
        let mut depth: usize = 1;
        let end = self.0.find(|c| {
            depth = depth + usize::from(c == '(') - usize::from(c == ')');
            depth == 0
        });
        self.0 = end.map_or("", |end| &self.0[end + 1..]);
    }
}

fn standard(reader: &mut Reader) -> Option<Moment> {
    let year: i64 = match reader.sign() {
        Some(sign) => reader.number_of(6)? * sign,
        None => reader.number_of(4)?,
    };
    let mut moment = Moment { date: [year, 1, 1], clock: [0; 4], offset: 0 };
    for field in &mut moment.date[1..] {
        *field = if reader.accept('-') { reader.number_of(2)? } else { 1 };
    }
    if reader.accept('t') {
        moment.clock[0] = reader.number_of(2)?;
        moment.clock[1] = reader.accept(':').then(|| reader.number_of(2))??;
        if reader.accept(':') {
            moment.clock[2] = reader.number_of(2)?;
            moment.clock[3] = if reader.accept('.') { reader.milliseconds()? } else { 0 };
        }
        match reader.sign() {
            Some(sign) if reader.0.len() >= 4 => moment.offset = sign * reader.offset().filter(|&it| it < 24 * 60)?,
            Some(_) => return None,
            None => _ = reader.accept('z'),
        }
    }
    reader.0.is_empty().then_some(moment)
}

/// The parts of a loose date, in the order in which they were met.
#[derive(Default)]
struct Loose {
    numbers: Vec<i64>,
    month: Option<i64>,
    clock: Vec<i64>,
    /// 0 for `am` and 12 for `pm`.
    half: Option<i64>,
    offset: Option<i64>,
}

impl Loose {
    fn has_number(&self) -> bool {
        !self.numbers.is_empty() || !self.clock.is_empty()
    }

    fn read(mut self, reader: &mut Reader) -> Option<Moment> {
        while let Some(next) = reader.0.chars().next() {
            match next {
                '0'..='9' => self.number(reader)?,
                _ if next.is_alphabetic() => self.word(reader)?,
                '+' | '-' if self.offset == Some(0) || !self.clock.is_empty() => {
                    self.offset = Some(reader.sign()? * reader.offset()?);
                }
                '+' | '-' | ')' if self.has_number() => return None,
                _ if reader.accept('(') => reader.skip_remark(),
                _ => _ = reader.accept(next),
            }
        }
        self.finish()
    }

    fn number(&mut self, reader: &mut Reader) -> Option<()> {
        let number: i64 = reader.digits().parse::<u32>().ok()?.into();
        if reader.accept(':') {
            self.clock.push(number);
        } else if (1..=2).contains(&self.clock.len()) && number < 60 {
            self.clock.push(number);
            if reader.accept('.') {
                self.clock.push(reader.milliseconds()?);
            }
            self.clock.resize(4, 0);
            reader.0.chars().next().is_none_or(|next| next.is_whitespace() || "z+-".contains(next)).then_some(())?;
        } else {
            self.numbers.push(number);
            reader.accept('-');
        }
        Some(())
    }

    fn word(&mut self, reader: &mut Reader) -> Option<()> {
        let word: &str = reader.run(char::is_alphabetic);
        let is_month = |month: &&str| word.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(month));
        if matches!(word, "am" | "pm") && !self.clock.is_empty() {
            self.half = Some(if word == "am" { 0 } else { 12 });
        } else if let Some(month) = MONTHS.iter().position(is_month) {
            self.month = Some(month as i64 + 1);
            reader.accept('-');
        } else if let Some((_, hours)) = ZONES.iter().find(|(name, _)| *name == word && self.has_number()) {
            self.offset = Some(60 * hours);
        } else if self.has_number() || reader.0.starts_with(|c: char| c.is_ascii_digit()) {
            // Other words, such as the day of the week, may only come first.
            return None;
        }
        Some(())
    }

    fn finish(mut self) -> Option<Moment> {
        if !(1..=3).contains(&self.numbers.len()) || self.clock.len() > 4 {
            return None;
        }
        let [first, second, third] = std::array::from_fn(|index| self.numbers.get(index).copied().unwrap_or(1));
        let [year, month, day] = match (self.month, is_day(first)) {
            (None, false) => [first, second, third],
            (None, true) => [third, first, second],
            (Some(month), false) => [first, month, second],
            (Some(month), true) => [second, month, first],
        };
        let century: i64 = match year {
            0..50 => 2000,
            50..100 => 1900,
            _ => 0,
        };
        self.clock.resize(4, 0);
        if let Some(half) = self.half {
            self.clock[0] = (self.clock[0] <= 12).then_some(self.clock[0] % 12 + half)?;
        }
        Some(Moment {
            date: [century + year, month, day],
            clock: self.clock.try_into().ok()?,
            offset: self.offset.unwrap_or(0),
        })
    }
}

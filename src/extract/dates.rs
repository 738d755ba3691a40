//! Dates: ISO 8601 given a reference date, and otherwise as said.

use super::{Found, line::Line, pattern};
use crate::schema::ValueType;
use jiff::Span;
use jiff::civil::{Date, Weekday};
use once_cell::sync::Lazy;
use regex::{Captures, Regex};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

static DATE: Lazy<Regex> = Lazy::new(|| {
    let month = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|\
                 sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
    let weekday =
        "(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|weds?|thu|thurs?|fri|sat|sun";
    let th = "(?:st|nd|rd|th)";
    pattern(&format!(
        r"\b(?:(?<iso>\d{{4}}-\d\d-\d\d)
        |(?<first>\d\d?)/(?<second>\d\d?)(?:/(?<slash_year>\d{{4}}|\d\d))?
        |(?:(?:{weekday}),? )?(?:the )?(?:
          (?:(?<day>\d\d?){th}? (?:of )?(?<month>{month})|(?<month2>{month})\.? (?:the )?(?<day2>\d\d?){th}?)
          (?:,? (?<year>(?:19|20)\d\d))?
          |(?<ordinal>\d\d?){th}(?: of (?<which_month>this|next) month)?)
        |(?:(?<which>this coming|this|next|last) )?(?<weekday>{weekday})(?: (?<week>this|next) week)?
        |(?<relative>(?:the )?day after tomorrow|today|tonight|this (?:morning|afternoon|evening)|tomorrow|tmrw|yesterday)
        |in (?<count>\d{{1,3}}|a) (?<unit>day|week)s?)\b"
    ))
});

pub(super) fn dates(line: &Line, text: &str, today: Option<Date>) -> impl Iterator<Item = Found> {
    DATE.captures_iter(&line.text).filter_map(move |found| {
        let at = found.get(0)?.range();
        let said = &text[line.typed(at.clone())?];
        let resolved = today.and_then(|today| resolve(&found, today)).map(|date| date.to_string());
        Found::new(line, at, ValueType::Date, resolved.as_deref().unwrap_or(said))
    })
}

/// The day that a match means. `None` if there is no such day, or if it is ambiguous, as 03/04 is.
fn resolve(found: &Captures, today: Date) -> Option<Date> {
    let part = |name| found.name(name).map(|part| part.as_str());
    let small = |name| part(name).and_then(|digits| digits.parse::<i8>().ok());
    let index = |names: &[&str], word: &str| names.iter().position(|name| word.starts_with(name));
    let plus = |days: i64| today.checked_add(Span::new().days(days)).ok();
    // With no year, a date means its next occurrence. February 29 may be eight years away.
    let upcoming = |month: i8, day: i8, year: Option<i16>| match year {
        Some(year) => Date::new(year, month, day).ok(),
        None => (0..=8)
            .filter_map(|ahead| Date::new(today.year() + ahead, month, day).ok())
            .find(|date| *date >= today),
    };
    if let Some(iso) = part("iso") {
        iso.parse().ok()
    } else if let (Some(first), Some(second)) = (small("first"), small("second")) {
        let year = part("slash_year").and_then(|year| year.parse::<i16>().ok());
        let year = year.map(|year| if year < 100 { 2000 + year } else { year });
        let (month, day) = (first.min(second), first.max(second));
        (day > 12 || month == day).then(|| upcoming(month, day, year))?
    } else if let Some(month) = part("month").or(part("month2")) {
        let year = part("year").and_then(|year| year.parse().ok());
        upcoming(index(&MONTHS, month)? as i8 + 1, small("day").or(small("day2"))?, year)
    } else if let Some(day) = small("ordinal") {
        let in_month = |ahead: i64| {
            let month = today.first_of_month().checked_add(Span::new().months(ahead)).ok()?;
            Date::new(month.year(), month.month(), day).ok()
        };
        match part("which_month") {
            Some(which) => in_month(i64::from(which == "next")),
            None => (0..=2).filter_map(in_month).find(|date| *date >= today),
        }
    } else if let Some(name) = part("weekday") {
        let wanted = index(&WEEKDAYS, name)? as i64;
        let in_this_week = wanted - i64::from(today.weekday().since(Weekday::Monday));
        plus(match (part("week"), part("which")) {
            (Some("next"), _) => in_this_week + 7,
            (Some(_), _) => in_this_week,
            (_, Some("last")) => in_this_week.rem_euclid(7) - 7,
            (_, Some("next")) => (in_this_week - 1).rem_euclid(7) + 1,
            _ => in_this_week.rem_euclid(7),
        })
    } else if let Some(word) = part("relative") {
        plus(match word {
            "yesterday" => -1,
            "tomorrow" | "tmrw" => 1,
            _ if word.ends_with("after tomorrow") => 2,
            _ => 0,
        })
    } else {
        plus(part("count")?.parse().unwrap_or(1) * if part("unit")? == "week" { 7 } else { 1 })
    }
}

//! Times of day, as `HH:MM`. Where the half of the day is not said, both readings are offered and
//! the tracker chooses: "dinner at 7" is 19:00.

use super::{Found, line::Line, pattern};
use crate::schema::ValueType;
use once_cell::sync::Lazy;
use regex::{Captures, Regex};

static TIME: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"\b(?:(?<early>morning|afternoon|evening|night|tonight) (?:at |around )?)?
        (?<clock>(?:(?<offset>half|quarter|\d\d?) (?:minutes? )?past |
        (?<quarter>quarter) (?:(?<after>after)|to|till) |(?<minutes>\d\d?) minutes? (?:to|till) |(?<half>half) )?
        (?:(?<named>noon|midday|midnight)|(?<hour>\d\d?)(?:(?<mark>: ?|[.;h -]?)(?<minute>[0-5]\d))?)
        (?::00)?(?<oclock> ?o ?'? ?clock| ?hrs| ?h)?
        (?: ?(?<meridiem>[ap])\.? ?m| (?:in the|this|at) (?<late>morning|afternoon|evening|night))?)\b",
    )
});
/// Words after which a bare number may be a time.
const CUES: [&str; 14] = [
    "at", "@", "by", "after", "before", "around", "about", "until", "till", "than", "from",
    "between", "say", "time",
];

pub(super) fn times(line: &Line) -> impl Iterator<Item = Found> {
    TIME.captures_iter(&line.text).flat_map(move |found| {
        let clock = found.name("clock").map_or(0..0, |clock| clock.range());
        let (before, after) = (&line.text[..clock.start], &line.text[clock.end..]);
        let readings = readings(&found, before, after).unwrap_or_default();
        readings.into_iter().filter_map(move |minutes| {
            let value = format!("{:02}:{:02}", minutes / 60, minutes % 60);
            Found::new(line, clock.clone(), ValueType::Time, &value)
        })
    })
}

/// The minutes since midnight that a match may mean.
fn readings(found: &Captures, before: &str, after: &str) -> Option<Vec<i32>> {
    let part = |name| found.name(name).map(|part| part.as_str());
    let number = |name| part(name).and_then(|digits| digits.parse::<i32>().ok());
    let shift = match part("offset").or(part("half")) {
        Some("half") => Some(30),
        Some("quarter") => Some(15),
        Some(_) => number("offset"),
        None if part("after").is_some() => Some(15),
        None if part("quarter").is_some() => Some(-15),
        None => number("minutes").map(|minutes| -minutes),
    };
    let (hour, padded) = match part("named") {
        Some("midnight") => (0, true),
        Some(_) => (12, true),
        None => (number("hour")?, part("hour")?.starts_with('0')),
    };
    let half_of_day = part("meridiem")
        .or(part("late"))
        .or(part("early"))
        .or_else(|| after.starts_with(" tonight").then_some("tonight"));
    let explicit = shift.is_some()
        || half_of_day.is_some()
        || part("named").or(part("oclock")).is_some()
        || part("mark").is_some_and(|mark| mark.starts_with([':', ';', 'h', '.']));
    let cued = before.trim_end().rsplit(' ').next().is_some_and(|word| CUES.contains(&word));
    if hour > 24 || !(explicit || cued || counts_nothing(after)) {
        return None;
    }
    let hours = match half_of_day {
        _ if hour > 12 || part("named").is_some() => vec![hour],
        Some("a" | "morning") => vec![hour % 12],
        Some("night" | "tonight") if hour % 12 < 5 => vec![hour % 12],
        Some(_) => vec![hour % 12 + 12],
        None if padded || hour == 12 => vec![hour],
        None => vec![hour, hour + 12],
    };
    let minutes = number("minute").unwrap_or(0) + shift.unwrap_or(0);
    // Timetables write 24:15 for a quarter past midnight, so only negative times wrap.
    let total = |hour: i32| Some(hour * 60 + minutes).map(|t| if t < 0 { t + 24 * 60 } else { t });
    hours.into_iter().map(total).collect()
}

/// Whether no noun follows a number, as in "make it 8" or "7 would do".
fn counts_nothing(after: &str) -> bool {
    const NEXT: [&str; 12] = [
        "please", "pls", "is", "if", "would", "will", "works", "instead", "then", "sharp", "ish",
        "i",
    ];
    let rest = after.trim_start();
    let next = rest.split(|c: char| !c.is_alphabetic()).next().unwrap_or("");
    rest.is_empty() || rest.starts_with(['.', ',', '?', '!']) || NEXT.contains(&next)
}

//! Counts and amounts of money.

use super::{Found, line::Line, pattern};
use crate::schema::ValueType;
use once_cell::sync::Lazy;
use regex::Regex;

const AMOUNT: &str = r"(?<whole>\d{1,3}(?:,\d{3})+|\d+)(?<fraction>\.\d+)?";
/// Anything longer is an identifier or a phone number, not a count.
const MOST_DIGITS: usize = 7;

/// Digits that are part of something else: phone numbers, and codes that mix in letters.
static CODE: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"\b(?:0\d+(?:[ -]\d{2,})*|\d{3,}(?:\)?[ .-]\d{3,}){2,}|\d{3,}-\d{3,}|\d+(?:[-/]\d+){2,}
        |\w*[a-z]\d\w*(?:[-/]\w+)+|[a-z]+-\d+(?:-\w+)*)\b",
    )
});
static COUNT: Lazy<Regex> = Lazy::new(|| {
    pattern(&format!(
        r"\b(?:(?<half>half a )|(?<dozens>\d{{1,3}}) )?dozen\b|\b(?:(?<one>single)|(?<two>couple|pair))\b
        |(?:(?:^| )(?<minus>-)|\b)x?{AMOUNT}(?:x|[a-z]{{3,}})?\b"
    ))
});
static MONEY: Lazy<Regex> = Lazy::new(|| {
    pattern(&format!(
        r"(?:(?<before>\$|£|€|¥|₹|\b(?:usd|gbp|eur|jpy|inr|cad|aud|chf)) ?|\b){AMOUNT}(?<thousand>k\b)?
        (?: ?(?<after>\$|£|€|(?:usd|gbp|eur|jpy|inr|cad|aud|chf|dollars?|bucks?|pounds?|quid|euros?|yen|rupees?)\b)
        (?:(?: and)? (?<cents>\d\d?) (?:cents?|pence)\b)?)?"
    ))
});

/// Codes and phone numbers. They give no value, and hide the numbers inside them.
pub(super) fn codes(line: &Line) -> impl Iterator<Item = std::ops::Range<usize>> {
    CODE.find_iter(&line.text).filter_map(|code| line.typed(code.range()))
}

pub(super) fn counts(line: &Line) -> impl Iterator<Item = Found> {
    COUNT.captures_iter(&line.text).filter_map(|found| {
        let all = found.get(0)?;
        let value = if let Some(whole) = found.name("whole") {
            let part = |name| found.name(name).map_or("", |part| part.as_str());
            (whole.len() <= MOST_DIGITS || whole.as_str().contains(',')).then_some(())?;
            format!("{}{}{}", part("minus"), whole.as_str().replace(',', ""), part("fraction"))
        } else if found.name("one").is_some() {
            "1".to_owned()
        } else if found.name("two").is_some() {
            "2".to_owned()
        } else if found.name("half").is_some() {
            "6".to_owned()
        } else {
            (12 * found.name("dozens").map_or(Ok(1), |n| n.as_str().parse::<u32>()).ok()?)
                .to_string()
        };
        let start = found.name("minus").unwrap_or(all).start();
        Found::new(line, start..all.end(), ValueType::Number, &value)
    })
}

pub(super) fn money(line: &Line) -> impl Iterator<Item = Found> {
    MONEY.captures_iter(&line.text).filter_map(|found| {
        let part = |name| found.name(name).map(|part| part.as_str());
        let digits = part("whole")?.replace(',', "") + part("fraction").unwrap_or("");
        let scale = if part("thousand").is_some() { 1000.0 } else { 1.0 };
        let cents: f64 = part("cents").unwrap_or("0").parse().ok()?;
        let amount = digits.parse::<f64>().ok().filter(|n| *n < 1e12)? * scale + cents / 100.0;
        let value = match part("after").or(part("before")) {
            Some(unit) => format!("{amount:.2} {}", currency(unit)),
            None => format!("{amount:.2}"),
        };
        Found::new(line, found.get(0)?.range(), ValueType::Money, &value)
    })
}

fn currency(unit: &str) -> String {
    match unit.trim_end_matches('s') {
        "$" | "dollar" | "buck" => "USD".to_owned(),
        "£" | "pound" | "quid" => "GBP".to_owned(),
        "€" | "euro" => "EUR".to_owned(),
        "¥" | "yen" => "JPY".to_owned(),
        "₹" | "rupee" => "INR".to_owned(),
        code => code.to_uppercase(),
    }
}

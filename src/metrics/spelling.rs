//! When two spellings count as one value. Corpora spell the same label in several ways.

/// Words that MultiWOZ's labels spell both ways.
const VARIANTS: [(&str, &str); 14] = [
    ("center", "centre"),
    ("theater", "theatre"),
    ("saint", "st"),
    ("&", "and"),
    ("one", "1"),
    ("two", "2"),
    ("seven", "7"),
    ("christ", "christs"),
    ("churchills", "churchill"),
    ("caffe", "cafe"),
    ("shaddia", "shaddai"),
    ("portugese", "portuguese"),
    ("gonvile", "gonville"),
    ("mutliple", "multiple"),
];
const VENUE_SLOTS: [&str; 3] = ["name", "departure", "destination"];
const VENUE_WORDS: [&str; 3] = ["restaurant", "hotel", "guesthouse"];

/// `value` without what labels of `slot` vary in: case, spacing, articles and a leading zero.
pub fn spelling(slot: &str, value: &str) -> String {
    let mut text = value.trim().to_lowercase();
    if matches!(text.as_bytes(), [b'0'..=b'9', b':', ..]) {
        text.insert(0, '0');
    }
    let text = text.replace(" 's", "'s").replace("b and b", "bed and breakfast");
    let mut folded: String = (text.split_whitespace())
        .filter(|word| *word != "the")
        .map(|word| VARIANTS.iter().find(|(from, _)| *from == word).map_or(word, |(_, to)| to))
        .collect();
    folded.retain(|c| !matches!(c, '\'' | '’' | '.' | ',' | '-'));
    if VENUE_SLOTS.contains(&slot)
        && let Some(name) = VENUE_WORDS.iter().find_map(|word| folded.strip_suffix(word))
        && !name.is_empty()
    {
        folded.truncate(name.len());
    }
    folded
}

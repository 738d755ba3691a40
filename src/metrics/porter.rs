//! Porter's stemmer with NLTK's departures from it, which published ROUGE figures depend on.
//! The stemmers on crates.io follow the original or Porter2, and give other figures.

const IRREGULAR: &str = "skies>sky dying>die lying>lie tying>tie news>news innings>inning \
    inning>inning outings>outing outing>outing cannings>canning canning>canning howe>howe \
    proceed>proceed exceed>exceed succeed>succeed";
const STEP_2: &str = "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e \
    ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al \
    iviti>ive biliti>ble fulli>ful";
const STEP_3: &str = "icate>ic ative> alize>al iciti>ic ical>ic ful> ness>";
const STEP_4: &str = "al> ance> ence> er> ic> able> ible> ant> ement> ment> ent> ion> ou> ism> \
    ate> iti> ous> ive> ize>";

fn rules(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.split_whitespace().filter_map(|rule| rule.split_once('>'))
}

/// Which letters are consonants. A "y" is one unless a consonant comes before it.
fn consonants(word: &str) -> Vec<bool> {
    let classify = |previous: &mut bool, letter: u8| {
        *previous = if letter == b'y' { !*previous } else { !b"aeiou".contains(&letter) };
        Some(*previous)
    };
    word.bytes().scan(false, classify).collect()
}

/// Porter's m: how many times a consonant follows a vowel.
fn measure(stem: &str) -> usize {
    consonants(stem).windows(2).filter(|pair| *pair == [false, true]).count()
}

fn ends_short(stem: &str) -> bool {
    match consonants(stem)[..] {
        [false, true] => true,
        [.., true, false, true] => !stem.ends_with(['w', 'x', 'y']),
        _ => false,
    }
}

/// Applies the first rule whose suffix matches, if `allowed` passes the stem and the suffix.
fn replace(word: &mut String, table: &'static str, allowed: impl Fn(&str, &str) -> bool) {
    let matched = rules(table).find_map(|(from, to)| Some((word.strip_suffix(from)?, from, to)));
    if let Some((stem, _, to)) = matched.filter(|(stem, from, _)| allowed(stem, from)) {
        *word = format!("{stem}{to}");
    }
}

/// Step 1b: "ed" and "ing".
fn inflection(word: &mut String) {
    if word.ends_with("ied") {
        return word.truncate(if word.len() == 4 { 3 } else { word.len() - 2 });
    }
    if word.ends_with("eed") {
        return replace(word, "eed>ee", |stem, _| measure(stem) > 0);
    }
    let length = word.len();
    replace(word, "ed> ing>", |stem, _| consonants(stem).contains(&false));
    if word.len() == length {
        return;
    }
    if matches!(word.as_bytes(), [.., a, b] if a == b) && consonants(word).ends_with(&[true]) {
        word.truncate(word.len() - usize::from(!word.ends_with(['l', 's', 'z'])));
    } else if ["at", "bl", "iz"].iter().any(|end| word.ends_with(end))
        || (measure(word) == 1 && ends_short(word))
    {
        word.push('e');
    }
}

/// The stem of a lower-case ASCII word of four letters or more.
pub(super) fn stem(word: &str) -> String {
    if let Some((_, stem)) = rules(IRREGULAR).find(|(form, _)| *form == word) {
        return stem.to_owned();
    }
    let word = &mut word.to_owned();
    let plurals =
        if word.len() == 4 { "ies>ie sses>ss ss>ss s>" } else { "sses>ss ies>i ss>ss s>" };
    replace(word, plurals, |_, _| true);
    inflection(word);
    replace(word, "y>i", |stem, _| stem.len() > 1 && consonants(stem).ends_with(&[true]));
    replace(word, "alli>al", |stem, _| measure(stem) > 0);
    replace(word, "logi>log", |stem, _| measure(&format!("{stem}l")) > 0);
    replace(word, STEP_2, |stem, _| measure(stem) > 0);
    replace(word, STEP_3, |stem, _| measure(stem) > 0);
    replace(word, STEP_4, |stem, suffix| {
        measure(stem) > 1 && (suffix != "ion" || stem.ends_with(['s', 't']))
    });
    replace(word, "e>", |stem, _| measure(stem) > 1 || (measure(stem) == 1 && !ends_short(stem)));
    replace(word, "ll>l", |stem, _| measure(&format!("{stem}l")) > 1);
    std::mem::take(word)
}

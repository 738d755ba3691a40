use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SCHEMA: &str = r#"{
  "domains": {"d": {"slots": {
    "place": {"type": "place"}, "size": {"type": "size"}, "floor": {"type": "floor"},
    "code": {"type": "code"}, "time": {"type": "time"}, "date": {"type": "date"},
    "number": {"type": "number"}, "money": {"type": "money"}}}},
  "entities": {
    "place": ["King's Lynn", "York", "New York", "Café Müller", "The Place", "Studio Two",
              "Peterborough", "St John's", "Marks & Spencer", "C++", "C", "North American",
              {"value": "Birmingham New Street", "synonyms": ["Brum"]}],
    "code": {"pattern": "[A-Z]{2}-\\d{2}|9\\d*|x*"},
    "size": ["small", "cherry", "sandwich"],
    "floor": ["1", "2", "30"]}
}"#;

/// Each mention of the types with this name, as "typed=value".
fn found(kinds: &[&str], text: &str, today: Option<&str>) -> Vec<String> {
    static PARTS: once_cell::sync::Lazy<(Schema, Extractor)> = once_cell::sync::Lazy::new(|| {
        let schema = Schema::from_json(SCHEMA).unwrap();
        let extractor = Extractor::new(&schema).unwrap();
        (schema, extractor)
    });
    let (schema, extractor) = &*PARTS;
    let slots = schema.slots.iter().filter(|slot| kinds.contains(&slot.name.as_str()));
    let wanted: Vec<_> = slots.map(|slot| slot.types[0]).collect();
    let lexicon = |word: &str| ["shall", "place", "work"].contains(&word);
    let today = today.map(|date| date.parse().unwrap());
    (extractor.extract(text, &words::split(text), &wanted, today, &lexicon).iter())
        .map(|mention| format!("{}={}", &text[mention.range.clone()], mention.value.text))
        .collect()
}

fn check(kinds: &[&str], today: Option<&str>, cases: &[(&str, &[&str])]) {
    for (text, expected) in cases {
        assert_eq!(found(kinds, text, today), *expected, "in {text:?}");
    }
}

#[test]
fn gazetteers_fold_what_people_vary() {
    check(
        &["place", "size"],
        None,
        &[
            ("to KINGS LYNN!", &["KINGS LYNN=King's Lynn"]),
            ("king’s-lynn or kingslynn", &["king’s-lynn=King's Lynn", "kingslynn=King's Lynn"]),
            ("🚆 cafe muller", &["cafe muller=Café Müller"]),
            ("Cafe\u{301} MÜLLER", &["Cafe\u{301} MÜLLER=Café Müller"]),
            ("ｙｏｒｋ and Yo\u{ad}rk", &["ｙｏｒｋ=York", "Yo\u{ad}rk=York"]),
            ("saint johns, St. John's", &["saint johns=St John's", "St. John's=St John's"]),
            ("marks and spencer", &["marks and spencer=Marks & Spencer"]),
            ("off to brum", &["brum=Birmingham New Street"]),
            ("cherries, sandwiches", &["cherries=cherry", "sandwiches=sandwich"]),
            ("C++ or C", &["C++=C++", "C=C"]),
        ],
    );
}

#[test]
fn a_match_is_the_longest_run_of_whole_words() {
    check(
        &["place", "number"],
        None,
        &[
            ("New York, not York", &["New York=New York", "York=York"]),
            ("Yorkshire", &[]),
            ("the y or k key", &[]),
            ("peter borough", &["peter borough=Peterborough"]),
            ("up north. American food", &[]),
            ("a place to eat", &[]),
            ("at the place", &["the place=The Place"]),
            ("Studio Two for two", &["Studio Two=Studio Two", "two=2"]),
        ],
    );
}

#[test]
fn typos_are_mended_and_english_is_left_alone() {
    check(
        &["place", "size"],
        None,
        &[
            ("peterbrough", &["peterbrough=Peterborough"]),
            ("birmignham new street", &["birmignham new street=Birmingham New Street"]),
            ("peterrborrough", &["peterrborrough=Peterborough"]),
            ("going topeterborough", &["topeterborough=Peterborough"]),
            ("smallplease, notsmall", &["smallplease=small"]),
            ("a smal one", &["smal=small"]),
            ("shall we work", &[]),
        ],
    );
}

#[test]
fn a_pattern_matches_whole_words_as_typed() {
    check(&["code"], None, &[("ab-12, XAB-12, AB-123 or 99", &["ab-12=ab-12", "99=99"])]);
}

#[test]
fn times_have_one_reading_or_two() {
    check(
        &["time"],
        None,
        &[
            ("by 18:30", &["18:30=18:30"]),
            ("at 09:05.", &["09:05=09:05"]),
            ("6.15pm", &["6.15pm=18:15"]),
            ("12 a.m. or 12 PM", &["12 a.m=00:00", "12 PM=12:00"]),
            ("lunch at 1", &["1=01:00", "1=13:00"]),
            ("quarter to nine in the evening", &["quarter to nine in the evening=20:45"]),
            ("ten past six am", &["ten past six am=06:10"]),
            ("seven thirty tonight", &["seven thirty=19:30"]),
            ("eleven o'clock at night", &["eleven o'clock at night=23:00"]),
            ("half past noon, midnight", &["half past noon=12:30", "midnight=00:00"]),
            ("after 1530", &["1530=15:30"]),
            ("4 people in 2 rooms", &[]),
            ("at 25:00 or 10:75", &[]),
        ],
    );
}

#[test]
fn counts_leave_out_codes_and_phone_numbers() {
    check(
        &["number"],
        None,
        &[
            ("twenty-one guests, 4-star, 2nights", &["twenty-one=21", "4=4", "2nights=2"]),
            ("1,250 or 2.5 or -3", &["1,250=1250", "2.5=2.5", "-3=-3"]),
            ("a couple, half a dozen, two dozen", &["couple=2", "half a dozen=6", "two dozen=24"]),
            ("a single night", &["single=1"]),
            ("ref AB12C-7, TR1234, flight BA-249", &[]),
            ("call 01223 323737 or 415-555-0199", &[]),
            ("at 18:30 on March 3rd", &[]),
        ],
    );
    check(&["floor"], None, &[("floor thirty, not 3 or 2", &["thirty=30", "2=2"])]);
}

#[test]
fn money_has_two_decimals_and_the_code_that_was_said() {
    check(
        &["money"],
        None,
        &[
            ("$12.50", &["$12.50=12.50 USD"]),
            ("about 1,200 euros", &["1,200 euros=1200.00 EUR"]),
            ("forty quid", &["forty quid=40.00 GBP"]),
            ("£2k", &["£2k=2000.00 GBP"]),
            ("three dollars and five cents", &["three dollars and five cents=3.05 USD"]),
            ("send 75 to Bo", &["75=75.00"]),
        ],
    );
}

#[test]
fn dates_count_from_the_reference_date() {
    // A Wednesday.
    check(
        &["date"],
        Some("2027-03-10"),
        &[
            ("tomorrow", &["tomorrow=2027-03-11"]),
            ("the day after tomorrow", &["the day after tomorrow=2027-03-12"]),
            ("on Monday", &["Monday=2027-03-15"]),
            ("next Wednesday", &["next Wednesday=2027-03-17"]),
            ("Friday next week", &["Friday next week=2027-03-19"]),
            ("3 March", &["3 March=2028-03-03"]),
            ("April the second", &["April the second=2027-04-02"]),
            ("Friday, 12th of March 2027", &["Friday, 12th of March 2027=2027-03-12"]),
            ("on the 5th", &["the 5th=2027-04-05"]),
            ("in two weeks", &["in two weeks=2027-03-24"]),
            ("25/12 or 03/04", &["25/12=2027-12-25", "03/04=03/04"]),
            ("February 30", &["February 30=February 30"]),
        ],
    );
    check(&["date"], None, &[("see you Next Friday", &["Next Friday=Next Friday"])]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

    /// Slicing in `found` panics if a range is out of bounds or splits a character.
    #[test]
    fn ranges_point_into_the_text_as_typed(
        before in "(\\PC|[0-9:./$ -]|one|twenty |at |pm|may |İ|ﬁ|½|\u{301}){0,12}",
        after in "(\\PC|[0-9:./$ -]|hundred|th|past |\u{200b}){0,12}",
    ) {
        let kinds = ["place", "floor", "time", "date", "number", "money"];
        let mentions = found(&kinds, &format!("{before} ; Peterborough ; {after}"), Some("9999-12-30"));
        prop_assert!(mentions.contains(&"Peterborough=Peterborough".to_owned()));
    }
}

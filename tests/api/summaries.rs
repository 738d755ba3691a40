use crate::{BIKES, ENGINE, talk};
use turnstate::Engine;

const DINNER: [&str; 5] = [
    "I want an expensive Turkish restaurant in the centre.",
    "> Meze Bar fits. Shall I book it?",
    "Yes, for 5 people on Monday at 19:15.",
    "> Monday is full.",
    "Then make it Thursday.",
];

#[test]
fn greedy_and_beam_search_state_the_final_values() {
    for engine in [&*ENGINE, &Engine::builder().beams(4).build().unwrap()] {
        let summary = talk(engine, &DINNER).summary().unwrap();
        assert!(!summary.plain && !summary.reduced);
        assert!(
            ["5", "19:15", "thursday"].iter().all(|value| summary.text.contains(value)),
            "{summary}"
        );
        assert!(!summary.text.contains("monday"), "{summary}");
    }
}

#[test]
fn another_schema_gets_plain_sentences() {
    let mut chat = BIKES.conversation();
    for (slot, value) in
        [("bike", "tandem"), ("shop", "dontcare"), ("extras", "lock"), ("extras", "pump")]
    {
        chat.set("rental", slot, value).unwrap();
    }
    let summary = chat.summary().unwrap();
    assert!(summary.plain);
    assert_eq!(
        summary.text,
        "For the rental, the user wants bike: tandem; shop: no preference; extras: lock and pump."
    );
}

#[test]
fn nothing_is_invented_for_an_empty_conversation() {
    let summary = talk(&ENGINE, &["Hello there."]).summary().unwrap();
    assert_eq!(
        (summary.plain, summary.text.as_str()),
        (true, "The user has not asked for anything specific.")
    );
}

#[test]
fn a_long_conversation_is_marked_and_keeps_its_early_values() {
    let chatter =
        ["Thank you very much, you have been so helpful and so patient with me today."; 60];
    let summary = talk(&ENGINE, &[&DINNER[..], &chatter].concat()).summary().unwrap();
    assert!((summary.reduced || summary.plain) && summary.text.contains("thursday"), "{summary:?}");
}

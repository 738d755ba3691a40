use crate::{BIKES, ENGINE, talk};
use std::ops::ControlFlow;
use turnstate::metrics::Faithfulness;
use turnstate::{Conversation, Engine, Error, SnapshotForm};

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
fn another_schema_gets_its_own_names_and_values() {
    let mut chat = BIKES.conversation();
    for (slot, value) in
        [("bike", "tandem"), ("shop", "dontcare"), ("extras", "lock"), ("extras", "pump")]
    {
        chat.set("rental", slot, value).unwrap();
    }
    let summary = chat.summary().unwrap();
    let has = |words: &str| summary.text.contains(words);
    assert!(
        ["rental", "tandem", "no preference", "lock and pump"].into_iter().all(has),
        "{summary}"
    );
    assert!(!["hotel", "train", "#"].into_iter().any(has), "{summary}");
    assert!(has("The user is asking about"), "{summary}");
    assert_eq!(summary.plain, has("For the rental, the user wants "), "{summary}");
}

#[test]
fn a_value_is_stated_only_if_it_was_said_or_set() {
    let mut chat = talk(&ENGINE, &["A train to Ely on Friday.", "> How many tickets?", "Just me."]);
    assert_eq!(chat.state().get("train", "people").unwrap().to_string(), "1");
    let counts = |chat: &Conversation| chat.summary().unwrap().text.contains(char::is_numeric);
    assert!(!counts(&chat) && chat.summary().unwrap().text.contains("friday"));
    chat.set("train", "people", "1").unwrap();
    assert!(
        counts(&chat)
            && counts(&ENGINE.restore(&chat.snapshot(SnapshotForm::Small).unwrap()).unwrap())
    );
    chat.undo().unwrap();
    chat.user("Just me.").unwrap();
    assert!(!counts(&chat));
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

#[test]
fn the_pieces_add_up_to_the_summary_and_can_stop_it() {
    for chat in [talk(&ENGINE, &DINNER), talk(&BIKES, &["Two tandems, please"])] {
        let mut pieces = Vec::new();
        let summary = chat.stream_summary(|piece| {
            pieces.push(piece.to_owned());
            ControlFlow::Continue(())
        });
        assert!(pieces.len() > 5);
        assert_eq!(
            [pieces.concat(), summary.unwrap().text],
            [0, 1].map(|_| chat.summary().unwrap().text)
        );
        let mut calls = 0;
        let stopped = chat.stream_summary(|_| {
            calls += 1;
            ControlFlow::Break(())
        });
        assert!(matches!(stopped, Err(Error::Cancelled)) && calls == 1);
    }
}

#[test]
fn faithfulness_checks_slots_as_well_as_values() {
    let chat = talk(&ENGINE, &["A train from Ely to Norwich on Friday, for two."]);
    let gold = r#"{"train": {"departure": "ely", "destination": ["norwich", "norwich station"],
                             "day": "friday", "people": "2", "leave": "dontcare"}}"#;
    // Stated, agreed, unsaid and covered.
    for (summary, counts) in [
        ("The train goes from Ely to Norwich on Friday. It is for 2 people.", [4, 4, 0, 4]),
        ("The train goes from Norwich to Ely on Friday.", [3, 1, 0, 1]),
        ("The train goes from Ely on Monday at 09:15.", [3, 1, 2, 1]),
        ("The hotel is for 2 people.", [1, 0, 0, 0]),
        ("The hotel's name is Avalon.", [1, 0, 1, 0]),
    ] {
        let it = Faithfulness::new(&chat, summary, &serde_json::from_str(gold).unwrap()).unwrap();
        assert_eq!(
            ([it.stated, it.agreed, it.unsaid, it.covered], it.slots),
            (counts, 4),
            "{summary}"
        );
    }
}

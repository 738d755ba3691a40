use crate::{BIKES, ENGINE, assert_fails, json, play, talk};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use turnstate::{Conversation, Engine, limits};

const TRIP: [&str; 7] = [
    "I need a train from Norwich to Cambridge on Sunday.",
    "> How many tickets?",
    "Four, please. I also want a cheap restaurant in the centre.",
    "> How about Charlie Chan?",
    "Yes, book it for the same day at 18:30.",
    "> Done.",
    "Thank you.",
];

#[test]
fn engines_are_shared_and_conversations_move() {
    fn shared<T: Clone + Send + Sync>() {}
    fn moves<T: Send>() {}
    shared::<Engine>();
    moves::<Conversation>();
    let alone = play(&mut ENGINE.conversation(), &TRIP);
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..8).map(|_| scope.spawn(|| play(&mut ENGINE.conversation(), &TRIP))).collect();
        threads.into_iter().for_each(|thread| assert_eq!(thread.join().unwrap(), alone));
    });
}

#[test]
fn an_update_says_what_changed_and_where_it_was_said() {
    let mut chat = talk(&ENGINE, &["> Where are you travelling to?"]);
    let update = chat.user("Ely, on Friday").unwrap();
    assert_eq!(json(chat.state()), json!({"train": {"destination": "ely", "day": "friday"}}));
    let mut change = json(&update.changes[1]);
    assert!(change["confidence"].take().as_f64().is_some_and(|it| it > 0.5 && it <= 1.0));
    let source = json!({"message": 1, "start": 8, "end": 14, "text": "Friday"});
    assert_eq!(
        change,
        json!({"domain": "train", "slot": "day", "value": "friday", "previous": null, "confidence": null, "source": source})
    );
    assert_eq!(json(&update.missing), json!({"train": ["departure"]}));

    let update = chat.user("How much does the train cost?").unwrap();
    assert_eq!(json(&update.requested), json!({"train": ["fare"]}));
    assert_eq!(json(&update.intents), json!({"train": "find_train"}));
    assert!(update.changes.is_empty());
}

#[test]
fn slots_are_set_corrected_and_cleared() {
    let cases: [(&[&str], _); 7] = [
        (
            &["A guesthouse for 2 people for 2 nights."],
            json!({"hotel": {"type": "guesthouse", "people": "2", "stay": "2"}}),
        ),
        (
            &[
                "I need a train to Stevenage on Tuesday.",
                "> Where from?",
                "Sorry, I meant Wednesday.",
            ],
            json!({"train": {"destination": "stevenage", "day": "wednesday"}}),
        ),
        (
            &[
                "I want a cheap restaurant in the west.",
                "> Which cuisine?",
                "Please forget about the area.",
            ],
            json!({"restaurant": {"price": "cheap"}}),
        ),
        (
            &["I'm looking for a museum.", "> In which area?", "It doesn't matter."],
            json!({"attraction": {"type": "museum", "area": "dontcare"}}),
        ),
        (
            &["I'd like Spanish food.", "> I recommend La Tasca.", "Great, what is their address?"],
            json!({"restaurant": {"food": "spanish", "name": "la tasca"}}),
        ),
        (
            &[
                "I'd like Spanish food.",
                "> I recommend La Tasca.",
                "No, not that one. Is there another?",
            ],
            json!({"restaurant": {"food": "spanish"}}),
        ),
        (
            &[
                "Find me a college in the west.",
                "> There are three.",
                "I also want a restaurant in the same area.",
            ],
            json!({"attraction": {"type": "college", "area": "west"}, "restaurant": {"area": "west"}}),
        ),
    ];
    for (lines, state) in cases {
        assert_eq!(json(talk(&ENGINE, lines).state()), state, "after {lines:?}");
    }
}

#[test]
fn a_cleared_slot_is_null_and_an_implied_value_has_no_source() {
    let mut chat = ENGINE.conversation();
    let updates = play(
        &mut chat,
        &["I need a place to stay with free wifi, in the east.", "Forget about the area."],
    );
    let internet = updates[0].changes.iter().find(|change| change.slot == "internet").unwrap();
    assert!(json(internet).get("source").is_none());
    let cleared = json(&updates[1].changes[0]);
    assert_eq!(
        [&cleared["slot"], &cleared["value"], &cleared["previous"]],
        [&json!("area"), &json!(null), &json!("east")]
    );
}

#[test]
fn a_schema_that_training_never_saw_works_at_once() {
    let mut chat = BIKES.conversation_with(None, "2027-03-10".parse().ok()).unwrap();
    let lines = [
        "I'd like two electric bikes for tomorrow, with helmets and a lock.",
        "> What name is it under?",
        "Maya Lindqvist",
        "> Anything else?",
        "Actually, no lock.",
    ];
    play(&mut chat, &lines);
    let rental = json!({"bike": "e-bike", "count": "2", "day": "2027-03-11", "extras": ["helmet"], "name": "Maya Lindqvist"});
    assert_eq!(json(chat.state()), json!({"rental": rental}));
}

#[test]
fn two_values_for_one_slot_are_a_conflict() {
    let update = BIKES.conversation().user("I need a tandem and a mountain bike.").unwrap();
    assert_eq!(
        json(update.conflicts),
        json!([{"domain": "rental", "slot": "bike", "values": ["tandem", "mountain bike"]}])
    );
}

#[test]
fn a_conversation_can_be_limited_to_some_domains() {
    let mut chat = ENGINE.conversation_with(Some(&["restaurant".into()]), None).unwrap();
    play(&mut chat, &TRIP);
    assert!(
        chat.state().iter().all(|(domain, ..)| domain == "restaurant") && !chat.state().is_empty()
    );
    assert_fails(ENGINE.conversation_with(Some(&["bus".into()]), None), &["bus", "taxi"]);
}

#[test]
fn a_long_message_is_read_to_its_end() {
    let text = "It has been a long week, and there is much to tell. ".repeat(40)
        + "I need a train to Ely.";
    let update = ENGINE.conversation().user(&text).unwrap();
    let source = update.changes[0].source.as_ref().unwrap();
    assert_eq!((update.changes.len(), &text[source.start..source.end]), (1, "Ely"));
}

#[test]
fn an_empty_reply_leaves_the_question_open() {
    let lines = ["I need a train.", "> Where are you leaving from?", " ", "Ely"];
    assert_eq!(json(talk(&ENGINE, &lines).state()), json!({"train": {"departure": "ely"}}));
}

#[test]
fn a_refused_turn_changes_nothing() {
    let (mut chat, mut untouched) = (talk(&ENGINE, &TRIP[..2]), talk(&ENGINE, &TRIP[..2]));
    assert_fails(chat.user(&"x".repeat(limits::MESSAGE_BYTES + 1)), &["limit"]);
    assert_eq!(chat.messages(), untouched.messages());
    assert_eq!(play(&mut chat, &TRIP[2..]), play(&mut untouched, &TRIP[2..]));
}

#[test]
fn the_host_sets_canonical_values() {
    let mut chat = BIKES.conversation();
    let edits = [
        ("bike", "Electric Bikes"),
        ("count", "two"),
        ("pickup", "10:30"),
        ("insured", "no"),
        ("extras", "lock"),
        ("extras", "pump"),
        ("name", "Al"),
        ("shop", "dontcare"),
    ];
    edits.iter().for_each(|(slot, value)| chat.set("rental", slot, value).unwrap());
    chat.clear("rental", "name").unwrap();
    assert_fails(chat.set("rental", "pickup", "7"), &["07:00", "19:00"]);
    assert_fails(chat.set("rental", "bike", "unicycle"), &["unicycle", "bike"]);
    assert_fails(chat.set("rental", "price", "3"), &["request_only"]);
    assert_fails(chat.set("rental", "colour", "red"), &["colour"]);
    let rental = json!({"bike": "e-bike", "count": "2", "pickup": "10:30", "shop": "dontcare", "insured": "no", "extras": ["lock", "pump"]});
    assert_eq!(json(chat.state()), json!({"rental": rental}));
}

#[test]
fn a_closed_task_does_not_come_back() {
    let mut chat = talk(&ENGINE, &TRIP);
    let restaurant = json(chat.state())["restaurant"].clone();
    chat.close("train").unwrap();
    play(&mut chat, &["I need another train, to Ely."]);
    assert_eq!(
        json(chat.state()),
        json!({"restaurant": restaurant, "train": {"destination": "ely"}})
    );
}

#[test]
fn undo_goes_back_a_limited_way() {
    let mut chat = talk(&ENGINE, &["Hello."; limits::UNDO_TURNS + 2]);
    (0..limits::UNDO_TURNS).for_each(|_| chat.undo().unwrap());
    assert_fails(chat.undo(), &["no turn left"]);
    assert_eq!(chat.messages().len(), 2);
}

#[test]
fn undo_sheds_the_oldest_caches_and_no_state() {
    let chatter = format!("> {}", "Let me look that up for you, one moment please. ".repeat(5));
    let days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    let (mut chat, mut forks) = (talk(&ENGINE, &["A train to Ely, please."]), Vec::new());
    for day in days.iter().cycle().take(limits::UNDO_TURNS + 3) {
        play(&mut chat, &[&chatter]);
        forks.push(chat.clone());
        chat.user(&format!("Make it {day} instead.")).unwrap();
        assert!(chat.snapshot(turnstate::SnapshotForm::Full).unwrap().len() < 2_400_000);
    }
    let mut exact = Vec::new();
    for fork in forks.iter_mut().rev().take(limits::UNDO_TURNS) {
        chat.undo().unwrap();
        assert_eq!((chat.state(), chat.messages()), (fork.state(), fork.messages()));
        let mut again = chat.clone();
        let [ours, expected] = [&mut again, fork].map(|it| it.user("From Stevenage.").unwrap());
        exact.push(ours == expected);
        assert_eq!(json(again.state())["train"]["departure"], "stevenage");
        assert_eq!(again.state(), fork.state());
    }
    assert_eq!(exact[..2], [true, true]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 24, ..Default::default() })]

    #[test]
    fn undone_turns_and_forks_leave_no_trace(
        cut in 0..TRIP.len(),
        detour in prop::collection::vec("(\\PC{0,12}|Monday|a taxi to Ely|at 7|no| ){1,8}", 1..4),
    ) {
        let mut chat = talk(&ENGINE, &TRIP[..cut]);
        let mut fork = chat.clone();
        for text in &detour {
            chat.user(text).unwrap();
            chat.assistant(text).unwrap();
        }
        let expected = play(&mut fork, &TRIP[cut..]);
        detour.iter().for_each(|_| chat.undo().unwrap());
        prop_assert_eq!(play(&mut chat, &TRIP[cut..]), expected);
        prop_assert_eq!(chat.messages(), fork.messages());
    }
}

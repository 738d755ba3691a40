use crate::{ENGINE, assert_fails, talk};
use turnstate::{Skeleton, SkeletonOptions, StateModel};

const TRIP: [&str; 7] = [
    "Hello there.",
    "> Hello, how can I help?",
    "I need a train from Ely to Norwich.",
    "> Which day?",
    "On Friday.",
    "> There is one at noon.",
    "Thank you, goodbye.",
];
const EVERY_TURN: SkeletonOptions =
    SkeletonOptions { model: StateModel::Tracker, threshold: Some(2.0) };

fn places(skeleton: &Skeleton) -> Vec<usize> {
    skeleton.turns.iter().map(|turn| turn.message).collect()
}

#[test]
fn a_turn_is_kept_if_the_state_is_another_without_it() {
    let chat = talk(&ENGINE, &TRIP);
    let matters = |&at: &usize| {
        talk(&ENGINE, &[&TRIP[..at], &TRIP[at + 1..]].concat()).state() != chat.state()
    };
    let skeleton = chat.skeleton().unwrap();
    assert_eq!(places(&skeleton), Vec::from_iter((0..TRIP.len()).filter(matters)));
    assert_eq!(places(&skeleton), [2, 4]);
    // Of three clauses with four words each, two are left.
    assert_eq!((&*skeleton.turns[1].content, skeleton.turns[1].similarity), ("On Friday.", 0.8));
}

#[test]
fn the_median_is_taken_over_the_collection() {
    let all = |lines| talk(&ENGINE, lines).skeleton_with(EVERY_TURN).unwrap();
    let (wordy, terse) = (all(&TRIP), all(&["A train from Ely to Norwich."]));
    assert_eq!((wordy.turns.len(), terse.turns[0].similarity), (TRIP.len(), 0.0));
    assert_eq!(Skeleton::median([&wordy, &terse]), Some(1.0));
    assert_eq!(Skeleton::median([&terse]), Some(0.0));
    assert_eq!(Skeleton::median([]), None);
    assert_eq!(places(&wordy.under(0.7)), [2]);
}

#[test]
fn past_the_horizon_a_value_matters_until_it_is_replaced() {
    let start = ["I need a train to Norwich.", "The train should be on Monday."];
    let lines = [&start[..], &["Thanks."; 18], &["Make the train Friday instead."]].concat();
    assert_eq!(places(&talk(&ENGINE, &lines).skeleton().unwrap()), [0, 20]);
}

#[test]
fn bad_options_name_their_fault() {
    let chat = ENGINE.conversation();
    assert!(chat.skeleton().unwrap().turns.is_empty());
    let bart = SkeletonOptions { model: StateModel::Summarizer, threshold: None };
    assert_fails(chat.skeleton_with(bart), &["SAPT"]);
    assert_fails(
        chat.skeleton_with(SkeletonOptions { threshold: Some(f32::NAN), ..EVERY_TURN }),
        &["threshold"],
    );
}

use super::choose::combine;
use super::settings::Combine;
use super::wording::Answer::{None as Nothing, Slot};
use super::*;
use crate::prompt::Pack;
use crate::prompt::Vocabulary;
use crate::track::Focus;
use crate::track::Scene;
use crate::track::belief::Belief;
use crate::track::layout::Layout;
use crate::{Message, Role, Schema};

#[test]
fn a_vote_needs_a_majority_and_otherwise_takes_the_surest_template() {
    let sure = |slot, p: f32| vec![(Slot(slot), p), (Nothing, 1.0 - p)];
    let chosen = |votes: &[_], how| combine(votes, &[0.25; 4], how).remove(0).0;
    let majority = [sure(1, 0.51), sure(1, 0.51), sure(1, 0.51), vec![(Nothing, 1.0)]];
    assert_eq!(
        [Combine::Vote, Combine::Average].map(|how| chosen(&majority, how)),
        [Slot(1), Nothing]
    );
    let tie = [sure(1, 0.9), sure(1, 0.9), sure(2, 0.95), sure(2, 0.6)];
    assert_eq!([Combine::Vote, Combine::Average].map(|how| chosen(&tie, how)), [Slot(2), Slot(1)]);
}

#[test]
fn a_branch_sees_the_text_and_its_own_stem() {
    let mut pack = Pack::causal(&[7, 8]);
    let ends = [[1, 2], [1, 3], [4, 2]].map(|ids| pack.branch(1, &ids));
    assert_eq!((ends, pack.tokens.len()), ([3, 4, 6], 7));
    let seen = |from| Vec::from_iter((0..7).filter(|&at| pack.distances(from)[at] == 0.0));
    assert_eq!([0, 4, 6].map(seen), [vec![0], vec![0, 1, 2, 4], vec![0, 1, 5, 6]]);
    assert_eq!(ends.map(|at| pack.tokens[at][1]), [3; 3]);
}

/// What the last of `turns`, each an assistant's message and a user's, asks the model about.
fn offered(turns: &[[&str; 2]], free: bool) -> Vec<String> {
    let schema = Schema::from_json(include_str!("../../../models/tracker/schema.json")).unwrap();
    let focus = Focus::new(Layout::new(schema).unwrap(), [].into(), None).unwrap();
    let tokenizer = include_bytes!("../../../models/summarizer/tokenizer.json");
    let packer = Packer::gpt(Vocabulary::new(tokenizer).unwrap()).unwrap();
    let (mut belief, mut messages, mut texts) = (Belief::default(), Vec::new(), Vec::new());
    let day = focus.layout.schema.slot("hotel", "day").unwrap();
    belief.apply(&focus.layout.assignment(day, "monday", None).unwrap());
    for turn in turns {
        let said = [Role::Assistant, Role::User].into_iter().zip(turn);
        messages.extend(said.map(|(role, text)| Message::new(role, text).unwrap()));
        let packs =
            focus.layout.packs(&packer, &focus.scope, &messages, messages.len() - 2, None).unwrap();
        let scene = Scene { packer: &packer, focus: &focus, messages: &messages, today: None };
        texts = offers::collect(scene, &mut belief, &packs[0], free)
            .into_iter()
            .map(|it| it.text)
            .collect();
        belief.turn += 1;
    }
    texts
}

#[test]
fn values_come_from_gazetteers_cues_and_earlier_turns() {
    let cases: [(&[[&str; 2]], &[&str]); 11] = [
        (
            &[["North or east?", "East, the east. Not too expensive."]],
            &["east", "not expensive", "north"],
        ),
        (&[["", "I don't want a guesthouse"]], &["not guesthouse"]),
        (&[["", "no a guesthouse"]], &["guesthouse"]),
        (&[["Is Friday good?", "No Sunday is better"]], &["sunday", "friday"]),
        (&[["", "It needs wi-fi, but no free parking"]], &["no parking", "internet"]),
        (&[["Which area?", "That is not important"]], &["dontcare"]),
        (&[["", "A restaurant that I want and need"]], &[]),
        (&[["", "A table for just me"]], &["1"]),
        (&[["", "A train on the same day"]], &["monday"]),
        (&[["Try Worth House.", "Where is it?"], ["In town.", "Book it"]], &["worth house"]),
        (&[["", "Somewhere quiet near Zaragoza Square"]], &["monday"]),
    ];
    for (turns, expected) in cases {
        assert_eq!(offered(turns, false), expected, "{turns:?}");
    }
}

#[test]
fn free_slots_also_get_names_adjectives_and_dates() {
    for (text, expected) in [
        ("Actually, somewhere quiet and not cold, please", &["not cold", "quiet"][..]),
        ("Send it to 12 Elm Street for Ana de Souza", &["12 elm street", "ana de souza"]),
        ("Something lovely and expensive, tomorrow", &["expensive", "tomorrow"]),
    ] {
        let mut found = offered(&[["", text]], true);
        found.retain(|it| it.parse::<u32>().is_err() && !it.contains(':'));
        found.sort();
        assert_eq!(found, expected, "{text}");
    }
}

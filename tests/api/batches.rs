use crate::{BIKES, ENGINE, assert_fails, fixture, talk};
use turnstate::{Conversation, Engine, limits};

#[test]
fn a_batch_gives_what_one_by_one_gives() {
    let long = "I would like a cheap hotel in the north. ".repeat(30);
    // The first two have one shape at each turn, and so share a pass.
    let scripts = [
        ["A train to Ely", "On Friday", "For 2 people"],
        ["A train to Norwich", "On Monday", "For 5 people"],
        ["", &long, "With parking"],
        ["Thai food, please", "", "In the centre"],
    ];
    let next_word = Engine::builder().model(fixture("next-word")).build().unwrap();
    for engine in [&*ENGINE, &next_word] {
        let mut together = vec![engine.conversation(); scripts.len()];
        let mut alone = together.clone();
        for turn in 0..3 {
            let texts = scripts.map(|script| script[turn]);
            let updates = engine.user_batch(together.iter_mut().zip(texts)).unwrap();
            let one = |(chat, text): (&mut Conversation, _)| chat.user(text).unwrap();
            assert_eq!(updates, Vec::from_iter(alone.iter_mut().zip(texts).map(one)));
        }
    }
}

#[test]
fn a_batch_applies_to_all_or_to_none() {
    let (mut first, mut second) = (talk(&ENGINE, &["A train to Ely"]), ENGINE.conversation());
    let huge = "a".repeat(limits::MESSAGE_BYTES + 1);
    assert_fails(ENGINE.user_batch([(&mut first, "On Friday"), (&mut second, &*huge)]), &["limit"]);
    let foreign = [(&mut first, "On Friday"), (&mut BIKES.conversation(), "A tandem")];
    assert_fails(ENGINE.user_batch(foreign), &["conversation 1", "another engine"]);
    assert_eq!((first.messages().len(), second.messages().len()), (1, 0));
    assert!(ENGINE.user_batch([]).unwrap().is_empty());
}

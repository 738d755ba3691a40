//! A tiny BART that has learned the fixture's dialogues by heart, under three soft prompts.

use crate::{ENGINE, assert_fails, fixture, fixture_dialogues, play};
use turnstate::{Conversation, Engine, EngineBuilder, SkeletonOptions, StateModel};

fn builder() -> EngineBuilder {
    Engine::builder().model(fixture("slot-head")).summarizer(fixture("sapt"))
}

fn played(engine: &Engine, dialogue: usize) -> Conversation {
    let dialogue = &fixture_dialogues()[dialogue];
    let mut chat = engine.conversation_with(None, dialogue.reference_date()).unwrap();
    dialogue.messages().iter().for_each(|message| _ = chat.push(message).unwrap());
    chat
}

#[test]
fn prompts_swap_by_name_or_by_file() {
    for engine in [builder().build().unwrap(), builder().beams(1).build().unwrap()] {
        let text = |engine: &Engine| played(engine, 0).summary().unwrap().text;
        for prompt in ["polite".into(), fixture("sapt/polite.safetensors")] {
            let polite = engine.with_prompt(prompt).unwrap();
            assert_eq!(text(&polite), "Maria would like oolong. It comes with milk.");
        }
        assert_eq!(text(&engine), "The user wants 2 cups of oolong for maria.");
    }
}

#[test]
fn a_refused_value_is_stated_only_with_the_check_off() {
    let checked = played(&builder().build().unwrap(), 2).summary().unwrap();
    assert!(checked.plain && checked.text.contains("earl grey") && !checked.text.contains("assam"));
    let unchecked = builder().setting("summarizer.checked", false).build().unwrap();
    assert_eq!(played(&unchecked, 2).summary().unwrap().text, "The user wants assam.");
}

#[test]
fn the_state_prompt_finds_skeletons_and_stops_at_the_separator() {
    let engine = builder().setting("summarizer.checked", false).build().unwrap();
    let chat = played(&engine.with_prompt("state").unwrap(), 2);
    assert_eq!(chat.summary().unwrap().text, "Tea blend is earl grey, tea iced is no.");
    let skeleton =
        chat.skeleton_with(SkeletonOptions { model: StateModel::Summarizer, threshold: None });
    assert_eq!(Vec::from_iter(skeleton.unwrap().turns.iter().map(|it| it.message)), [2]);
}

#[test]
fn a_long_dialogue_is_reduced_and_says_so() {
    let engine = builder().build().unwrap();
    let mut chat = played(&engine, 2);
    assert!(!chat.summary().unwrap().reduced);
    play(&mut chat, &["> Anything else?"; 60]);
    let summary = chat.summary().unwrap();
    assert!(summary.reduced && summary.text.contains("earl grey"), "{summary:?}");
    let bart = SkeletonOptions { model: StateModel::Summarizer, threshold: None };
    assert_fails(chat.skeleton_with(bart), &["tokens", "limit"]);
}

#[test]
fn a_bad_prompt_names_its_fault() {
    let (engine, folder) = (builder().build().unwrap(), tempfile::tempdir().unwrap());
    assert_fails(engine.with_prompt("rude"), &["rude", "brief, polite, state"]);
    assert_fails(ENGINE.with_prompt("brief"), &["no soft prompt"]);
    let file = folder.path().join("own.safetensors");
    assert_fails(engine.with_prompt(&file), &["cannot read"]);
    let whole = std::fs::read(fixture("sapt/brief.safetensors")).unwrap();
    std::fs::write(&file, &whole[..whole.len() - 2]).unwrap();
    assert_fails(engine.with_prompt(&file), &["not a prompt"]);
}

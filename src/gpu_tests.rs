//! The GPU's graphs, bindings and profiles, against the CPU's results. Each test is rehearsed on
//! the CPU provider, where every input is also checked against TensorRT's profile. `make test-gpu`
//! runs them on CUDA and TensorRT.

use crate::{Conversation, Device, Engine, EngineBuilder, SnapshotForm, Update};
use std::time::Instant;

const TRIP: [&str; 7] = [
    "I need a cheap guesthouse in the north with free parking, for 3 people and 3 nights.",
    "From Tuesday, please. Could you also send me the postcode and the phone number?",
    "I also need a train from Norwich to Cambridge on Tuesday, arriving by 17:45.",
    "And a restaurant with Thai food in the centre of town, if there is one that you know of.",
    "Book a table for 4 people on Wednesday at 19:30, and tell me the reference number, please.",
    "Sorry, make the table Thursday instead.",
    "I would like to visit a museum in the west as well.",
];
const TEA: [&str; 2] = ["Two cups of assam for Maria", "3 cups and 3 tables"];

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/format-1/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The CPU's engine, and the one under test.
fn pair(builder: EngineBuilder, device: Device) -> [Engine; 2] {
    let tested =
        EngineBuilder { rehearsal: device == Device::Cpu, ..builder.clone() }.device(device);
    [builder, tested].map(|it| it.build().unwrap())
}

#[track_caller]
fn assert_close(a: &Update, b: &Update, tolerance: f32) {
    let values = |it: &Update| {
        Vec::from_iter(it.changes.iter().map(|it| (it.slot.clone(), it.value.clone())))
    };
    assert_eq!(values(a), values(b));
    let mut gaps =
        a.changes.iter().zip(&b.changes).map(|(a, b)| (a.confidence - b.confidence).abs());
    assert!(gaps.all(|gap| gap <= tolerance), "{a}\n{b}");
}

/// Half precision against int8 is looser than one graph against itself.
const ACROSS: f32 = 0.15;
const WITHIN: f32 = 0.01;

fn turns_and_summaries_agree(device: Device) {
    let next_word = || Engine::builder().model(fixture("next-word")).summarizer(fixture("sapt"));
    for (builder, lines) in [
        (Engine::builder(), &TRIP[..]),
        (next_word(), &TEA[..1]),
        (next_word().setting("method", "baseline"), &TEA[..1]),
    ] {
        let mut chats = pair(builder, device).map(|engine| engine.conversation());
        for (turn, line) in lines.iter().enumerate() {
            let [ours, theirs] = chats.each_mut().map(|chat| {
                let start = Instant::now();
                (chat.user(line).unwrap(), start.elapsed())
            });
            println!("a turn: {:.2?} on the CPU, {:.2?} on {device}", ours.1, theirs.1);
            assert_close(&ours.0, &theirs.0, ACROSS);
            if turn == 0 {
                assert_eq!(chats[0].summary().unwrap(), chats[1].summary().unwrap());
            }
        }
    }
}

fn a_resident_cache_equals_an_uploaded_one(device: Device) {
    let next_word = Engine::builder().model(fixture("next-word"));
    for (builder, lines) in [(Engine::builder(), TRIP.to_vec()), (next_word, TEA.repeat(50))] {
        let [_, engine] = pair(builder, device);
        let mut chat = engine.conversation();
        for line in lines {
            let mut copy = engine.restore(&chat.snapshot(SnapshotForm::Full).unwrap()).unwrap();
            assert_close(&chat.user(line).unwrap(), &copy.user(line).unwrap(), WITHIN);
        }
    }
}

fn a_padded_batch_equals_one_by_one(device: Device) {
    let [_, engine] = pair(Engine::builder(), device);
    let taxis = engine.conversation_with(Some(&["taxi".into(), "train".into()]), None).unwrap();
    let mut chats = [engine.conversation(), engine.conversation(), taxis];
    for (turn, line) in TRIP[..3].iter().enumerate() {
        let (mut alone, lines) = (chats.clone(), [line, TRIP[turn + 3], TRIP[2]]);
        let updates = engine.user_batch(chats.iter_mut().zip(lines)).unwrap();
        for ((chat, line), update) in alone.iter_mut().zip(lines).zip(&updates) {
            assert_close(&chat.user(line).unwrap(), update, WITHIN);
        }
    }
}

fn the_largest_inputs_fit_the_profiles(device: Device) {
    let names = (0..8).map(|it| format!(r#"{{"value": "the old inn {it}", "synonyms": ["inn"]}}"#));
    let names = format!("[{}]", Vec::from_iter(names).join(","));
    let fill = |chat: &mut Conversation, word: &str| {
        chat.assistant(&word.repeat(80)).and_then(|()| chat.user(&word.repeat(90))).unwrap();
    };
    let [_, engine] = pair(Engine::builder().beams(crate::limits::BEAMS), device);
    let mut chat = engine.with_entities("hotel", &names).unwrap().conversation();
    fill(&mut chat, "inn ");
    let mut crowd = vec![engine.conversation(); 17];
    assert_eq!(engine.user_batch(crowd.iter_mut().map(|chat| (chat, "Hi"))).unwrap().len(), 17);

    let ensemble = Engine::builder().model(fixture("next-word")).summarizer(fixture("sapt"));
    let [_, engine] =
        pair(ensemble.setting("weights", [1, 1, 1, 1]).beams(crate::limits::BEAMS), device);
    let mut chat = engine.conversation();
    (0..6).for_each(|_| fill(&mut chat, "2 assam "));
    chat.set("tea", "blend", "assam").unwrap();
    assert!(chat.summary().unwrap().reduced);
}

macro_rules! on_each_device {
    ($($test:ident),*) => {$(
        mod $test {
            use crate::Device;

            #[test]
            fn rehearsed() {
                super::$test(Device::Cpu);
            }

            #[test]
            #[ignore = "needs an NVIDIA GPU"]
            fn on_cuda() {
                super::$test(Device::Cuda);
            }

            #[test]
            #[ignore = "needs an NVIDIA GPU and TensorRT"]
            fn on_tensorrt() {
                super::$test(Device::TensorRt);
            }
        }
    )*};
}

on_each_device!(
    turns_and_summaries_agree,
    a_resident_cache_equals_an_uploaded_one,
    a_padded_batch_equals_one_by_one,
    the_largest_inputs_fit_the_profiles
);

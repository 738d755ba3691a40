use crate::{BIKES, ENGINE, assert_fails, fixture, json, play, talk};
use once_cell::sync::Lazy;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use turnstate::SnapshotForm::{Full, Small};
use turnstate::{Conversation, Engine, Schema, limits};

static TINY: Lazy<[Engine; 2]> = Lazy::new(|| {
    ["slot-head", "next-word"].map(|kind| Engine::builder().model(fixture(kind)).build().unwrap())
});

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(fixture(name)).unwrap()
}

fn round_trip(engine: &Engine, chat: &Conversation, form: turnstate::SnapshotForm) -> Conversation {
    engine.restore(&chat.snapshot(form).unwrap()).unwrap()
}

fn with_schema(edit: impl FnOnce(&mut Value)) -> Engine {
    let mut schema: Value = serde_json::from_slice(&stored("slot-head/schema.json")).unwrap();
    edit(&mut schema);
    let schema = Schema::from_json(&schema.to_string()).unwrap();
    Engine::builder().model(fixture("slot-head")).schema(schema).build().unwrap()
}

#[test]
fn what_format_1_stored_opens_whole() {
    let schema = || Schema::from_file(fixture("schema.json")).unwrap();
    let own = Engine::builder().model(fixture("slot-head")).schema(schema()).build().unwrap();
    let newer = Engine::builder().schema(schema()).build().unwrap();
    for (engine, name) in
        [&own, &newer, &TINY[1]].into_iter().flat_map(|it| [(it, "full"), (it, "small")])
    {
        let mut chat = engine.restore(&stored(&format!("{name}.snapshot"))).unwrap();
        let mut expected = json!({"tea": {"blend": "assam", "cups": "2", "extras": ["milk"],
            "day": "2027-03-02", "name": "Maria", "voucher": "TT-204"}});
        assert_eq!((json(chat.state()), chat.messages().len()), (expected.clone(), 6));

        let mut edited = chat.clone();
        edited.set("tea", "blend", "Sencha").unwrap();
        edited.set("tea", "day", "today").unwrap();
        assert_eq!(json(edited.state())["tea"]["day"], "2027-03-01");
        edited.undo().unwrap();
        assert_eq!(json(edited.state())["tea"]["extras"], json!(["milk", "honey"]));

        chat.user("Yes please, iced").unwrap();
        (expected["tea"]["blend"], expected["tea"]["iced"]) = (json!("oolong"), json!("yes"));
        if std::ptr::eq(engine, &newer) {
            assert_eq!(json(chat.state())["tea"]["voucher"], "TT-204");
        } else {
            assert_eq!(json(chat.state()), expected, "{name}");
        }
    }
}

#[test]
fn a_schema_may_grow_and_may_not_lose_what_is_stored() {
    let grown = with_schema(|schema| {
        let tea = schema["domains"]["tea"].take();
        schema["domains"] = json!({"cake": {"slots": {"kind": {"type": "cake"}}}, "tea": tea});
        schema["entities"].as_object_mut().unwrap().shift_insert(
            0,
            "cake".into(),
            json!(["scone"]),
        );
    });
    let shrunk =
        with_schema(|it| _ = it["domains"]["tea"]["slots"].as_object_mut().unwrap().remove("cups"));
    let single =
        with_schema(|it| it["domains"]["tea"]["slots"]["extras"]["multiple"] = json!(false));
    for bytes in ["full.snapshot", "small.snapshot"].map(stored) {
        let [mut old, mut new] = [&TINY[0], &grown].map(|engine| engine.restore(&bytes).unwrap());
        play(&mut old, &["Yes please, iced"]);
        play(&mut new, &["Yes please, iced"]);
        assert_eq!(old.state(), new.state());
        assert_fails(shrunk.restore(&bytes), &["\"cups\"", "the schema lacks"]);
        assert_fails(single.restore(&bytes), &["multiple", "\"extras\""]);
    }
}

#[test]
fn every_cut_and_every_flipped_byte_is_an_error() {
    for sound in ["full.snapshot", "small.snapshot"].map(stored) {
        for at in 0..sound.len() {
            let mut flipped = sound.clone();
            flipped[at] ^= 1 << (at % 8);
            assert_fails(TINY[0].restore(&flipped), &["snapshot"]);
            assert_fails(TINY[0].restore(&sound[..at]), &["snapshot"]);
        }
    }
    assert_fails(TINY[0].restore(b"turnstat\x02\0\0\0"), &["format 2", "upgrade"]);
    assert_fails(TINY[0].restore(&vec![0; limits::SNAPSHOT_BYTES + 1]), &["over the limit"]);
}

#[test]
fn a_snapshot_with_a_right_hash_is_still_checked() {
    let sound = stored("full.snapshot");
    let length = u32::from_le_bytes(sound[12..16].try_into().unwrap()) as usize;
    let (head, numbers) = sound[16..sound.len() - 32].split_at(length);
    for (pointer, value) in [
        ("/undo/0", json!(9)),
        ("/states", json!([])),
        ("/states/3/unread", json!(7)),
        ("/states/3/held/0/3", json!([])),
        ("/outline/salient/2", json!(6)),
        ("/cache/passes/0", json!(vec![1; 9999])),
        ("/cache/candidates/0/2/end", json!(999)),
        ("/cache/candidates/0/3", json!(99)),
        ("/cache/uses/3/0/0", json!(99)),
        ("/cache/uses/3/1/0", json!(99)),
    ] {
        let mut json: Value = serde_json::from_slice(head).unwrap();
        *json.pointer_mut(pointer).expect(pointer) = value;
        let json = json.to_string();
        let body =
            [&sound[..12], &(json.len() as u32).to_le_bytes(), json.as_bytes(), numbers].concat();
        assert_fails(
            TINY[0].restore(&[&body[..], blake3::hash(&body).as_bytes()].concat()),
            &["damaged"],
        );
    }
}

#[test]
fn a_small_snapshot_remembers_an_open_offer_and_not_what_the_host_took_back() {
    let lines = ["I want Thai food.", "> How about Bangkok City?", "What is their address?"];
    let chat = talk(&ENGINE, &lines[..2]);
    assert!(chat.snapshot(Small).unwrap().len() < 1000);
    let mut later = round_trip(&ENGINE, &chat, Small);
    later.user("Yes, book it for 2 people.").unwrap();
    assert_eq!(json(later.state())["restaurant"]["name"], "bangkok city");

    let mut chat = talk(&BIKES, &["A tandem for Friday, please."]);
    chat.close("rental").unwrap();
    let mut later = round_trip(&BIKES, &chat, Small);
    assert_eq!(later.user("The same again").unwrap(), chat.user("The same again").unwrap());
}

/// Does one thing to a conversation, and says what came of it.
fn act(chat: &mut Conversation, (kind, text): &(u8, String)) -> String {
    let outcome = match kind {
        0 => format!("{:?}", chat.undo()),
        1 => format!("{:?}", chat.close("tea")),
        2 => format!("{:?}", chat.clear("tea", "blend")),
        3 => format!("{:?}", chat.set("tea", "name", text)),
        4 => format!("{:?}", chat.add_entities("blend", text)),
        5 | 6 => format!("{:?}", chat.assistant(text)),
        _ => format!("{:?}", chat.user(text)),
    };
    format!("{outcome} {} {:?}", chat.state(), chat.messages())
}

fn acts() -> impl Strategy<Value = Vec<(u8, String)>> {
    prop::collection::vec(
        (0..14u8, "(\\PC{0,6}|assam|3 cups|no honey|milk|for Maria|yes| ){0,6}"),
        0..16,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 96, ..Default::default() })]

    #[test]
    fn a_full_snapshot_goes_on_exactly(kind in 0..2usize, before in acts(), after in acts(), cold: bool) {
        let (engine, mut chat) = (&TINY[kind], TINY[kind].conversation());
        before.iter().for_each(|it| _ = act(&mut chat, it));
        if cold {
            chat = round_trip(engine, &chat, Small);
        }
        let mut restored = round_trip(engine, &chat, Full);
        for it in &after {
            prop_assert_eq!(act(&mut restored, it), act(&mut chat, it));
        }
        prop_assert_eq!(restored.snapshot(Full).unwrap(), chat.snapshot(Full).unwrap());
    }

    #[test]
    fn a_small_snapshot_keeps_the_state_of_every_turn_to_undo(kind in 0..2usize, before in acts()) {
        let mut chat = TINY[kind].conversation();
        before.iter().for_each(|it| _ = act(&mut chat, it));
        let mut restored = round_trip(&TINY[1 - kind], &chat, Small);
        prop_assert_eq!(restored.state(), chat.state());
        restored.clone().user("3 cups").unwrap();
        for _ in 0..=limits::UNDO_TURNS {
            prop_assert_eq!(act(&mut restored, &(0, String::new())), act(&mut chat, &(0, String::new())));
        }
    }
}

#[test]
fn the_embedded_model_goes_on_exactly_after_each_turn() {
    let (mut chat, mut bytes) =
        (ENGINE.conversation(), ENGINE.conversation().snapshot(Full).unwrap());
    for line in include_str!("../../examples/trip.txt").lines().filter(|it| !it.starts_with('/')) {
        let (line, mut restored) =
            (line.replace("assistant: ", "> "), ENGINE.restore(&bytes).unwrap());
        assert_eq!(play(&mut restored, &[&line]), play(&mut chat, &[&line]));
        bytes = restored.snapshot(Full).unwrap();
    }
    assert_eq!(ENGINE.restore(&bytes).unwrap().summary().unwrap(), chat.summary().unwrap());
    assert!(bytes.len() < 2_500_000 && chat.snapshot(Small).unwrap().len() < 16_000);
}

//! Each method of the next-word read-out, on a tiny GPT-2 that has learned three dialogues.

use crate::{assert_fails, fixture, fixture_dialogues, json, play, talk};
use serde_json::{Value, json};
use turnstate::metrics::{Report, Trial};
use turnstate::{Engine, EngineBuilder, Schema, SnapshotForm, Update};

fn builder(settings: Value) -> EngineBuilder {
    let builder = Engine::builder().model(fixture("next-word"));
    let settings = settings.as_object().unwrap().iter();
    settings.fold(builder, |builder, (name, value)| builder.setting(name, value.clone()))
}

fn engine(settings: Value) -> Engine {
    builder(settings).build().unwrap()
}

fn first(settings: Value) -> Update {
    engine(settings).conversation().user("Two cups of assam for Maria").unwrap()
}

fn confidence(settings: Value, slot: &str) -> f32 {
    first(settings).changes.iter().find(|change| change.slot == slot).unwrap().confidence
}

#[test]
fn each_method_tracks_what_it_learned() {
    for settings in [
        json!({}),
        json!({"weights": [1, 0, 0, 0]}),
        json!({"weights": [1, 1, 1, 1]}),
        json!({"weights": [1, 1, 1, 1], "combine": "vote"}),
        json!({"method": "baseline"}),
        json!({"method": "baseline", "slots": "free", "top_k": 5, "top_p": 0.5}),
    ] {
        let (engine, mut report) = (engine(settings.clone()), Report::default());
        for dialogue in fixture_dialogues() {
            report.add(&Trial::run(&engine, &dialogue, false).unwrap());
        }
        let figures = report.figures();
        assert_eq!((&figures["jga"], &figures["turns"]), (&json!(100.0), &json!(8)), "{settings}");
        assert_eq!(figures.contains_key("jga_star"), settings["method"].is_null());
    }
}

#[test]
fn an_ensemble_in_one_pass_is_the_weighted_average_of_its_templates() {
    // This bias leaves the model unsure enough for the templates to differ.
    let with = |weights: [f32; 4]| confidence(json!({"weights": weights, "keep_bias": 12}), "cups");
    let alone: [f32; 4] =
        std::array::from_fn(|n| with(std::array::from_fn(|it| f32::from(it == n))));
    let average: f32 = alone.iter().zip([0.1, 0.2, 0.3, 0.4]).map(|(p, weight)| p * weight).sum();
    assert!((with([1.0, 2.0, 3.0, 4.0]) - average).abs() < 1e-4);
    assert!(alone.iter().any(|own| (own - average).abs() > 1e-3), "{alone:?}");
}

#[test]
fn free_slots_need_no_list() {
    let schema = r#"{"domains": {"tea": {"slots": {"blend": {"type": "blend"}}}}, "entities": {"blend": ["assam"]}}"#;
    let state = |settings| {
        let engine = builder(settings).schema(Schema::from_json(schema).unwrap()).build().unwrap();
        let chat = talk(&engine, &["Two cups of assam for Maria"]);
        let restored = engine.restore(&chat.snapshot(SnapshotForm::Small).unwrap()).unwrap();
        assert_eq!(restored.state(), chat.state());
        json(chat.state())["tea"].clone()
    };
    assert_eq!(state(json!({})), json!({"blend": "assam"}));
    assert_eq!(state(json!({"method": "baseline"})), json!({"blend": "assam"}));
    assert_eq!(state(json!({"slots": "free"}))["name"], "Maria");
    let free = builder(json!({"slots": "free"})).schema(Schema::from_json(schema).unwrap());
    let mut chat = talk(&free.build().unwrap(), &["Two cups of assam for Maria"]);
    chat.clear("tea", "name").unwrap();
    assert_fails(chat.clear("tea", "name"), &["no slot"]);
    let written = state(json!({"method": "baseline", "slots": "free"}));
    assert_eq!(written, json!({"blend": "assam", "cups": "2", "name": "maria"}));
}

#[test]
fn sampling_follows_its_seed() {
    let states = |seed: u64| {
        let engine =
            engine(json!({"method": "baseline", "slots": "free", "top_k": 50, "seed": seed}));
        ["Which honey for 3?", "oolong and tables, Maria", "no cups"]
            .map(|it| talk(&engine, &[it]).state())
    };
    assert_eq!(states(1), states(1));
    assert!((2..8).any(|seed| states(seed) != states(1)));
}

#[test]
fn the_baseline_leaves_what_the_host_set() {
    let mut chat = talk(&engine(json!({"method": "baseline"})), &["3 cups and 3 tables"]);
    chat.set("tea", "cups", "5").unwrap();
    play(&mut chat, &["> Which tea?", "I don't mind"]);
    assert_eq!(
        json(chat.state()),
        json!({"tea": {"blend": "dontcare", "cups": "5", "tables": "3"}})
    );
}

#[test]
fn demonstrations_are_read_first_and_kept_by_the_engine() {
    let shown = |count: usize| json!({"demonstrations": count});
    let [none, five, eight] = [0, 5, 8].map(|count| confidence(shown(count), "blend"));
    assert!(none != five && five != eight && none != eight);
    let size =
        |count| talk(&engine(shown(count)), &["Hello"]).snapshot(SnapshotForm::Full).unwrap().len();
    assert_eq!(size(8), size(0));
}

#[test]
fn a_conversation_outlasts_the_positions() {
    let engine = engine(json!({"demonstrations": 5}));
    let mut chat = talk(&engine, &["Two cups of assam for Maria"]);
    let mut sizes = Vec::new();
    for _ in 0..150 {
        play(&mut chat, &["> Anything else? Anything else?", "Hello hello hello"]);
        sizes.push(chat.snapshot(SnapshotForm::Full).unwrap().len());
    }
    assert!(sizes.windows(2).filter(|pair| pair[1] < pair[0]).count() >= 2);
    assert_eq!(json(chat.state())["tea"]["blend"], "assam");

    // Its many prompts take several runs of the graph.
    let numbers: Vec<_> = (1..600).map(|number| number.to_string()).collect();
    let mut restored = engine.restore(&chat.snapshot(SnapshotForm::Full).unwrap()).unwrap();
    assert_eq!(
        chat.user(&numbers.join(", ")).unwrap(),
        restored.user(&numbers.join(", ")).unwrap()
    );
}

#[test]
fn bad_settings_name_their_fault() {
    let cases: [(_, &[&str]); 7] = [
        (json!({"combin": "vote"}), &["bad settings", "combin"]),
        (json!({"combine": "poll"}), &["poll", "vote"]),
        (json!({"weights": [0, 0, 0, 0]}), &["4 weights"]),
        (json!({"templates": ["[s] = [v]"], "weights": [1]}), &["template", "[s]"]),
        (json!({"demonstrations": 3}), &["[5, 8]"]),
        (json!({"top_p": 0}), &["top_p"]),
        (json!({"positions": 300}), &["no room"]),
    ];
    for (settings, words) in cases {
        assert_fails(builder(settings).build(), words);
    }
}

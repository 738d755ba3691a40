use crate::assert_fails;
use crate::cli::run;
use serde_json::{Value, json};
use turnstate::Dialogue;

fn imported(file: Value) -> Value {
    Dialogue::import(&file).unwrap().remove(0).into_json()
}

fn multiwoz() -> Value {
    let metadata = json!({
        "hotel": {"book": {"booked": [{"name": "x"}], "stay": "2", "day": ""},
                  "semi": {"pricerange": "cheap|moderate", "area": "do n't care", "parking": "free", "name": "not mentioned"}},
        "hospital": {"semi": {"department": "acute"}}});
    let log = json!([{"text": "It does n't matter , thanks .", "metadata": {}}, {"text": "OK", "metadata": metadata}]);
    json!({"A1.json": {"log": log}, "A2.json": {"log": log}})
}

fn todsum() -> Value {
    json!([{"dialog_id": "A1.json", "text": ["Hi", "Yes?", "By 9", "OK"], "summary": ["one.", "two."],
            "dst": {"train": {"book": {}, "semi": {"arriveBy": "09:00"}}}}])
}

#[test]
fn multiwoz_gets_the_default_schemas_names() {
    let state = json!({"hotel": {"price": ["cheap", "moderate"], "area": "dontcare", "parking": "yes", "stay": "2"}});
    let messages = json!([{"role": "user", "content": "It doesn't matter, thanks.", "state": state},
        {"role": "assistant", "content": "OK"}]);
    assert_eq!(imported(multiwoz()), json!({"id": "A1", "messages": messages}));
    let summarised = imported(todsum());
    assert_eq!(summarised["messages"][2]["state"], json!({"train": {"arrive": "09:00"}}));
    assert_eq!(summarised["summary"], "one. two.");
}

#[test]
fn sgd_states_add_up_over_services() {
    let turn = |service: &str, slot: &str, intent: &str| {
        let state = json!({"active_intent": intent, "requested_slots": [slot], "slot_values": {slot: ["a", "b"]}});
        let spans = json!([{"slot": slot, "start": 0, "exclusive_end": 1}, {"slot": slot, "copy_from": "x"}]);
        json!({"speaker": "USER", "utterance": "a", "frames": [{"service": service, "slots": spans, "state": state}]})
    };
    let file = |id: &str, turns: [Value; 2]| json!([{"dialogue_id": id, "services": ["A_1", "B_1"], "turns": turns}]);
    let sgd = imported(file("1_0", [turn("A_1", "x", "Find"), turn("B_1", "y", "NONE")]));
    assert_eq!(sgd["domains"], json!(["A_1", "B_1"]));
    assert_eq!(
        sgd["messages"][1],
        json!({"role": "user", "content": "a", "spans": [["B_1", "y", 0, 1]], "intents": {"B_1": "NONE"},
               "state": {"A_1": {"x": ["a", "b"]}, "B_1": {"y": ["a", "b"]}}, "requested": {"B_1": ["y"]}})
    );
    let turns = [turn("hotel", "hotel-bookday", "book_hotel"), turn("bus", "bus-day", "NONE")];
    let multiwoz = imported(file("A1.json", turns));
    assert_eq!(multiwoz["messages"][1]["state"], json!({"hotel": {"day": ["a", "b"]}}));
    assert_eq!((&multiwoz["id"], &multiwoz["domains"]), (&json!("A1"), &Value::Null));
}

#[test]
fn soloist_beliefs_are_parsed() {
    let state = |belief: &str| {
        let record =
            json!({"history": ["user : at 9:30"], "belief": belief, "reply": "system : OK"});
        imported(json!([record]))["messages"][0]["state"].take()
    };
    assert_eq!(state("belief : "), json!({}));
    assert_eq!(
        state("belief : name = Jo ; time = 9:30"),
        json!({"general": {"name": "Jo", "time": "9:30"}})
    );
    assert_eq!(
        state("belief : taxi leaveat = 9:30 ; junk ; departure = ely | hotel pricerange = cheap"),
        json!({"taxi": {"leave": "9:30", "departure": "ely"}, "hotel": {"price": "cheap"}})
    );
    assert_fails(Dialogue::import(&json!([{"messages": []}])), &["record 1", "layout"]);
}

#[test]
fn convert_adds_summaries_and_follows_lists() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: String| {
        std::fs::write(folder.path().join(name), format!("\u{feff}{text}")).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    };
    let (data, summaries) =
        (file("data", multiwoz().to_string()), file("sums", todsum().to_string()));
    let list = file("list", "A1.json\r\n".into());
    let kept = run(&["convert", &data, "--summaries", &summaries, "--only", &list], "").lines();
    assert_eq!((kept.len(), &kept[0]["summary"]), (1, &json!("one. two.")));
    assert_eq!(run(&["convert", &data, "--without", &list], "").lines()[0]["id"], "A2");
    assert!(run(&["convert", &list], "").err.contains("not valid JSON"));
}

#[test]
fn a_sample_is_seeded_nested_and_single_domain() {
    let dialogue = |id: usize| {
        let states = [
            json!({"a": {"s": "1"}}),
            json!({"b": {"s": "1"}}),
            json!({"a": {"s": "1"}, "b": {"s": "1"}}),
        ];
        format!(
            "{}\n",
            json!({"id": id, "messages": [{"role": "user", "content": "", "state": states[id % 3]}]})
        )
    };
    let ids = |file: String, count: &str, seed: &str| -> Vec<u64> {
        let lines = run(&["sample", "--per-domain", count, "--seed", seed], &file).lines();
        lines.iter().map(|line| line["id"].as_u64().unwrap()).collect()
    };
    let file = || (0..60).map(dialogue).collect::<String>();
    let small = ids(file(), "2", "1");
    assert_eq!(Vec::from_iter(small.iter().map(|id| id % 3)), [0, 0, 1, 1]);
    assert_eq!(small, ids((0..60).rev().map(dialogue).collect(), "2", "1"));
    assert!(small.iter().all(|id| ids(file(), "5", "1").contains(id)));
    assert_eq!(
        run(&["sample", "--ids", "--per-domain", "2", "--seed", "1"], &file()).lines(),
        [json!(small)]
    );
    assert_ne!(small, ids(file(), "2", "2"));
}

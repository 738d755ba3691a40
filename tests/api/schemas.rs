use crate::{assert_fails, json, play};
use serde_json::json;
use turnstate::{Conversation, Engine, Schema};

fn with_slot(slot: &str, entities: &str) -> String {
    format!(r#"{{"domains": {{"d": {{"slots": {{"s": {slot}}}}}}}, "entities": {entities}}}"#)
}

#[test]
fn a_bad_schema_names_its_fault() {
    let cases: [(String, &[&str]); 13] = [
        ("{".into(), &["line 1"]),
        (r#"{"domains": {}}"#.into(), &["no slots"]),
        (r#"{"format": 2, "domains": {}}"#.into(), &["format 2", "upgrade"]),
        (r#"{"domains": {"d": {}, "d": {}}}"#.into(), &["\"d\" is defined twice"]),
        (with_slot("{}", "{}"), &["\"s\"", "needs a \"type\""]),
        (with_slot(r#"{"type": "colour"}"#, r#"{"color": ["red"]}"#), &["\"colour\"", "color"]),
        (with_slot(r#"{"type": "time", "requried": true}"#, "{}"), &["requried"]),
        (with_slot(r#"{"request_only": true, "required": true}"#, "{}"), &["cannot be required"]),
        (with_slot(r#"{"type": "time"}"#, r#"{"time": ["noon"]}"#), &["built-in"]),
        (with_slot(r#"{"type": "e"}"#, r#"{"e": {"pattern": "("}}"#), &["\"e\"", "bad pattern"]),
        (with_slot(r#"{"type": "e"}"#, r#"{"e": "a"}"#), &["must be a list"]),
        (
            with_slot(r#"{"type": "e"}"#, r#"{"e": [{"value": "a", "synonym": "b"}]}"#),
            &["synonyms"],
        ),
        (with_slot(r#"{"type": "e"}"#, r#"{"e": {"file": "e.csv"}}"#), &["from its path"]),
    ];
    for (text, words) in cases {
        assert_fails(Schema::from_json(&text), words);
    }
}

#[test]
fn entity_files_are_read_as_spreadsheets_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.json");
    let schema = with_slot(r#"{"type": "city"}"#, r#"{"city": {"file": "cities.csv"}}"#);
    std::fs::write(&path, format!("\u{feff}{schema}\r\n")).unwrap();
    assert_fails(Schema::from_file(&path), &["cities.csv"]);
    std::fs::write(folder.path().join("cities.csv"), "\n").unwrap();
    assert_fails(Schema::from_file(&path), &["no values"]);
    for csv in [
        "\"Washington, DC\",the capital\nOslo\n",
        "\u{feff}Washington, DC;the capital\r\n\r\nOslo;\r\n",
        "value\tsynonyms\nWashington, DC\t the capital \nOslo\t\n",
        "sep=;\nWashington, DC;the capital\nOslo\n",
    ] {
        std::fs::write(folder.path().join("cities.csv"), csv).unwrap();
        let engine = Engine::builder().schema(Schema::from_file(&path).unwrap()).build().unwrap();
        let mut chat = engine.conversation();
        chat.set("d", "s", "The Capital").unwrap();
        assert_eq!(json(chat.state()), json!({"d": {"s": "Washington, DC"}}), "from {csv:?}");
        chat.set("d", "s", "oslo").unwrap();
        assert!(chat.set("d", "s", "value").is_err());
    }
}

#[test]
fn entities_added_at_run_time_stay_with_their_engine_or_conversation() {
    let schema =
        with_slot(r#"{"type": "contact", "description": "who to call"}"#, r#"{"contact": []}"#);
    let bare = Engine::builder().schema(Schema::from_json(&schema).unwrap()).build().unwrap();
    let office = bare.with_entities("contact", "Reception,front desk").unwrap();
    let mut mine = office.conversation();
    mine.add_entities("contact", r#"[{"value": "Aunt Beatriz", "synonyms": ["auntie"]}]"#).unwrap();
    assert_fails(mine.add_entities("friend", "Al"), &["no entity \"friend\""]);
    assert_fails(mine.add_entities("contact", "[\"Al\","), &["not a JSON list"]);

    let knows = |chat: &Conversation| {
        ["front desk", "auntie"].map(|name| chat.clone().set("d", "s", name).is_ok())
    };
    assert_eq!(knows(&mine), [true, true]);
    assert_eq!(knows(&office.conversation()), [true, false]);
    assert_eq!(knows(&bare.conversation()), [false, false]);
    play(&mut mine, &["> Who shall I call?", "Auntie, please."]);
    assert_eq!(json(mine.state()), json!({"d": {"s": "Aunt Beatriz"}}));
}

#[test]
fn an_sgd_schema_is_taken_as_it_is() {
    let slot = |name, description, values: &[&str]| json!({"name": name, "description": description, "is_categorical": !values.is_empty(), "possible_values": values});
    let service = json!([{
        "service_name": "Ferries_1",
        "description": "Book ferry crossings",
        "slots": [
            slot("to_city", "City that the ferry is going to", &[]),
            slot("passengers", "Number of passengers", &["1", "2", "3", "4"]),
            slot("departure_date", "Date of the crossing", &[]),
        ],
        "intents": [{"name": "BuyTickets", "description": "Buy ferry tickets", "required_slots": ["to_city", "departure_date"]}],
    }]);
    let engine =
        Engine::builder().schema(Schema::from_json(&service.to_string()).unwrap()).build().unwrap();
    let mut chat = engine.conversation();
    let update = chat.user("I want to buy ferry tickets to San Diego for three people.").unwrap();
    assert_eq!(
        json(chat.state()),
        json!({"Ferries_1": {"to_city": "San Diego", "passengers": "3"}})
    );
    assert_eq!(json(update.intents), json!({"Ferries_1": "BuyTickets"}));
    assert_eq!(json(update.missing), json!({"Ferries_1": ["departure_date"]}));
}

use serde_json::{Value, json};
use turnstate::State;
use turnstate::metrics::{Calibration, Mistake, Rouge, StateScore, spelling};

fn scored(mut score: StateScore, turns: &[(Value, Value)]) -> StateScore {
    let state = |json: &Value| serde_json::from_value::<State>(json.clone()).unwrap();
    turns.iter().for_each(|(gold, predicted)| _ = score.add(&state(gold), &state(predicted)));
    score
}

#[test]
fn labels_that_differ_only_in_spelling_agree() {
    for (slot, a, b) in [
        ("leave", "9:30", "09:30"),
        ("name", "The Lensfield Hotel", "lensfield"),
        ("name", "rosa 's b and b", "Rosas Bed & Breakfast"),
        ("type", "night club", "nightclub"),
    ] {
        assert_eq!(spelling(slot, a), spelling(slot, b));
    }
    assert_ne!(spelling("type", "guesthouse hotel"), spelling("type", "guesthouse"));
}

#[test]
fn a_turn_is_right_only_if_all_of_it_is() {
    let turns = [
        (json!({"hotel": {"area": ["north", "east"]}}), json!({"hotel": {"area": "East"}})),
        (json!({"hotel": {"area": "north", "day": "monday"}}), json!({"hotel": {"area": "north"}})),
        (json!({"hotel": {"area": "north"}}), json!({"restaurant": {"area": "north"}})),
        (json!({"order": {"sides": ["a", "b"]}}), json!({"order": {"sides": ["a"]}})),
    ];
    let score = scored(StateScore::default(), &turns);
    assert_eq!((score.turns(), score.jga(), score.slot_f1()), (4, 25.0, 400.0 / 9.0));
    assert!(score.mistakes().contains(&(1, "order-sides", Mistake::Wrong)));
    assert_eq!(scored(StateScore::new(true, false), &turns).jga(), 50.0);
    assert_eq!(scored(StateScore::new(true, true), &turns).jga(), 75.0);
}

#[test]
fn rouge_counts_stemmed_words_pairs_and_order() {
    let mut rouge = Rouge::default();
    rouge.add("The user books two trains.", "two train, the user booked");
    assert_eq!(rouge.means(), [100.0, 75.0, 60.0]);
}

#[test]
fn calibration_compares_confidence_with_accuracy_by_bin() {
    let mut calibration = Calibration::default();
    assert_eq!(calibration.error(), None);
    for (confidence, right) in [(0.5, true), (0.5, false), (1.0, true), (1.0, false)] {
        calibration.add(confidence, right);
    }
    assert_eq!(calibration.error(), Some(0.25));
}

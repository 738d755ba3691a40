import json
import random
from collections import Counter

import pytest

from turnstate_train.data import multiwoz, sgd, templated, typist
from turnstate_train.data.dialogues import changes, user_messages, with_changes
from turnstate_train.data.repair import Repairer
from turnstate_train.data.sources import epochs, interleave
from turnstate_train.tracker.batch import tensors


def dialogue(*turns):
    """Each turn is what the assistant said, what the user said, and its changes."""
    messages = [
        {"role": role, "content": text}
        for *texts, _ in turns
        for role, text in zip(("assistant", "user"), texts, strict=True)
    ]
    labels = [{tuple(slot.split(".")): value for slot, value in own.items()} for *_, own in turns]
    return with_changes({"messages": messages[1:]}, labels)


def unreachable(featurizer, dialogue):
    return tensors(featurizer.example(json.dumps(dialogue)))["unreachable"].tolist()


REPAIRS = {
    "a late label moves back": (
        ("", "i need a train to ely on monday.", {"train.destination": "ely"}),
        ("where from?", "from norwich.", {"train.departure": "norwich", "train.day": "monday"}),
        [{"destination": "ely", "day": "monday"}, {"departure": "norwich"}],
    ),
    "a followed-up offer is chosen, and its description is not": (
        ("", "i want thai food.", {"restaurant.food": "thai"}),
        ("sala thong is in the west.", "what is the address?", {"restaurant.area": "west"}),
        [{"food": "thai"}, {"name": "sala thong"}],
    ),
    "indifference is labelled, and a vanished label is kept": (
        ("", "i want thai food.", {"restaurant.food": "thai"}),
        ("which area?", "it does not matter.", {"restaurant.food": None}),
        [{"food": "thai"}, {"area": "dontcare"}],
    ),
    "no, to a question about a preference, is indifference": (
        ("", "i want thai food.", {"restaurant.food": "thai"}),
        ("do you prefer a price range?", "no, you pick.", {}),
        [{"food": "thai"}, {"price": "dontcare"}],
    ),
    "a time goes to the end of the journey that it was said of": (
        ("", "a train that will arrive by 10:15.", {"train.leave": "10:15"}),
        [{"arrive": "10:15"}],
    ),
    "a named venue's type is no wish": (
        ("", "book the avalon guesthouse.", {"hotel.name": "avalon", "hotel.type": "guesthouse"}),
        [{"name": "avalon"}],
    ),
    "a taxi's ends are put the right way round": (
        (
            "",
            "tell me about avalon and nandos.",
            {"hotel.name": "avalon", "restaurant.name": "nandos"},
        ),
        (
            "ok.",
            "a taxi from the restaurant to the hotel.",
            {"taxi.departure": "avalon", "taxi.destination": "nandos"},
        ),
        [{"name": "nandos"}, {"departure": "nandos", "destination": "avalon"}],
    ),
}


@pytest.mark.parametrize("case", REPAIRS)
def test_repair(featurizer, schema, case):
    *turns, expected = REPAIRS[case]
    repaired = changes(Repairer(featurizer, schema)(dialogue(*turns)))
    assert [{slot: value for (_, slot), value in turn.items()} for turn in repaired] == expected


def test_every_spoken_time_reads_back(featurizer):
    rng = random.Random(0)
    for minutes in range(0, 24 * 60, 5):
        value = f"{minutes // 60:02}:{minutes % 60:02}"
        text = f"at {typist.clock(value, rng, bare=rng.random() < 0.3)}"
        assert value in [found[2] for found in featurizer.extract(text)], text


def test_retyping_keeps_labels_reachable(featurizer, schema):
    labels = {
        "restaurant.name": "curry garden",
        "restaurant.people": "7",
        "restaurant.time": "19:30",
    }
    original = dialogue(("", "i would like curry garden for 7 people at 19:30.", labels))
    retype = multiwoz.Retyper(featurizer, schema)
    variants = [retype(original, random.Random(seed)) for seed in range(100)]
    assert len({variant["messages"][0]["content"] for variant in variants}) > 30
    assert not any(unreachable(featurizer, variant) for variant in variants)


def test_templated_labels_are_reachable(featurizer, schema):
    source, turns, missed = templated.source(schema), 0, 0
    for seed in range(60):
        own_schema, dialogues = source(seed, random.Random(seed))
        own = featurizer.with_schema(json.dumps(own_schema))
        turns += sum(len(user_messages(written)) for written in dialogues)
        missed += sum(len(unreachable(own, written)) for written in dialogues)
    assert turns > 2000 and missed / turns < 0.003


def test_sgd_labels_are_reachable_under_both_kinds_of_schema(featurizer, tmp_path):
    def slot(name, *values):
        return {
            "name": name,
            "description": name,
            "is_categorical": bool(values),
            "possible_values": values,
        }

    slots = [
        slot("city"),
        slot("start_time"),
        slot("seats", "1", "2"),
        slot("vip", "True", "False"),
    ]
    service = {"service_name": "Shows_1", "description": "Shows", "slots": slots, "intents": []}
    message = {
        "role": "user",
        "content": "Two VIP seats in Fresno at 6 pm.",
        "spans": [["Shows_1", "city", 17, 23], ["Shows_1", "start_time", 27, 31]],
        "state": {"Shows_1": {"city": "Fresno", "start_time": "6 pm", "seats": "2", "vip": "True"}},
    }
    (tmp_path / "schema-train.json").write_text(json.dumps([service]))
    (tmp_path / "train.jsonl.gz").write_text(
        json.dumps({"domains": ["Shows_1"], "messages": [message]})
    )
    source, times = sgd.source(tmp_path, featurizer), set()
    for seed in range(20):
        own_schema, (varied,) = source(seed, random.Random(seed))
        assert not unreachable(featurizer.with_schema(json.dumps(own_schema)), varied)
        times.add(str(varied["messages"][0]["state"]["Shows_1"]["start_time"]))
    assert times == {"6 pm", "['18:00']"}


def test_an_epoch_has_each_dialogue_once_in_batches_of_one_schema():
    dialogues = [
        {"id": n, "domains": ["ab"[n % 2]], "messages": [{"content": "x" * 92}]} for n in range(40)
    ]
    source = epochs(dialogues, lambda batch, _: (None, batch), characters=500)
    batches = [source(index, random.Random())[1] for index in range(8)]
    assert sorted(d["id"] for batch in batches for d in batch) == list(range(40))
    assert all(len({d["domains"][0] for d in batch}) == 1 for batch in batches)


def test_stages_draw_sources_in_their_shares():
    plan = interleave([(5, {"a": 1}), (40, {"a": 0.25, "b": 0.75})])
    assert Counter(name for name, _ in plan) == {"a": 15, "b": 30}
    assert [index for name, index in plan if name == "a"] == list(range(15))

import json
import random

import pytest
import torch
from turnstate import Engine
from turnstate._native import SummaryChecker, SummaryFeaturizer

from turnstate_train import loop
from turnstate_train.data import dialogues as corpus
from turnstate_train.data import todsum, tracked
from turnstate_train.data.excerpts import Excerpts, summarised
from turnstate_train.data.generic import Generic
from turnstate_train.data.recap import Recap
from turnstate_train.data.scenario import Library
from turnstate_train.summarizer import export
from turnstate_train.summarizer.loss import loss
from turnstate_train.summarizer.model import Config, Summarizer

WORDING = export.wording(export.TEMPLATED)
RECAP = Recap(WORDING["nouns"])
WORDS = ["amber", "quill", "heron", "marble", "thistle"]


@pytest.fixture(scope="module")
def checker(schema):
    return SummaryChecker(json.dumps(schema), json.dumps(WORDING))


@pytest.fixture(scope="module")
def generic(checker, schema):
    sgd = summarised([], {"Shows_1": {"city": ["SF", "San Francisco"], "is_live": "True"}}, "")
    return Generic(checker, Library(schema), [sgd], WORDS)


def test_references_lose_typos_and_wrong_values_and_gain_missing_ones(checker, featurizer, schema):
    state = {"train": {"destination": "ely", "day": "friday"}}
    original = summarised(
        ["To Ely on Friday."], state, "the agnet has a train to ely. it leaves at 09:00."
    )
    corrected = todsum.corrected(original, checker, RECAP)
    assert corrected["summary"] == "the agent has a train to ely. this train runs on friday."
    swapped = todsum.Swapper(featurizer, schema)(corrected, random.Random(1))
    (message,) = swapped["messages"]
    place = message["state"]["train"]["destination"]
    assert place != "ely" and place in message["content"] and place in swapped["summary"]


def test_templated_summaries_state_every_slot_and_pass_the_check(checker, schema):
    excerpts, rng = Excerpts(schema, RECAP, WORDS), random.Random(0)
    for domain, types in list(excerpts.types.items()) * 200:
        names = rng.sample(list(types), rng.randint(1, len(types)))
        state = {domain: {name: excerpts.value(name, types[name], rng) for name in names}}
        summary = RECAP(state, {})
        passed = checker.passed(json.dumps(summarised([], state, summary)))
        assert " ".join(f"{sentence}." for sentence, _ in passed) == summary
        assert {slot for _, slots in passed for slot in slots} == set(corpus.flat(state)), summary


def test_cached_states_need_no_tracker(examples, tmp_path, monkeypatch):
    dialogues, cache = corpus.read(examples / "trip.jsonl"), tmp_path / "states.jsonl"
    first = tracked.tracked(dialogues, cache)
    assert corpus.user_messages(first[0])[-1]["state"]["train"]["destination"] == "ely"
    monkeypatch.delattr(tracked, "Engine")
    assert tracked.tracked(dialogues, cache) == first


def test_a_generic_summary_has_a_marker_for_each_value(generic):
    for seed in range(300):
        state, summary = generic(random.Random(seed))
        unmarked = ("yes", "no", "True", "dontcare")
        values = [it for it in corpus.flat(state).values() if it not in unmarked]
        assert summary.count("#") == len(values), state


def test_another_schema_is_filled_in_exactly_or_gets_plain_sentences(
    generic, schema, examples, tmp_path
):
    tokenizer = (examples.parent / "models/summarizer/tokenizer.json").read_text("utf-8")
    slots = {"city": "Århus", "guide": "Dr. Ng", "nights": "2", "refundable": "no"}
    state, featurizer = {"tour": slots}, SummaryFeaturizer(tokenizer, 512, False)
    pairs = [featurizer.slots_example(json.dumps(state), generic.summary(state))]
    torch.manual_seed(0)
    model = Summarizer(Config(len(json.loads(tokenizer)["model"]["vocab"]), 64, 2, 64, 1, 2))
    rates, schedule = [(list(model.parameters()), 1e-2)], loop.Schedule(150, 75, warmup=10)
    loop.train(
        model,
        rates,
        lambda *_: pairs,
        lambda it: loss(model, it),
        schedule,
        tmp_path / "run.pt",
        {},
    )
    export.export(model, tokenizer, schema, pairs, tmp_path)
    domain = {"slots": {name: {"type": "text"} for name in slots}}
    engine = Engine(summarizer=tmp_path, schema={"domains": {"tour": domain, "cruise": domain}})
    chat = engine.conversation()
    for name, value in slots.items():
        chat.set("tour", name, value)
    written = (
        "The user is asking about a tour in Århus for 2 nights. The guide is Dr. Ng. "
        "It should not be refundable."
    )
    assert (chat.summary().text, chat.summary().plain) == (written, False)
    # This model says "tour" whatever it reads.
    chat.set("cruise", "city", "Oslo")
    plain = "For the cruise, the user wants city: Oslo."
    assert (chat.summary().text, chat.summary().plain) == (f"{written} {plain}", True)

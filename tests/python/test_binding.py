import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime

import pytest
from rouge_score.rouge_scorer import RougeScorer
from turnstate import Engine, TurnstateError
from turnstate._native import rouge, tracker_files


def test_ranges_are_string_indices(engine):
    text = "🚆 Café first, then a train to Ely"
    (change,) = engine.conversation().user(text)["changes"]
    assert text[change["source"]["start"] : change["source"]["end"]] == "Ely"


def test_a_conversation_from_start_to_summary(engine):
    chat = engine.conversation()
    assert chat.push({"role": "system", "content": "Be brief."}) is None
    chat.assistant("Where are you travelling to?")
    chat.user("Ely, on Friday")
    fork = chat.fork()
    fork.set("train", "people", "two")
    fork.clear("train", "day")
    assert fork.state() == {"train": {"destination": "ely", "people": "2"}}
    fork.close("train")
    assert fork.state() == {}
    assert "friday" in str(chat.summary())
    chat.undo()
    assert chat.state() == {}


@pytest.mark.parametrize("today", [date(2027, 3, 10), datetime(2027, 3, 10, 23, 59)])
def test_a_schema_is_a_path_or_json(examples, today):
    inline = {"domains": {"rental": {"slots": {"day": {"type": "date"}}}}}
    for schema in (examples / "bikes.schema.json", inline):
        chat = Engine(schema=schema).conversation(reference_date=today)
        chat.set("rental", "day", "tomorrow")
        assert chat.state() == {"rental": {"day": "2027-03-11"}}


def test_entities_are_added_at_run_time(engine):
    chat = engine.with_entities("station", "Oxford\nLeeds").conversation()
    chat.add_entities("station", [{"value": "York", "synonyms": ["home"]}])
    chat.user("I need a train from Oxford to York.")
    assert chat.state() == {"train": {"departure": "Oxford", "destination": "York"}}


def test_failures_raise_one_error_type(engine):
    with pytest.raises(TurnstateError, match="nowhere"):
        Engine(model="nowhere")
    with pytest.raises(TurnstateError, match="no domain"):
        engine.conversation(domains=["bus"])
    with pytest.raises(TurnstateError, match="unknown role"):
        engine.conversation().push({"role": "narrator", "content": "Once"})


def test_threads_share_an_engine(engine):
    def turn(_):
        return engine.conversation().user("A cheap guesthouse in the north, for three nights.")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(turn, range(16))) == [turn(0)] * 16


def test_rouge_equals_rouge_score():
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
    words = sorted(json.loads(tracker_files(None)["tokenizer.json"])["model"]["vocab"])
    rng = random.Random(0)
    # Neighbours in the sorted vocabulary often share a stem, so the stemmer decides the score.
    for start in range(0, len(words), 12):
        reference, summary = (" ".join(rng.choices(words[start : start + 16], k=9)) for _ in "ab")
        expected = [100 * score.fmeasure for score in scorer.score(reference, summary).values()]
        assert rouge(reference, summary) == pytest.approx(expected), (reference, summary)


def test_snapshots_are_bytes(engine):
    chat = engine.conversation()
    chat.user("A train to Ely 🚆")
    for form in ("full", "small"):
        later = engine.restore(memoryview(chat.snapshot(form)))
        assert (later.state(), later.messages()) == (chat.state(), chat.messages())
    assert engine.restore(chat.snapshot()).user("On Friday") == chat.user("On Friday")
    with pytest.raises(TurnstateError, match="cut short"):
        engine.restore(chat.snapshot()[:-1])
    with pytest.raises(ValueError, match="small"):
        chat.snapshot("tiny")


def test_other_threads_run_during_a_turn(engine):
    chat, turns = engine.conversation(), 0
    interval = sys.getswitchinterval()
    # With this, only a call that lets go of the GIL gives the main thread a turn.
    sys.setswitchinterval(1000)
    try:
        with ThreadPoolExecutor(1) as pool:
            turn = pool.submit(chat.user, "a cheap hotel in the north " * 300)
            while not turn.done():
                turns += 1
                time.sleep(0.001)
    finally:
        sys.setswitchinterval(interval)
    assert turns > 2 and turn.result()["changes"]


def test_a_batch_gives_what_one_by_one_gives(engine):
    texts = ["Ça va? A train to Ely", "Thai food"]
    chats = [engine.conversation() for _ in texts]
    updates = engine.user_batch(zip(chats, texts, strict=True))
    assert updates == [engine.conversation().user(text) for text in texts]
    with pytest.raises(TurnstateError, match="twice"):
        engine.user_batch([(chats[0], "On Friday"), (chats[1], "Hi"), (chats[0], "For two")])
    assert len(chats[0].messages()) == 1


def test_a_summary_streams_and_an_exception_cancels_it(engine):
    chat, pieces = engine.conversation(), []
    chat.user("A train from Ely to Norwich")
    summary = chat.summary(lambda piece: pieces.append((piece, chat.state())))
    assert "".join(piece for piece, _ in pieces) == summary.text
    with pytest.raises(ZeroDivisionError):
        chat.summary(lambda _: 1 / 0)
    assert [turn["message"] for turn in chat.skeleton()["turns"]] == [0]

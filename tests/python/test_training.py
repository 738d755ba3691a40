import json

import pytest
import torch
from turnstate import Engine
from turnstate._native import SummaryFeaturizer

from turnstate_train import cli, loop
from turnstate_train.data import dialogues as corpus
from turnstate_train.data import templated
from turnstate_train.data.recap import Recap
from turnstate_train.data.sources import interleave
from turnstate_train.summarizer import export as summarizer_export
from turnstate_train.summarizer import loss as summarizer_loss
from turnstate_train.summarizer import model as bart
from turnstate_train.tracker import recipe
from turnstate_train.tracker.batch import Batch
from turnstate_train.tracker.export import ReadOut, export
from turnstate_train.tracker.loss import imitation, logits, surprise
from turnstate_train.tracker.model import Config, Tracker
from turnstate_train.tracker.restore import restore


def test_serving_turn_by_turn_equals_training_on_the_whole_dialogue(featurizer, examples, tmp_path):
    """Rust streams over its cache, PyTorch sees one sequence, and each change is as likely."""
    base = restore(None)
    export(base.model, base.tokenizer, base.schema, None, tmp_path, ReadOut())
    chat, int8 = Engine(model=tmp_path).conversation(), Engine().conversation()
    messages, confidences = [], []
    for line in (examples / "trip.txt").read_text().splitlines()[:-2]:
        text = line.removeprefix("assistant: ")
        messages.append({"role": "user" if text == line else "assistant", "content": text})
        int8.push(messages[-1])
        if update := chat.push(messages[-1]):
            messages[-1] |= {"state": chat.state(), "intents": update["intents"]}
            confidences += [change["confidence"] for change in update["changes"]]
    assert int8.state() == chat.state() and len(confidences) > 12

    batch = Batch.collate(featurizer, [{"messages": messages}])
    with torch.no_grad():
        scores, _ = logits(base.model, batch)
    question, _, _, _, feature, right = batch.answers.T
    likelihoods = (-surprise(scores, question, right.bool())).exp()
    changed = question[(feature == 0) & (right == 0)]
    assert likelihoods[changed].tolist() == pytest.approx(confidences, abs=0.002)


def test_a_resumed_run_equals_an_unbroken_one(featurizer, schema, tmp_path, monkeypatch):
    batch = recipe.batches(featurizer, {"t": templated.source(schema)}, interleave([(6, {"t": 1})]))

    def breaking(step, rng):
        if step == 3:
            raise KeyboardInterrupt
        return batch(step, rng)

    def train(batches, checkpoint):
        torch.manual_seed(0)
        model = Tracker(
            Config(vocabulary=30_000, width=24, heads=2, inner=32, layers=3, head_width=16)
        )
        start = model.head.out.weight.clone()
        recipe.train(model, "", batches, recipe.Course(6, 1e-3, 1e-3, 0.1), tmp_path / checkpoint)
        assert not torch.equal(start, model.head.out.weight)
        return model.state_dict()

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(breaking, "broken.pt")
    torch.testing.assert_close(train(batch, "broken.pt"), train(batch, "whole.pt"), rtol=0, atol=0)


def test_imitation_is_each_questions_cross_entropy_from_the_teacher():
    scores, taught = torch.randn(2, 7, generator=torch.manual_seed(0))
    pairs = zip(scores.split([3, 4]), taught.split([3, 4]), strict=True)
    expected = sum(torch.nn.functional.cross_entropy(s, t.softmax(0)) for s, t in pairs)
    groups = torch.tensor([0, 0, 0, 1, 1, 1, 1])
    torch.testing.assert_close(imitation(scores, groups, taught), expected)


def test_a_summariser_writes_in_rust_what_it_learned(schema, examples, tmp_path):
    tokenizer = (examples.parent / "models/summarizer/tokenizer.json").read_text("utf-8")
    recap = Recap(summarizer_export.wording(summarizer_export.TEMPLATED)["nouns"])
    dialogues = [
        d | {"summary": recap(d["messages"][-1]["state"], {})}
        for d in corpus.read(examples / "trip.jsonl")
    ]
    pairs = [
        SummaryFeaturizer(tokenizer, 512, False).example(json.dumps(d), '["summary"]')
        for d in dialogues
    ]
    torch.manual_seed(0)
    size = len(json.loads(tokenizer)["model"]["vocab"])
    model = bart.Summarizer(
        bart.Config(size, width=64, heads=2, inner=64, encoder_layers=1, decoder_layers=2)
    )
    rates, schedule = [(list(model.parameters()), 1e-2)], loop.Schedule(200, 100, warmup=10)
    loop.train(
        model,
        rates,
        lambda *_: pairs,
        lambda batch: summarizer_loss.loss(model, batch),
        schedule,
        tmp_path / "run.pt",
        {},
    )
    summarizer_export.export(model, tokenizer, schema, pairs, tmp_path)
    for beams in (1, 3):
        for dialogue in dialogues:
            chat = Engine(summarizer=tmp_path, beams=beams).conversation()
            for message in dialogue["messages"]:
                chat.push(message)
            assert chat.summary().text.lower() == dialogue["summary"]


def test_fit_teaches_what_the_schema_does_not_say(examples, tmp_path, capsys):
    def labelled(text, **slots):
        return {"messages": [{"role": "user", "content": text, "state": {"rental": slots}}]}

    names = "Ana Bob Chen Dara Eli Fay Gus Hal Ida Jon".split()
    dialogues = [labelled(f"The usual for {name}.", bike="tandem", name=name) for name in names]
    dialogues += [labelled("A unicycle.", bike="unicycle", colour="red")]
    corpus.write(tmp_path / "data.jsonl", dialogues)
    schema, out = examples / "bikes.schema.json", tmp_path / "bundle"
    arguments = ["fit", "--schema", schema, "--data", tmp_path / "data.jsonl", "--out", out]
    assert cli.main([*map(str, arguments), "--steps", "24"]) == 0
    said = capsys.readouterr().out
    assert "rental.colour is not in the schema: 1, such as line 11" in said
    assert '"unicycle" (line 11)' in said and "before: JGA" in said and "after:  JGA" in said
    chat = Engine(model=out).conversation()
    chat.user("The usual for Kim.")
    chat.set("rental", "shop", "harbor")
    assert chat.state() == {"rental": {"bike": "tandem", "shop": "Harbour Front", "name": "Kim"}}


def test_fit_refuses_bad_input_before_it_trains(examples, tmp_path, capsys):
    data = tmp_path / "data.jsonl"
    arguments = [
        "fit",
        "--schema",
        str(examples / "bikes.schema.json"),
        "--data",
        str(data),
        "--out",
    ]
    for text, out, cause in [
        ('{"messages": []}\n{', "new", "line 2: not valid JSON"),
        ('{"messages": [{"role": "user", "content": "Hi"}]}', "new", "nothing to learn from"),
        ("", ".", "holds other files"),
    ]:
        data.write_text(text)
        assert cli.main([*arguments, str(tmp_path / out)]) == 1
        assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [data]

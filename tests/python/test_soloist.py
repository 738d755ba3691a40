import json
import random

import numpy as np
import onnxruntime
import pytest
import torch
from tokenizers import Tokenizer
from transformers import GPT2Config, GPT2LMHeadModel
from turnstate import Engine
from turnstate._native import PromptFeaturizer

from turnstate_train import cli
from turnstate_train.data import dialogues as corpus
from turnstate_train.layers import HIDDEN
from turnstate_train.pretrained import download
from turnstate_train.soloist import base, lessons, recipe, table
from turnstate_train.soloist.lessons import Batch, Lesson


def command(*arguments):
    assert cli.main(["soloist", *map(str, arguments)]) == 0


@pytest.fixture(scope="module")
def tiny(fixtures, tmp_path_factory):
    """A random GPT-2, saved as the original SOLOIST is: pickled, with vocab.json and merges.txt."""
    folder = tmp_path_factory.mktemp("tiny")
    words = Tokenizer.from_file(str(fixtures / "next-word/tokenizer.json"))
    words.model.save(str(folder))
    (folder / "added_tokens.json").write_text(json.dumps({"[CLS]": words.get_vocab_size()}))
    torch.manual_seed(0)
    sizes = {"n_embd": 48, "n_head": 4, "n_layer": 2, "initializer_range": 0.1}
    config = GPT2Config(vocab_size=words.get_vocab_size() + 1, **sizes)
    config.save_pretrained(folder)
    model = GPT2LMHeadModel(config).eval()
    extra = {"multiple_choice_head.summary.weight": torch.zeros(1, 48)}
    torch.save(model.state_dict() | extra, folder / "pytorch_model.bin")
    return folder, model


def test_logits_match_transformers_on_the_real_gpt2(tmp_path):
    folder = download(base.BASE)
    reference = GPT2LMHeadModel.from_pretrained(folder).eval()
    words = Tokenizer.from_file(str(folder / "tokenizer.json"))
    command("export", "--float32", "--out", tmp_path)

    def logits(text):
        with torch.no_grad():
            return reference(torch.tensor([words.encode(text).ids])).logits[0]

    text = " user : a train to ely system : which day? user : friday"
    ids = words.encode(text).ids
    inputs = {
        "tokens": np.int32([list(zip(ids, range(len(ids)), strict=True))]),
        "distances": np.float32([np.triu(np.full((len(ids), len(ids) + 1), HIDDEN), 2)]),
        "past": np.zeros((1, 1, 18432), np.float16),
        "read": np.arange(len(ids), dtype=np.int32),
        "words": np.arange(50257, dtype=np.int32),
    }
    inputs["distances"][..., 0] = HIDDEN
    (ours,) = onnxruntime.InferenceSession(tmp_path / "tracker.onnx").run(["logits"], inputs)
    np.testing.assert_allclose(ours[0], logits(text), atol=2e-3, rtol=0)

    # The same through Rust, whose second turn reads the first from its float16 cache.
    chat = Engine(model=tmp_path, settings={"keep_bias": -20}).conversation()
    chat.user("A train to Ely")
    chat.assistant("Which day?")
    (change,) = chat.user("Friday")["changes"]
    options = [words.encode(f" {domain}").ids[0] for domain in ("hotel", "restaurant", "train")]
    shares = logits(f"{text} belief states: value = friday, slot =")[-1, options].softmax(0)
    assert change["confidence"] == pytest.approx(shares.max().item(), abs=2e-3)


def test_a_packed_dialogue_costs_what_its_prompts_cost_one_by_one(tiny, fixtures):
    folder, reference = tiny
    model, tokenizer = base.pretrained(str(folder))
    words = Tokenizer.from_str(tokenizer)

    def likelihood(prompt, answer):
        given, wanted = words.encode(prompt).ids, words.encode(answer).ids
        scores = reference(torch.tensor([given + wanted])).logits[0, len(given) - 1 : -1]
        return scores.log_softmax(-1)[range(len(wanted)), wanted].sum().exp()

    messages = [
        {"role": "user", "content": "Assam", "state": {"tea": {"blend": "assam"}}},
        {"role": "assistant", "content": "Milk?"},
        {"role": "user", "content": "Never", "state": {"tea": {"blend": "assam"}}},
    ]
    schema = json.loads((fixtures / "next-word/schema.json").read_text())
    del schema["domains"]["tea"]["slots"]["name"]
    first, second = " user : assam", " user : assam system : milk? user : never"

    def loss(lesson):
        draw = schema, [{"messages": messages}]
        batch = Batch.collate(PromptFeaturizer(tokenizer, 1024), draw, lesson)
        return lessons.loss(model, batch).item()

    def value_loss(history, value, answer):
        prompts = [it.replace("[v]", value).removesuffix(" [s]") for it in lessons.TEMPLATES]
        return -(sum(likelihood(f"{history} {it}", answer) for it in prompts) / 4).log()

    with torch.no_grad():
        value = value_loss(first, "assam", " tea blend\n") + value_loss(second, "milk", " none")
        inverse = -likelihood(f"{first} belief states: slot = tea blend, value =", " assam\n").log()
        for weight in (0, 0.3):
            expected = (value + weight * inverse).item() / 2
            assert loss(Lesson(lessons.TEMPLATES, weight)) == pytest.approx(expected, rel=1e-4)
        reference.double()
        written = [
            likelihood(f"{it} => belief :", " tea blend = assam <EOB>") for it in (first, second)
        ]
        reference.float()
        assert loss(Lesson(())) == pytest.approx(
            -sum(it.log() for it in written).item() / 2, rel=1e-4
        )


def test_tune_teaches_a_checkpoint_the_users_dialogues(
    tiny, fixtures, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(recipe, "FEW_SHOT_RATE", 5e-3)
    dialogue = corpus.read(fixtures / "dialogues.jsonl")[2]
    corpus.write(tmp_path / "data.jsonl", [dialogue])
    own = "--base", tiny[0], "--schema", fixtures / "schema.json"
    command(
        "tune", *own, "--data", tmp_path / "data.jsonl", "--steps", 150, "--out", tmp_path / "a"
    )
    command(
        "export",
        *own,
        "--delta",
        tmp_path / "a/delta.safetensors",
        "--float32",
        "--out",
        tmp_path / "b",
    )
    for bundle in "ab":
        chat = Engine(model=tmp_path / bundle).conversation()
        for message in dialogue["messages"]:
            chat.push(message)
        assert chat.state() == dialogue["messages"][-1]["state"]

    wrong = ["soloist", "export", "--delta", str(tmp_path / "a/delta.safetensors"), "--out"]
    assert cli.main([*wrong, str(tmp_path / "c")]) == 1
    assert "another base model" in capsys.readouterr().err


def test_the_table_runs_its_cells_once_and_marks_the_rest(tiny, examples, tmp_path, monkeypatch):
    trips = corpus.read(examples / "trip.jsonl")
    for part in ("train", "test"):
        corpus.write(tmp_path / f"multiwoz/{part}.jsonl.gz", trips)
    splits = {name: [trip["id"] for trip in trips] for name in ("5-dpd", "test")}
    (tmp_path / "multiwoz/few-shot-splits.json").write_text(json.dumps(splits))
    draw = json.loads(table.default_schema()), trips
    monkeypatch.setattr(recipe.sgd, "source", lambda *_: lambda *_: draw)
    rows = [
        table.Row("A", "ensemble", 0.1, (5,)),
        table.Row("B", "ensemble", 0.1, (5,), {"combine": "vote"}),
    ]
    monkeypatch.setattr(table, "ROWS", rows)
    page = tmp_path / "table.md"
    arguments = "--base", tiny[0], "--data", tmp_path, "--work", tmp_path, "--steps", 3
    command("table", *arguments, "--out", page)
    cells = page.read_text().splitlines()[-1].strip("| ").split(" | ")
    assert (
        cells[0] == "B" and 0 <= float(cells[1].split()[0]) <= 100 and cells[2:] == ["not run"] * 5
    )
    monkeypatch.setattr(table, "figures", None)
    command("table", *arguments, "--out", tmp_path / "again.md")
    assert (tmp_path / "again.md").read_text() == page.read_text()


def test_thinning_leaves_the_corpus_as_it_was(examples):
    dialogue = corpus.read(examples / "trip.jsonl")[0]
    long = dialogue | {"messages": dialogue["messages"] * 4}
    _, (thin,) = recipe.thinned((None, [long]), random.Random(0))
    assert [sum("state" in m for m in d["messages"]) for d in (thin, long)] == [3, 8]

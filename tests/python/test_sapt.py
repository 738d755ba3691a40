import json
import random

import pytest
import torch
from transformers import BartConfig, BartForConditionalGeneration
from turnstate import Engine
from turnstate._native import SummaryFeaturizer

from turnstate_train import cli
from turnstate_train.data import dialogues as corpus
from turnstate_train.pretrained import download
from turnstate_train.sapt import base, skeletons
from turnstate_train.sapt.steps import STEPS, Ablation
from turnstate_train.summarizer.base import BASE, Checkpoint
from turnstate_train.summarizer.loss import padded


@pytest.fixture(scope="module")
def tiny_bart(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bart")
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 16}
    sizes = {f"{side}_{k}": v for k, v in sizes.items() for side in ("encoder", "decoder")}
    torch.manual_seed(0)
    BartForConditionalGeneration(BartConfig(d_model=16, init_std=0.3, **sizes)).save_pretrained(
        folder
    )
    (folder / "tokenizer.json").write_bytes((download(BASE) / "tokenizer.json").read_bytes())
    return folder


def test_logits_under_a_soft_prompt_match_transformers(tiny_bart):
    checkpoint = Checkpoint(str(tiny_bart))
    ids = checkpoint.tokenizer["model"]["vocab"]
    ours = checkpoint.model(sorted(ids, key=ids.get), None, None, 1024, 64)
    theirs = BartForConditionalGeneration.from_pretrained(tiny_bart).eval()
    source, written, prompt = list(range(40, 56)), list(range(70, 86)), torch.randn(1, 3, 16)
    memory = ours.encoder(padded([source], 3), prompt)
    causal = torch.full((1, 1, 16, 16), -1e4).triu(1)
    embedded = torch.cat((prompt, theirs.get_input_embeddings()(torch.tensor([source]))), 1)
    expected = theirs(inputs_embeds=embedded, decoder_input_ids=torch.tensor([written])).logits
    logits = ours.decoder(padded([written]), causal, (), memory)[0]
    torch.testing.assert_close(logits, expected, atol=1e-3, rtol=0)


def test_each_step_and_ablation_has_its_targets(tiny_bart):
    _, tokenizer = base.pretrained(str(tiny_bart))
    words = {at: word for word, at in json.loads(tokenizer)["model"]["vocab"].items()}
    messages = [
        {"role": "assistant", "content": "Where [SEP]"},
        {"role": "user", "content": "Home", "state": {"train": {"destination": "home"}}},
    ]
    dialogue = {"messages": messages, "summary": "They go.", "skeleton": [1]}

    def example(number, **switches):
        targets = json.dumps(Ablation(**switches).targets(STEPS[number], dialogue))
        pair = SummaryFeaturizer(tokenizer, 99, True).example(json.dumps(dialogue), targets)
        return ["".join(words[at] for at in ids).replace("Ġ", " ") for ids in pair]

    assert example(1)[0] == "<s>[SYSTEM] where [sep][USER] home</s>"
    for number, switches, expected in [
        (1, {}, " train destination is home"),
        (2, {}, " train destination is home[SEP][USER] home"),
        (3, {}, " they go.[SEP][USER] home"),
        (3, {"prepend": True}, "[USER] home[SEP] they go."),
        (3, {"skeleton_only": True}, "[USER] home"),
        (4, {"skeleton_only": True}, " they go."),
    ]:
        assert example(number, **switches)[1] == f"</s><s>{expected}</s>"
    drawn = [skeletons.at_random({"messages": [{}] * 7}, random.Random(n)) for n in range(200)]
    assert sum(map(len, drawn)) / 200 == pytest.approx(3.5, abs=0.15)


def test_the_recipes_go_from_corpora_to_a_users_own_prompt(tiny_bart, examples, tmp_path):
    trips = corpus.read(examples / "trip.jsonl")
    for part, copies in (("train", 1), ("dev", 51)):
        corpus.write(tmp_path / f"multiwoz/{part}.jsonl.gz", [trips[-1]] * 2 * copies)

    def run(command, *arguments):
        return cli.main(["sapt", command, "--base", str(tiny_bart), *map(str, arguments)])

    prompts, bundle, own = tmp_path / "prompts", tmp_path / "bundle", tmp_path / "own.safetensors"
    training = ["--data", tmp_path, "--work", tmp_path / "work", "--steps", 2, "--lora"]
    assert run("train", *training, "--out", prompts) == 0
    assert len({path.read_bytes() for path in prompts.glob("*.safetensors")}) == 7
    assert (prompts / "lora/delta.safetensors").exists()
    assert run("export", "--prompts", prompts, "--out", bundle, "--skeleton-threshold", 0.9) == 0
    tuning = ["--summarizer", bundle, "--data", examples / "trip.jsonl", "--steps", 2, "--out", own]
    assert run("tune", *tuning) == 0
    assert run("tune", *tuning) == 1, "it must not write over a prompt"

    chat = Engine(summarizer=bundle, beams=1).with_prompt(own).conversation()
    chat.user("A train to Ely")
    assert "ely" in chat.summary().text
    assert chat.skeleton(model="summarizer")["threshold"] == pytest.approx(0.9)

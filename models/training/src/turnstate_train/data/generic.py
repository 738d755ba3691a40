"""States of one domain under any schema, and their summaries.

The library's phrasebook says how a slot may be stated. Here its phrases are chosen and joined.
"""

import json
import random

from turnstate._native import SummaryChecker

from turnstate_train.data import wording
from turnstate_train.data.dialogues import Dialogue, Json, user_messages
from turnstate_train.data.recap import listed, with_article
from turnstate_train.data.scenario import Field, Library, Scenario

MOST_SLOTS, CLAUSES, INVENTED = 10, 3, 2000
PREPOSITIONS = ("from", "to", "until", "in", "on", "at", "for", "with")
"""In the order that their phrases follow the opening."""
LISTS = {name: text.split(";") for name, text in wording.load("generic.toml").items()}


def opening(domain: str) -> str:
    last = domain.split()[-1]
    plural = last.endswith("s") and not last.endswith(("ss", "us"))
    bare = plural or last in LISTS["uncounted"]
    return f"the user is asking about {domain if bare else with_article(domain)}"


class Generic:
    def __init__(
        self, checker: SummaryChecker, library: Library, sgd: list[Dialogue], words: list[str]
    ) -> None:
        """`words` are for making up names."""
        self.checker, self.words = checker, words
        rng = random.Random(0)
        self.written = library.custom + library.default
        self.invented = [library.invent(1, rng)[0] for _ in range(INVENTED)]
        self.fields = [field for it in self.written + self.invented[:60] for field in it.fields]
        self.adjectives = {*LISTS["adjectives"], *library.parts["adjectives"].split(";")} | {
            field.name.replace("_", " ")
            for field in self.fields
            if field.kind == "boolean" and field.phrases[0].startswith("<")
        }
        self.sgd = [
            (domain, {slot: it if isinstance(it, str) else it[0] for slot, it in slots.items()})
            for dialogue in sgd
            for message in user_messages(dialogue)[::-3]
            for domain, slots in message["state"].items()
            if slots
        ]

    def __call__(self, rng: random.Random) -> tuple[Json, str]:
        """A state, and its summary with markers for values."""
        kind = rng.choices(("sgd", "written", "invented", "mixed"), (15, 15, 15, 55))[0]
        if kind == "sgd":
            domain, slots = rng.choice(self.sgd)
        elif kind == "mixed":
            domain, slots = self.mixed(rng)
        else:
            domain, slots = filled(rng.choice(getattr(self, kind)), rng)
        chosen = list(slots.items())
        if rng.random() < 0.5:
            rng.shuffle(chosen)
        state = {
            domain: {k: "dontcare" if rng.random() < 0.05 else v for k, v in chosen[:MOST_SLOTS]}
        }
        return state, self.summary(state)

    def mixed(self, rng: random.Random) -> tuple[str, Json]:
        """Slots from anywhere, most with made-up names, so that the model copies what it reads."""

        def name(form: str) -> str:
            while "*" in form:
                word = wording.made_up_word(rng) if rng.random() < 0.08 else rng.choice(self.words)
                form = form.replace("*", word.lower(), 1)
            return form

        slots: Json = {}
        for field in rng.sample(self.fields, rng.choice((1, 2, 3, 3, 4, 4, 5, 6, 8, MOST_SLOTS))):
            kind = "number" if field.kind == "party" else field.kind
            forms = LISTS["multiple" if field.multiple else kind if kind in LISTS else "text"]
            slot = field.name if rng.random() < 0.2 else name(rng.choice(forms))
            if kind == "boolean" and rng.random() < 0.15:
                slot = rng.choice(LISTS["adjectives"])
            odd = kind not in LISTS and rng.random() < 0.2
            slots[slot] = name(rng.choice(LISTS["values"])) if odd else value(field, rng)
        return name(rng.choice(("*", "*", "*", "* *", rng.choice(LISTS["domains"])))), slots

    def summary(self, state: Json) -> str:
        domain, options = self.checker.phrases(json.dumps(state))
        route = any(says.startswith("from") for _, says, _ in options)
        chosen: dict[str, tuple[str, bool]] = {}
        for slot, says, follows in options:
            # "Hotels to Paris" would not do.
            if says == "to #" and not route and "destination" in slot:
                continue
            if slot not in chosen or says.rpartition(" be ")[2] in self.adjectives:
                chosen[slot] = says, follows
        first, last = opening(domain), ""
        tails = [says for says, follows in chosen.values() if follows]
        for says in sorted(tails, key=lambda it: PREPOSITIONS.index(it.split()[0])):
            first += f" and {says}" if says.split()[0] == last else f" {says}"
            last = says.split()[0]
        groups: list[list[str]] = [[], [], [], []]
        for says, follows in chosen.values():
            if not follows:
                kinds = (
                    says.endswith(" is #"),
                    says.endswith("#"),
                    "preference about" not in says,
                    True,
                )
                groups[kinds.index(True)].append(says)
        sizes = (CLAUSES, 1, CLAUSES, CLAUSES)
        rest = [
            listed(group[at : at + size])
            for group, size in zip(groups, sizes, strict=True)
            for at in range(0, len(group), size)
        ]
        return " ".join(f"{sentence}." for sentence in (first, *rest))


def value(field: Field, rng: random.Random) -> str | list[str]:
    if field.multiple:
        return list(dict.fromkeys(field.any_value(rng).canonical for _ in range(rng.randint(1, 3))))
    return field.any_value(rng).canonical


def filled(scenario: Scenario, rng: random.Random) -> tuple[str, Json]:
    share = rng.uniform(0.2, 1.1)
    fields = [field for field in scenario.fields if rng.random() < share] or scenario.fields[:1]
    return scenario.name, {field.name: value(field, rng) for field in fields}

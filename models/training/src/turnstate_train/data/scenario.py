"""Domains from `scenarios.toml`: their schemas, their values, and how those are said."""

import random
from dataclasses import dataclass, replace

from turnstate_train.data import typist, wording
from turnstate_train.data.dialogues import Json

SPAN, VALUE, END = "\x01", "\x02", "\x03"
"""Marks around a value in a sentence. A span is one that the span proposer should find."""
Entries = list[list[str]]
"""Each of an entity's values, followed by its synonyms."""


@dataclass(frozen=True)
class Value:
    canonical: str
    typed: str


@dataclass(frozen=True, eq=False)
class Field:
    """A slot, and the words for it."""

    domain: str
    name: str
    kind: str
    bounds: tuple[int, int] | None
    multiple: bool
    description: str
    nouns: list[str]
    phrases: list[str]
    implied: dict[str, list[str]]
    """Remarks that give a boolean each value without naming it."""
    questions: list[str]
    entries: Entries
    as_text: bool = False
    """A kind of value that this schema leaves as free text."""

    @classmethod
    def parse(cls, domain: str, name: str, spec: str, lists: dict[str, Entries]) -> "Field":
        kind, description, nouns, phrases, questions = (part.strip() for part in spec.split("|"))
        kind, _, bounds = kind.partition(":")
        low, _, high = bounds.partition("-")
        forms = phrases.split(";")
        return cls(
            domain=domain,
            name=name,
            kind=kind.lstrip("+"),
            bounds=(int(low), int(high)) if bounds else None,
            multiple=kind.startswith("+"),
            description=description,
            nouns=nouns.split(";"),
            phrases=[form for form in forms if form[0] not in "+-"],
            implied={
                value: [form[1:] for form in forms if form[0] == sign]
                for value, sign in (("yes", "+"), ("no", "-"))
            },
            questions=questions.split(";"),
            entries=[entry for part in kind.lstrip("+").split() for entry in lists.get(part, ())],
        )

    @property
    def schema_type(self) -> str:
        if self.as_text or self.kind.startswith("@"):
            return "text"
        return "number" if self.kind == "party" else self.kind

    def draw(self, rng: random.Random, avoid: set[str]) -> Value:
        """A value, if possible not one of `avoid`."""
        values = (self.any_value(rng) for _ in range(20))
        return next(
            (value for value in values if value.canonical not in avoid), self.any_value(rng)
        )

    def any_value(self, rng: random.Random) -> Value:
        if self.kind == "boolean":
            return Value(rng.choice(("yes", "yes", "no")), rng.choice(self.phrases).lstrip("<"))
        if self.kind in ("number", "party"):
            count = str(rng.randint(*self.bounds or (1, rng.choice((3, 8)))))
            return Value(count, VALUE + typist.number(count, rng) + END)
        if self.kind == "time":
            minute = rng.choice((0, 0, 0, 30, 30, 15, 45, rng.randrange(0, 60, 5)))
            canonical = f"{rng.randint(*self.bounds or (5, 23)):02}:{minute:02}"
            bare = (
                self.bounds is not None
                and self.bounds[0] + 12 > self.bounds[1]
                and rng.random() < 0.45
            )
            typed = typist.clock(canonical, rng, bare) if rng.random() < 0.8 else canonical
        elif self.kind == "money":
            canonical, typed = wording.money(rng)
        elif self.kind == "date":
            canonical = typed = wording.date(rng)
        elif self.kind.startswith("@"):
            canonical = typed = wording.free_text(self.kind[1:], rng)
        else:
            return self.entity(rng)
        return Value(typed if self.as_text else canonical, SPAN + typed + END)

    def entity(self, rng: random.Random) -> Value:
        canonical, *synonyms = rng.choice(self.entries)
        typed = rng.choice(synonyms) if synonyms and rng.random() < 0.25 else canonical
        if self.as_text:
            return Value(typed, SPAN + typed + END)
        if len(typed) > 6 and typed.isalpha() and rng.random() < 0.06:
            typed = typist.typo(typed, rng)
        proper = len(self.entries) > 12 or self.kind == "weekday"
        return Value(
            canonical,
            VALUE + (typist.name(typed) if proper and rng.random() < 0.6 else typed) + END,
        )


@dataclass(frozen=True)
class Scenario:
    name: str
    about: str
    things: list[str]
    intents: dict[str, tuple[str, list[str]]]
    """Each intent's description and openers."""
    asks: dict[str, list[str]]
    fields: list[Field]

    @classmethod
    def parse(cls, name: str, domain: Json, lists: dict[str, Entries]) -> "Scenario":
        intents = {intent: spec.split("|") for intent, spec in domain["intents"].items()}
        return cls(
            name=name,
            about=domain.get("about", ""),
            things=domain["things"].split(";"),
            intents={
                k: (about.strip(), openers.strip().split(";"))
                for k, (about, openers) in intents.items()
            },
            asks={slot: nouns.split(";") for slot, nouns in domain.get("asks", {}).items()},
            fields=[Field.parse(name, slot, spec, lists) for slot, spec in domain["slots"].items()],
        )

    def varied(self, rng: random.Random) -> "Scenario":
        """Other descriptions. Now and then, every value is free text, as in an SGD schema."""
        loose = rng.random() < 0.25

        def vary(field: Field) -> Field:
            described = rng.choice(
                [field.description] * 4 + [*field.nouns[:1], field.questions[0], ""]
            )
            untyped = field.entries or (loose and field.kind in ("time", "date", "money"))
            return replace(
                field,
                description=described,
                as_text=bool(untyped) and (loose or rng.random() < 0.15),
            )

        return replace(self, fields=[vary(field) for field in self.fields])

    def schema(self, rng: random.Random) -> Json:
        """The domain in schema form. Some slots are left out: their values must then be ignored."""
        slots: Json = {
            field.name: {
                "type": field.schema_type,
                "description": field.description,
                "multiple": field.multiple,
            }
            for field in self.fields
            if field is self.fields[0] or rng.random() < 0.9
        }
        slots |= {
            name: {"description": nouns[0], "request_only": True}
            for name, nouns in self.asks.items()
        }
        intents = {name: description for name, (description, _) in self.intents.items()}
        return {
            "description": self.about,
            "slots": slots,
            "intents": intents if rng.random() < 0.6 else {},
        }


class Library:
    """The scenarios of `scenarios.toml`, and made-up ones."""

    def __init__(self, default_schema: Json) -> None:
        file = wording.load("scenarios.toml")
        self.parts = file["invented"]
        self.lists = {
            name: [entry.split("=") for entry in text.split(";")]
            for name, text in file["lists"].items()
        } | {
            name: [[e] if isinstance(e, str) else [e["value"], *e["synonyms"]] for e in entries]
            for name, entries in default_schema["entities"].items()
        }
        written = [
            Scenario.parse(name, domain, self.lists) for name, domain in file["domains"].items()
        ]
        self.default = [
            scenario for scenario in written if scenario.name in default_schema["domains"]
        ]
        self.custom = [
            scenario for scenario in written if scenario.name not in default_schema["domains"]
        ]

    def invent(self, count: int, rng: random.Random) -> list[Scenario]:
        words = {
            mark: iter(rng.sample(listed := self.parts[kind].split(";"), len(listed)))
            for mark, kind in (("<N>", "nouns"), ("<R>", "roles"), ("<A>", "adjectives"))
        }

        def scenario(thing: str) -> Scenario:
            def fill(name: str, spec: str) -> tuple[str, str]:
                text = f"{rng.choice(name.split('/'))}\n{spec}".replace("<T>", thing)
                for mark, unused in words.items():
                    text = text.replace(mark, next(unused)) if mark in text else text
                name, spec = text.replace("made_up", f"{thing}_list").split("\n")
                return name.replace(" ", "_"), spec

            variants = [
                rng.choice(group) for group in rng.sample(self.parts["groups"], rng.randint(3, 8))
            ]
            domain = {
                "about": rng.choice(self.parts["about"].split(";")).replace("<T>", thing),
                "things": thing,
                "slots": dict(
                    fill(*v[at : at + 2]) for v in variants for at in range(0, len(v), 2)
                ),
            } | {
                part: dict(fill(*item) for item in self.parts[part].items())
                for part in ("intents", "asks")
            }
            lists = {f"{thing}_list{end}": made_up() for end in ("", "_too")}
            name = rng.choice((thing, f"{thing}s", f"{thing.title()}s_1", f"{thing}_booking"))
            return Scenario.parse(name, domain, self.lists | lists)

        def made_up() -> Entries:
            def word() -> str:
                return (
                    rng.choice(nouns) if rng.random() < 0.5 else wording.made_up_word(rng).lower()
                )

            def value() -> str:
                return rng.choice((" ", " and ")).join(word() for _ in range(rng.choice((1, 1, 2))))

            nouns = [next(words["<N>"]) for _ in range(8)]

            return [
                [value(), value()][: rng.choice((1, 1, 1, 2))] for _ in range(rng.randint(5, 8))
            ]

        return [scenario(next(words["<N>"])) for _ in range(count)]

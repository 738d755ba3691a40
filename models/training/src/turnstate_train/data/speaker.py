"""A simulated user: says things about a scenario's slots, and keeps the state that they imply."""

import random
from typing import Any

from turnstate_train.data import wording
from turnstate_train.data.scenario import END, Field, Scenario, Value

DONTCARE = Value("dontcare", "")
SELF_NAMES = {
    "name",
    "customer_name",
    "client",
    "owner",
    "buyer",
    "recipient",
    "student",
    "patient",
}


class Speaker:
    def __init__(self, scenario: Scenario, rng: random.Random) -> None:
        self.scenario, self.rng = scenario, rng
        self.state: dict[Field, list[Value]] = {}

    def say(self, kind: str, **fields: str) -> str:
        return wording.phrase(kind, self.rng, **fields)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def labels(self) -> dict[tuple[str, str], Any]:
        return {
            (f.domain, f.name): [value.canonical for value in values]
            for f, values in self.state.items()
            if values
        }

    def empty(self) -> list[Field]:
        fields = [field for field in self.scenario.fields if not self.state.get(field)]
        return self.rng.sample(fields, len(fields))

    def filled(self) -> list[Field]:
        fields = [
            f
            for f in self.scenario.fields
            if self.state.get(f, [DONTCARE])[:1] not in ([], [DONTCARE])
        ]
        return self.rng.sample(fields, len(fields))

    def draw(self, field: Field, *avoid: Value) -> Value:
        """A new value. Two counts may well be equal; a journey's two ends may not."""
        rivals = [f for f in self.state if f is field or (f.kind == field.kind and field.entries)]
        taken = [*avoid, *(value for f in rivals for value in self.state[f])]
        return field.draw(self.rng, {value.canonical for value in taken})

    def choose(self, field: Field) -> Value:
        """Gives a slot a new value, or adds some to a list."""
        if not field.multiple:
            self.state[field] = [self.draw(field)]
            return self.state[field][0]
        added = []
        self.state[field] = [value for value in self.state.get(field, ()) if value != DONTCARE]
        for _ in range(self.rng.choice((1, 1, 2, 2, 3, 4))):
            added.append(self.draw(field))
            self.state[field].append(added[-1])
        *rest, last = (value.typed for value in added)
        return Value("", f"{', '.join(rest)} and {last}" if rest else last)

    def phrase(self, field: Field, value: Value, form: str | None = None) -> str:
        if field.kind == "boolean":
            if field.phrases[0].startswith("<"):
                return value.typed if value.canonical == "yes" else f"not {value.typed}"
            return self.say("with" if value.canonical == "yes" else "without", v=value.typed)
        if (
            field.kind == "party"
            and f"party_{value.canonical}" in wording.PHRASES
            and self.chance(0.55)
        ):
            return f"for {self.party(value)}"
        form = form or self.rng.choice(field.phrases)
        return value.typed if form == "#" else form.lstrip("<=, ").format(value.typed)

    def party(self, count: Value) -> str:
        """Says who is coming, and not how many."""
        a, b = self.rng.sample(wording.PHRASES["companion"], 2)
        return self.say(f"party_{count.canonical}", a=a, b=b, s=self.say("companions"))

    def implied(self, field: Field, value: Value, share: float) -> str | None:
        remarks = field.implied[value.canonical]
        return self.rng.choice(remarks) if remarks and self.chance(share) else None

    def words(self, field: Field, value: Value) -> dict[str, str]:
        return {"v": value.typed, "p": self.phrase(field, value), "n": self.rng.choice(field.nouns)}

    def wish(self, fields: list[Field], extra: str = "") -> str:
        """A noun phrase that sets `fields`: "two large lattes for Ana"."""
        count, head, before, after = "", "", [], [extra] if extra else []
        for field in fields:
            forms = [form for form in field.phrases if not (head and form.startswith("="))]
            if not forms:
                continue
            value, form = self.choose(field), self.rng.choice(forms)
            text = self.phrase(field, value, form)
            if field.kind != "boolean" and not field.multiple and form != "#" and self.chance(0.1):
                slip = self.phrase(field, self.draw(field), form)
                text = self.say("slip", q=slip, p=text, v=value.typed)
            if form == "#":
                count = text
            elif form.startswith("="):
                head = text
            elif form.startswith("<") and not text.startswith("not ") and "," not in text:
                before.append(text)
            else:
                after.append(text)
        self.rng.shuffle(after)
        head = head or self.rng.choice(self.scenario.things)
        if count.strip("\x02\x03") not in ("", "1", "one") and not head.rstrip(END).endswith("s"):
            plain = not any(field.as_text for field in fields)
            head = head.removesuffix(END) + "s" * plain + END * head.endswith(END)
        thing = " ".join([*before, head])
        article = count or (
            "an" if thing.lstrip("\x01\x02")[0] in "aeiou" else self.rng.choice(("a", "a", "a", ""))
        )
        return self.rng.choice((" ", " ", ", ")).join([f"{article} {thing}".strip(), *after])

    def inform(self, field: Field) -> str:
        value = self.choose(field)
        if field.kind == "boolean":
            kind = "quality" if field.phrases[0].startswith("<") else "feature"
            named = self.say(f"{kind}_{value.canonical}", v=value.typed)
            return self.implied(field, value, 0.5) or named
        if field.multiple:
            return self.say("add", v=value.typed)
        if field.kind == "@person" and field.name in SELF_NAMES and self.chance(0.6):
            return self.say("state_person", v=value.typed)
        words = self.words(field, value)
        if field.schema_type == "number" and words["p"] == value.typed:
            words["p"] += " of them"
        return self.say("state", **words)

    def answer(self, field: Field, question: str) -> str:
        value = self.choose(field)
        if field.kind == "boolean":
            plain, remark = self.say(value.canonical), self.implied(field, value, 1)
            if remark and " or " in question:
                return remark
            return (
                self.rng.choice((plain, plain, f"{plain}, {remark}", remark)) if remark else plain
            )
        if field.kind == "party" and int(value.canonical) <= 4 and self.chance(0.35):
            return self.party(value)
        if field.kind == "@person" and field.name in SELF_NAMES and self.chance(0.3):
            return self.say("state_person", v=value.typed)
        if not field.multiple and self.chance(0.12):
            wrong = self.draw(field).typed
            if self.chance(0.5):
                return self.say("slip", q=wrong, p=value.typed, v=value.typed)
            return (
                f"{self.say('refuse', x=wrong)}, {self.say('rather', **self.words(field, value))}"
            )
        return self.say("answer", **self.words(field, value))

    def route(self) -> str | None:
        """Gives a journey's ends with no "from", if there are two to give."""
        ends = self.ends(self.scenario.fields)
        if not ends or any(self.state.get(end) for end in ends):
            return None
        start, goal = (self.choose(end).typed for end in ends)
        rest = (
            self.phrase(field, self.choose(field))
            for field in self.empty()[: self.rng.randrange(3)]
        )
        return " ".join([start, self.rng.choice(("to", "to", "to", "-", "->")), goal, *rest])

    def ends(self, fields: list[Field]) -> list[Field]:
        """The start and the goal of a journey, if `fields` has both."""
        ends = [f for f in fields if f.kind in ("station", "cities", "accounts", "@address")]
        return ends if len(ends) == 2 and ends[0].kind == ends[1].kind else []

    def pair(self) -> str:
        """Asks for two things at once, so that some slots get two values."""
        fields = [f for f in self.empty() if f.entries and not f.multiple][
            : self.rng.choice((1, 2))
        ]
        first, values = self.wish(fields), {field: self.state.get(field, []) for field in fields}
        second = self.wish(fields)
        self.state |= {field: [*values[field], *self.state.get(field, ())][:2] for field in fields}
        return self.say(
            "want", p=f"{first} {self.rng.choice(('and', 'and', 'plus', 'or'))} {second}"
        )

    def refuse(self, field: Field) -> str:
        """Rules a value out, and may then name another."""
        wrong = self.draw(field)
        text = self.say("refuse", x=wrong.typed, q=self.phrase(field, wrong))
        if field.multiple or self.chance(0.4):
            return text
        self.state[field] = [self.draw(field, wrong)]
        text += self.rng.choice(",.")
        return f"{text} {self.say('rather', **self.words(field, self.state[field][0]))}"

    def correct(self, field: Field) -> str:
        old = self.rng.choice(self.state[field])
        if field.multiple:
            added = self.draw(field)
            self.state[field].remove(old)
            if self.chance(0.65):
                return self.say("remove", x=old.typed)
            self.state[field].append(added)
            return self.say("replace", x=old.typed, v=added.typed)
        if field.kind == "boolean":
            return "actually, " + self.inform(field)
        words = self.words(field, self.choose(field))
        alone = sum(f.schema_type == field.schema_type for f in self.scenario.fields) == 1
        if alone and field.schema_type != "text" and self.chance(0.45):
            return self.say("correct_bare", **words)
        return self.say("correct", x=old.typed, q=self.phrase(field, old), **words)

    def retract(self, field: Field) -> str:
        old = self.state.pop(field)
        if field.name == "name" and field.entries and self.chance(0.4):
            return self.say("retract_place")
        if field.entries and len(old) == 1 and self.chance(0.4):
            return self.say("retract_value", x=old[0].typed)
        return self.say("retract", n=self.rng.choice(field.nouns))

    def shrug(self, field: Field, asked: bool) -> str:
        self.state[field] = [DONTCARE]
        if not asked or self.chance(0.2):
            return self.say("indifferent_about", n=self.rng.choice(field.nouns))
        kind = {"time": "_time", "date": "_time", "area": "_place", "cities": "_place"}.get(
            field.kind, ""
        )
        first = self.say("indifferent" + kind * self.chance(0.4))
        return f"{first}, {self.say('indifferent')}" if self.chance(0.2) else first

    def swap(self) -> str | None:
        """Turns a journey round, if there is one."""
        if not (ends := self.ends(self.filled())):
            return None
        self.state[ends[0]], self.state[ends[1]] = self.state[ends[1]], self.state[ends[0]]
        restated = " ".join(self.phrase(field, self.state[field][0]) for field in ends)
        return self.say("swap") + f": {restated}" * self.chance(0.6)

    def aside(self) -> str:
        """Says something that changes nothing, perhaps with a value in it."""
        if self.chance(0.55):
            return self.say("aside")
        code, phone, who = (
            f"\x01{wording.free_text(kind, self.rng)}{END}" for kind in ("code", "phone", "first")
        )
        kinds = {field.kind for field in self.scenario.fields}
        count = self.rng.choice(("2", "3", "5", "10", "two", "three", "four", "five"))
        fields = {"k": count, "c": code, "w": who} | ({} if "@phone" in kinds else {"f": phone})
        return self.say("aside_value", **fields)

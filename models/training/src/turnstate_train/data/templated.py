"""Templated dialogues for what the corpora lack: corrections, retractions, negation, bare
answers, off-topic replies, lists of values, and schemas that are not about travel."""

import random
import re

from turnstate_train.data import typist
from turnstate_train.data.dialogues import Dialogue, Json, nested
from turnstate_train.data.scenario import END, SPAN, VALUE, Field, Library, Scenario, Value
from turnstate_train.data.sources import Draw, Source
from turnstate_train.data.speaker import Speaker

DIALOGUES = 16
MARKED = re.compile(f"([{SPAN}{VALUE}][^{END}]*{END})")
PLACE_WORDS = (
    "museum",
    "college",
    "church",
    "gallery",
    "pool",
    "park",
    "theatre",
    "cinema",
    "club",
)
SHARED = {
    "weekday": "same_day",
    "date": "same_day",
    "party": "same_party",
    "area": "same",
    "price": "same",
}


class Script(Speaker):
    """One dialogue, written exchange by exchange."""

    def __init__(self, domains: list[Scenario], custom: bool, rng: random.Random) -> None:
        super().__init__(rng.choice(domains), rng)
        self.unused = [domain for domain in domains if domain is not self.scenario]
        self.custom = custom
        self.messages: list[Json] = []
        self.intent = next(iter(self.scenario.intents))
        self.requested: list[str] = []
        self.last: list[Field] = []
        self.sloppy, self.case = (
            self.chance(0.15),
            rng.choices(("tidy", "lower", "upper"), (70, 27, 3))[0],
        )

    def write(self) -> Dialogue:
        if self.chance(0.12):
            small_talk = self.say(self.rng.choice(("hello", "hello", "help", "aside"))).rstrip(",")
            self.exchange(
                self.say("greeting") if self.chance(0.3) else "", small_talk, on_task=False
            )
        if self.chance(0.05) and any(f.entries and not f.multiple for f in self.scenario.fields):
            self.exchange("", self.pair())
            return {"messages": self.messages}
        if self.scenario.name == "taxi" and self.chance(0.6):
            self.ride()
        elif self.chance(0.15) and (route := self.route()):
            self.exchange("", route)
        else:
            self.exchange(
                self.say("greeting") if self.messages or self.chance(0.15) else "",
                self.opening("want"),
            )
        for _ in range(self.rng.choice((0, 1, 2, 2, 3, 3, 4, 5))):
            acts = (self.question, self.offer, self.follow_up)
            self.rng.choices(acts, (55, 12, 33) if self.empty() else (0, 0, 1))[0]()
        return {"messages": self.messages}

    def exchange(self, assistant: str, user: str, on_task: bool = True) -> None:
        if assistant:
            self.messages.append(self.message("assistant", assistant))
        before: Json = next((m["state"] for m in reversed(self.messages) if "state" in m), {})
        message = self.message("user", user) | {"state": nested(self.labels())}
        old, new = (state.get(self.scenario.name, {}) for state in (before, message["state"]))
        self.last = [f for f in self.filled() if f.name in new and f.name not in old]
        message["requested"] = {self.scenario.name: self.requested}
        if self.custom or not on_task:
            message["intents"] = {self.scenario.name: self.intent} if on_task else {}
        self.messages.append(message)
        self.requested = []

    def message(self, role: str, marked: str) -> Json:
        user = role == "user"
        if user and self.chance(0.04):
            noise = self.rng.choice(typist.NOISE)
            marked = self.rng.choice((f"{noise} {marked}", f"{marked} {noise}"))
        elif user and marked[-1] not in ".?!" and self.chance(0.55):
            marked += "."
        text, spans = "", []
        for part in MARKED.split(marked):
            if part.startswith(SPAN):
                spans.append(["", "", len(text), len(text) + len(part) - 2])
            text += (
                part[1:-1]
                if part.endswith(END)
                else typist.prose(part, self.rng, self.sloppy and user)
            )
        recase = {"tidy": typist.capitalise, "lower": str.lower, "upper": str.upper}[
            self.case if user else "tidy"
        ]
        return {"role": role, "content": recase(text), "spans": spans}

    def opening(self, kind: str, reference: str = "") -> str:
        fields = self.empty()[: self.rng.choice((0, 1, 1, 2, 2, 3, 3, 4, 5))]
        sentences = [self.say(kind, p=self.wish(fields, reference))]
        if self.empty() and self.chance(0.35):
            sentences.append(self.remark(self.empty()[0]))
        if self.chance(0.08):
            sentences.insert(self.rng.randrange(2), self.aside())
        if self.scenario.fields[0].entries and self.chance(0.06):
            field = self.rng.choice([field for field in self.scenario.fields if field.entries])
            sentences.insert(0, self.say("refuse", x=self.draw(field).typed))
        return f"{self.say('hello')} " * self.chance(0.15) + self.join(sentences)

    def join(self, sentences: list[str]) -> str:
        *rest, last = sentences
        ends = (
            " " if s[-1] in ".?!" else self.rng.choice((". ", ". ", ", ", ". and ", " and "))
            for s in rest
        )
        return "".join(s + end for s, end in zip(rest, ends, strict=True)) + last

    def remark(self, field: Field) -> str:
        """Something about a slot that was not asked about."""
        if self.chance(0.15) and not field.kind.startswith("@"):
            return self.shrug(field, asked=False)
        return self.refuse(field) if field.entries and self.chance(0.25) else self.inform(field)

    def revision(self) -> str:
        """A change to something that was said."""
        if not self.filled():
            return self.aside()
        field = self.filled()[0]
        if self.chance(0.3):
            return self.swap() or self.correct(field)
        if self.chance(0.55):
            return self.correct(field)
        retraction = self.retract(field)
        others = [other for other in self.empty() if other is not field]
        if others and self.chance(0.5):
            return self.join([retraction, self.inform(others[0]) + " instead" * self.chance(0.4)])
        return retraction

    def question(self) -> None:
        field = self.empty()[0]
        asked = self.rng.choice(field.questions)
        if field.kind != "boolean" and self.chance(0.3):
            asked = self.say("ask", n=self.rng.choice(field.nouns))
        if self.chance(0.3):
            echo = {"x": self.state[self.last[0]][0].typed} if self.last else {}
            asked = f"{self.say('noted', **echo)} {asked}"
        act = self.rng.choices(
            ("answer", "shrug", "aside", "other", "revise"), (58, 11, 13, 8, 10)
        )[0]
        others = [other for other in self.empty() if other is not field]
        if act == "aside":
            return self.exchange(
                asked, self.join([self.aside() for _ in range(self.rng.choice((1, 1, 2)))])
            )
        if act == "other" and others:
            return self.exchange(asked, self.remark(others[0]))
        if act == "revise":
            sentences = [self.revision()]
            if not self.state.get(field) and field.kind != "boolean" and self.chance(0.5):
                answer = self.phrase(field, self.choose(field))
                sentences.insert(self.rng.randrange(2), answer)
            return self.exchange(asked, self.join(sentences))
        shrugs = act == "shrug" and not field.kind.startswith("@")
        sentences = [self.shrug(field, asked=True) if shrugs else self.answer(field, asked)]
        if others and self.chance(0.22):
            sentences.append(self.remark(others[0]))
        if self.unused and self.chance(0.1):
            sentences.append(self.next_domain())
        return self.exchange(asked, self.join(sentences))

    def offer(self) -> None:
        fields = [
            f for f in self.empty() if not f.multiple and (f.entries or f.kind in ("time", "date"))
        ]
        # A bare time or place would not say which of two slots it is offered for.
        fields = [
            f for f in fields if sum(f.kind == other.kind for other in self.scenario.fields) == 1
        ]
        if not fields:
            return self.question()
        field = max(fields, key=lambda f: f.name == "name" and self.chance(0.7))
        value = self.draw(field)
        if self.chance(0.2):
            asked = self.say("offer_two", v=value.typed, x=self.draw(field, value).typed)
            self.state[field] = [value]
            return self.exchange(asked, self.say("answer", **self.words(field, value)))
        accepts = self.chance(0.5)
        sentences = [self.say("accept" if accepts else "reject")]
        if accepts:
            self.state[field] = [value]
            sentences += [self.inform(other) for other in self.empty()[:1] if self.chance(0.4)]
        elif self.chance(0.4):
            self.state[field] = [self.draw(field, value)]
            sentences.append(self.say("rather", **self.words(field, self.state[field][0])))
        return self.exchange(self.say("offer", v=value.typed), self.join(sentences))

    def follow_up(self) -> None:
        said = [self.phrase(field, self.state[field][0]) for field in self.filled()[:3]]
        confirms = bool(said) and self.chance(0.25)
        asked = self.say("confirm", p=", ".join(said)) if confirms else self.say("more")
        act = self.rng.choices(
            ("revise", "add", "next", "request", "intent", "undo", "end"), (40, 13, 15, 13, 7, 4, 8)
        )[0]
        # In MultiWOZ, asking whether a hotel has parking is labelled as wanting it.
        features = [field for field in self.empty() if field.kind == "boolean" and self.custom]
        if act == "add" and self.empty():
            reply = self.remark(self.empty()[0])
        elif act == "next" and self.unused:
            reply = self.next_domain()
        elif act == "request" and features and self.chance(0.5):
            self.requested = [features[0].name]
            kind = "quality" if features[0].phrases[0].startswith("<") else "feature"
            reply = self.say(f"{kind}_question", v=self.draw(features[0]).typed)
        elif act == "request" and self.scenario.asks:
            self.requested = [self.rng.choice(sorted(self.scenario.asks))]
            reply = self.say("request", n=self.rng.choice(self.scenario.asks[self.requested[0]]))
        elif act == "intent" and len(self.scenario.intents) > 1:
            main, self.intent = self.intent, self.rng.choice(list(self.scenario.intents)[1:])
            self.exchange(asked, self.rng.choice(self.scenario.intents[self.intent][1]))
            self.intent = main
            return None
        elif act == "undo" and len(self.last) == 1:
            del self.state[self.last[0]]
            reply = self.say("retract_last")
        elif act == "undo" and self.chance(0.5):
            self.state.clear()
            reply = self.say("restart")
        elif act == "end":
            return self.exchange(
                asked, self.say("accept" if confirms else "done"), on_task=confirms
            )
        else:
            reply = self.revision()
        return self.exchange(asked, reply)

    def ride(self) -> None:
        """Chooses two or three venues, and then a taxi between two of them that names neither."""
        taxi, stops = self.scenario, list[tuple[list[Value], str]]()
        venues = [domain for domain in self.unused if domain.fields[0].name == "name"]
        for venue in self.rng.sample(venues, self.rng.choice((2, 2, 3))):
            self.scenario = venue
            self.unused.remove(self.scenario)
            name, asked = self.scenario.fields[0], self.say("more") if stops else ""
            if self.chance(0.5):
                self.exchange(asked, self.say("want", p=self.wish([name])))
            else:
                self.exchange(asked, self.say("want", p=self.wish([])))
                self.exchange(self.say("offer", v=self.choose(name).typed), self.say("accept"))
            kinds = [word for word in PLACE_WORDS if word in self.state[name][0].canonical]
            own = kinds if kinds and self.scenario.name == "attraction" else [self.scenario.name]
            stops.append((self.state[name], f"the {self.rng.choice(own)}"))
        self.scenario, ends = taxi, taxi.fields[:2]
        route = self.rng.sample(stops, 2)
        words = [
            self.phrase(end, Value("", called))
            for end, (_, called) in zip(ends, route, strict=True)
        ]
        self.state |= {end: value for end, (value, _) in zip(ends, route, strict=True)}
        extra = self.wish(
            self.empty()[: self.rng.randrange(2)], " ".join(self.rng.sample(words, 2))
        )
        self.exchange(self.say("more"), self.say("also", p=extra))

    def next_domain(self) -> str:
        earlier, thing = self.filled(), self.scenario.things[0]
        self.scenario = self.unused.pop(self.rng.randrange(len(self.unused)))
        self.intent = next(iter(self.scenario.intents))
        references = []
        for field in self.scenario.fields:
            sources = [other for other in earlier if other.kind == field.kind]
            unique = sum(other.kind == field.kind for other in self.scenario.fields) == 1
            if field.kind in SHARED and len(sources) == 1 and unique and self.chance(0.6):
                self.state[field] = self.state[sources[0]]
                references.append(self.say(SHARED[field.kind], n=field.nouns[0], t=thing))
        return self.opening("also", " ".join(references))


def source(default_schema: Json) -> Source:
    library = Library(default_schema)

    def draw(_: int, rng: random.Random) -> Draw:
        kind = rng.choices(("default", "written", "invented"), (24, 40, 36))[0]
        schema, domains, count = default_schema, library.default, rng.choice((1, 2, 2, 3))
        if kind != "default":
            chosen = (
                rng.sample(library.custom, count)
                if kind == "written"
                else library.invent(count, rng)
            )
            domains = [scenario.varied(rng) for scenario in chosen]
            lists = {
                field.kind: field.entries
                for domain in domains
                for field in domain.fields
                if field.entries
            }
            schema = {
                "domains": {domain.name: domain.schema(rng) for domain in domains},
                "entities": {
                    k: [{"value": v, "synonyms": rest} for v, *rest in lists[k]] for k in lists
                },
            }
        return schema, [Script(domains, kind != "default", rng).write() for _ in range(DIALOGUES)]

    return draw

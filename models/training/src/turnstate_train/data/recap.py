"""Summaries of MultiWOZ states from model-written templates, in TODSum's manner.

Unlike TODSum's, they state every slot, and suit a dialogue that is not finished.
"""

from collections.abc import Iterable

from turnstate_train.data.dialogues import Json

Slots = dict[str, str]
REQUESTS = {
    "address": "address",
    "postcode": "postcode",
    "phone": "phone number",
    "fee": "entrance fee",
    "fare": "price",
    "duration": "duration",
    "id": "train id",
    "car": "car type",
}
"""What a request is called, where the slot has no noun of its own."""
UNCOUNTED = {"architecture", "entertainment", "multiple sports"}


def listed(items: Iterable[str]) -> str:
    *rest, last = [item for item in items if item] or [""]
    return f"{', '.join(rest)} and {last}" if rest else last


def spaced(*parts: str) -> str:
    return " ".join(filter(None, parts))


def with_article(words: str) -> str:
    return f"{'an' if words.startswith((*'aeio8', 'um', 'un')) else 'a'} {words}"


class Wishes:
    """One domain's values, as pieces of a sentence. A piece is empty if its slot is."""

    def __init__(self, slots: Slots) -> None:
        self.slots = slots

    def __call__(self, slot: str, form: str = "{}", one: str = "") -> str:
        value = self.slots.get(slot)
        return "" if value is None else (one if one and value == "1" else form).format(value)

    def party(self) -> str:
        return self("people", "{} people", "{} person")

    def features(self, has: str, lacks: str) -> str:
        yes, no = (
            [name for name in ("parking", "internet") if self(name) == answer]
            for answer in ("yes", "no")
        )
        denial = spaced("but no" if yes else lacks, " or ".join(no)) if no else ""
        return spaced(spaced(has, listed(yes)) if yes else "", denial)

    def route(self) -> str:
        return spaced(self("departure", "from {}"), self("destination", "to {}"))


def booking(domain: str, wish: Wishes) -> str:
    if domain == "train":
        return wish(
            "people",
            "the user wants to book {} train tickets",
            "the user wants to book {} train ticket",
        )
    party, day = wish.party(), wish("day", "on {}")
    if domain == "restaurant":
        terms = spaced(party and f"for {party}", wish("time", "at {}"), day)
        return terms and f"the user wants to book the restaurant {terms}"
    stay = wish("stay", "for {} days", "for {} day")
    if domain != "hotel" or not party:
        return spaced(stay, day) and spaced("the user plans to stay at the hotel", stay, day)
    room = spaced("the user asks if there is a hotel that can accommodate", party, stay)
    return room + (day and f", and they plan to stay {day}")


def sought(domain: str, wish: Wishes) -> str:
    """As in "a cheap guesthouse in the east", or nothing if the user has no such wish."""
    if domain in ("train", "taxi"):
        where = spaced(wish.route(), wish("day", "on {}"))
        when = listed([wish("leave", "leaving at {}"), wish("arrive", "arriving by {}")])
        return spaced(where, when) and f"a {domain} " + ", ".join(filter(None, (where, when)))
    before = spaced(wish("price"), wish("stars", "{}-star"), wish("food"))
    after = spaced(wish("area", "in the {}"), wish.features("with", "without"))
    kind = wish("type") or domain
    if not before and not after and kind == domain:
        return ""
    head = kind if kind in UNCOUNTED else with_article(spaced(before, kind))
    return spaced(head, after)


def introduced(domain: str, wish: Wishes) -> str:
    """The wishes that are not for a booking, in a sentence that brings the domain up."""
    thing, name = sought(domain, wish), wish("name")
    if name:
        thing = f"{name}, {thing}" if thing else f"{with_article(domain)} called {name}"
    return thing and f"the user wants {thing}"


def described(domain: str, wish: Wishes) -> str:
    """The same wishes, said of a thing that an earlier sentence has brought up."""
    if domain in ("train", "taxi"):
        return journey(domain, wish)
    if domain == "attraction" and wish("type") and not wish("name"):
        kind = wish("type", "the type of the attraction is {}")
        return kind + wish("area", ", and it is in the {}")
    if said := facts(domain, wish):
        return f"the {domain}{wish('name', ', {},')} {said}"
    subject = "the name of the restaurant" if domain == "restaurant" else f"the {domain}'s name"
    return wish("name", subject + " is {}")


def facts(domain: str, wish: Wishes) -> str:
    if wish("type") not in ("", "hotel"):
        return f"is {'for ' if wish('type') in UNCOUNTED else ''}{sought(domain, wish)}"
    place = wish("area", "located in the {}" if domain == "restaurant" else "in the {}")
    if wish("food"):
        offer = spaced("offers", wish("price"), wish("food", "{} food"))
        return listed([place and f"is {place}", offer])
    if qualities := listed([wish("price"), wish("stars", "{}-star"), place]):
        return ", ".join(filter(None, (f"is {qualities}", wish.features("with", "without"))))
    return wish.features("has", "has no")


def journey(domain: str, wish: Wishes) -> str:
    vehicle, day = "this train" if domain == "train" else "the taxi", wish("day", "on {}")
    if wish("leave") or (domain == "taxi" and wish("arrive")):
        times = listed([wish("leave", "leaves at {}"), wish("arrive", "arrives at {}")])
        return ", ".join(filter(None, (spaced(vehicle, times, day), wish.route())))
    arrives = "in {}" if domain == "train" else "at {}"
    end = spaced(wish("destination", arrives), wish("arrive", "at {}"))
    legs = listed([wish("departure", "departs from {}"), end and f"arrives {end}"])
    return spaced(legs, day) and spaced(vehicle, legs or "runs", day)


class Recap:
    def __init__(self, nouns: dict[str, str]) -> None:
        """`nouns` has what the wording calls each slot."""
        self.nouns = nouns

    def __call__(self, state: Json, requested: dict[str, list[str]]) -> str:
        """Covers the domains in the order of `state`."""
        return " ".join(
            f"{sentence}."
            for domain, slots in state.items()
            for sentence in self.sentences(domain, slots, requested.get(domain, []))
        )

    def sentences(
        self, domain: str, slots: Slots, asked: list[str], known: bool = False
    ) -> list[str]:
        """With `known`, an earlier sentence has already brought the domain up."""
        wish = Wishes({slot: value for slot, value in slots.items() if value != "dontcare"})
        said = [it for it in (booking(domain, wish), self.request(domain, asked)) if it]
        said.append((described if known or said else introduced)(domain, wish))
        # Elsewhere, "hotel" is read as the domain's name.
        if wish("type") == "hotel":
            lead = "" if known or any(said) else "the user wants a place to stay, and "
            said.append(f"{lead}the type is hotel")
        if waived := listed(sorted(self.nouns[it] for it in slots if it not in wish.slots)):
            said.append(f"the user has no preference for the {waived} of the {domain}")
        return [sentence for sentence in said if sentence]

    def request(self, domain: str, asked: list[str]) -> str:
        things = listed((self.nouns | REQUESTS)[slot] for slot in asked)
        if domain == "taxi":
            things = things.replace("phone", "driver's phone")
            return things and f"the user wants to know the {things}"
        verb = {"train": "asks the agent to check", "restaurant": "asks for"}.get(
            domain, "wants to know"
        )
        return things and f"the user {verb} the {things} of the {domain}"

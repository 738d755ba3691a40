"""Repairs MultiWOZ 2.1's labels by rule, towards the conventions of 2.4.

In 2.1 a value often comes a turn late, or never, or from the assistant's words alone.
"""

import re

from turnstate._native import Featurizer, spelling

from turnstate_train.data import cues
from turnstate_train.data.acts import acts
from turnstate_train.data.dialogues import Dialogue, Json, Slot, user_messages, with_changes
from turnstate_train.data.turns import (
    BOOKING,
    BOOLEANS,
    COUNTS,
    SEARCH,
    Reader,
    Turn,
    held,
    topic,
    venues,
)


class Repairer:
    def __init__(self, featurizer: Featurizer, schema: Json) -> None:
        self.reader, self.schema = Reader(featurizer, schema), schema

    def __call__(self, dialogue: Dialogue) -> Dialogue:
        turns = self.reader.turns(dialogue)
        drop_flicker(turns)
        move_late_labels(turns, self.reader)
        drop_unsaid(turns, self.reader)
        for turn in turns:
            right_journey_times(turn)
        for domain in cues.VENUES:
            label_names(turns, domain)
        label_taxi_ends(turns)
        label_omissions(turns, self.reader)
        repaired = with_changes(dialogue, (turn.changes for turn in turns))
        for index, message in enumerate(user_messages(repaired)):
            message |= acts(turns, index, self.schema)
        return repaired


def drop_flicker(turns: list[Turn]) -> None:
    """Labels vanish for no reason far more often than users take a value back."""
    for index, turn in enumerate(turns):
        for slot, value in list(turn.changes.items()):
            before = held(turns[:index], slot)
            if value is None or (before and spelling(slot[1], before) == spelling(slot[1], value)):
                del turn.changes[slot]


def move_late_labels(turns: list[Turn], reader: Reader) -> None:
    """Moves a label back to where the user said it, if no other slot explains those words."""
    for index, turn in enumerate(turns):
        for slot, value in list(turn.changes.items()):
            if slot[1] in COUNTS and reader.says(turn, slot, value):
                continue
            source = turn
            for back, earlier in enumerate(reversed(turns[:index])):
                if slot in earlier.changes or (back >= 3 and slot[1] != "name"):
                    break
                taken = sum(v == value for v in earlier.changes.values())
                spare = slot[1] in BOOLEANS or sum(v == value for v, _ in earlier.said) > taken
                about = slot[1] == "name" or topic(turns, index - back - 1) == slot[0]
                if spare and about and reader.says(earlier, slot, value):
                    source = earlier
            source.changes[slot] = turn.changes.pop(slot)


def drop_unsaid(turns: list[Turn], reader: Reader) -> None:
    """Drops facts about an offer, which the assistant stated and the user never asked for."""
    for index, turn in enumerate(turns):
        so_far = turns[: index + 1]
        for slot, value in list(turn.changes.items()):
            if value == "dontcare" or any(reader.says(t, slot, value) for t in so_far):
                continue
            stated = [t for t in so_far if any(v == value for v, _ in t.offered)]
            if cues.RELATES.search(turn.user):
                continue
            if slot[1] in BOOLEANS:
                asked = cues.TOPICS[slot[1]].search(last_sentence(turn.assistant))
                if not asked or venues(turn.offered):
                    del turn.changes[slot]
            elif slot[0] == "train" and slot[1] in ("leave", "arrive"):
                if not cues.CLOCK.search(turn.user) or turn in stated:
                    del turn.changes[slot]
            elif slot[1] in SEARCH and any(venues(t.offered) or t is not turn for t in stated):
                del turn.changes[slot]
        # In "the Home from Home guesthouse", the type is part of the name.
        for domain in venues(turn.said):
            turn.changes.pop((domain, "type"), None)


def right_journey_times(turn: Turn) -> None:
    """The corpus often has a time to leave as one to arrive, and the reverse."""
    meant = cues.matching(cues.JOURNEY_TIMES, turn.user)
    alone = len(meant) == turn.user.count(":") == 1
    for (domain, name), value in list(turn.changes.items()):
        if name in cues.JOURNEY_TIMES and alone and any(said == value for said, _ in turn.said):
            turn.changes[domain, meant[0]] = turn.changes.pop((domain, name))


def label_names(turns: list[Turn], domain: str) -> None:
    """A venue is chosen when the user names it, or follows up on the one that was offered."""
    slot, offer, age = (domain, "name"), None, 0
    for index, turn in enumerate(turns):
        offered = {value for value, types in turn.offered if domain in types}
        if offered:
            offer, age = (offered.pop() if len(offered) == 1 else None), 0
        named = {value for value, types in turn.said if domain in types} - {"the place"}
        own = {name for d, name in turn.changes if d == domain}
        other = turn.domains() - {domain}
        about = topic(turns, index)
        elsewhere = other and (age or "taxi" in turn.user)
        follows = cues.FOLLOWS_UP.search(turn.user) and not elsewhere
        chosen = None
        if len(named) == 1 and about != "taxi":
            chosen = min(named)
        elif own & (SEARCH - BOOLEANS) and not own & BOOKING:
            offer = None
        elif offer and age <= 2 and not cues.REJECTS.search(turn.user):
            accepts = own & BOOKING or (follows and (age == 0 or about == domain))
            chosen = offer if accepts else None
        age += 1
        if chosen and held(turns[:index], slot) != chosen:
            turn.changes.setdefault(slot, chosen)
        ignored = not (chosen or named or follows or own & BOOKING)
        if ignored and (other or cues.MOVES_ON.search(turn.user) or cues.REJECTS.search(turn.user)):
            turn.changes.pop(slot, None)
    drop_flicker(turns)


def label_taxi_ends(turns: list[Turn]) -> None:
    """A taxi "from the hotel" leaves the one chosen, and "between the two" gives its goal."""
    for index, turn in enumerate(turns):
        if "taxi" not in {topic(turns, index), *turn.domains()}:
            continue
        meal = held(turns[: index + 1], ("restaurant", "time"))
        timed = any("time" in types for _, types in turn.said)
        if meal and not timed and cues.IN_TIME.search(turn.user):
            turn.changes.setdefault(("taxi", "arrive"), meal)
        ends = taxi_ends(turns[: index + 1])
        if len(set(ends.values())) < len(ends):
            continue
        for end, place in ends.items():
            for (domain, other), value in list(turn.changes.items()):
                if domain == "taxi" and other != end and value == place:
                    # The corpus has the two ends the wrong way round.
                    turn.changes["taxi", other] = turn.changes.get(("taxi", end))
            turn.changes["taxi", end] = place
    drop_flicker(turns)


def taxi_ends(turns: list[Turn]) -> dict[str, str]:
    """The venues that the last turn points to, by the end of the ride."""
    named = {d: v for t in turns for d in cues.VENUES for v, types in t.offered if d in types}
    chosen = {d: v for t in turns for (d, name), v in t.changes.items() if name == "name"}
    places = {domain: chosen.get(domain) or named[domain] for domain in (*chosen, *named)}
    text = turns[-1].user
    request = text[max(0, text.rfind(".", 0, max(0, text.find("taxi")))) :]
    ends = {
        end: places[domain]
        for end, points_at in cues.POINTS_AT.items()
        for word in points_at.findall(request)
        for domain in places
        if cues.DOMAINS[domain].search(word)
    }
    if ends and len(places) == 2 and cues.BETWEEN.search(request) and not venues(turns[-1].said):
        open_ends = [end for end in cues.POINTS_AT if end not in ends]
        rest = [place for place in places.values() if place not in ends.values()]
        return dict(zip(open_ends, rest, strict=False)) | ends
    return ends


def label_omissions(turns: list[Turn], reader: Reader) -> None:
    """Labels a plain wish, or indifference, for a slot that is still empty."""
    for index, turn in enumerate(turns):
        domain = topic(turns, index)
        for slot in (slot for slot in reader.types if slot[0] == domain):
            if held(turns[: index + 1], slot) is None:
                others = (held(turns[:index], (d, slot[1])) for d in cues.DOMAINS)
                elsewhere = {value for value in others if value and value != "dontcare"}
                if value := omitted(turn, slot, reader.said(turn, slot), elsewhere):
                    turn.changes[slot] = value
    drop_flicker(turns)


def last_sentence(text: str) -> str:
    return re.split(r"[.!]", text.rstrip(". "))[-1]


def omitted(turn: Turn, slot: Slot, said: set[str], elsewhere: set[str]) -> str | None:
    """What the turn asks of a slot. `elsewhere` is what other domains hold under its name."""
    name = slot[1]
    if name in cues.SAME and cues.SAME[name].search(turn.user):
        return min(elsewhere) if len(elsewhere) == 1 else None
    question = last_sentence(turn.assistant)
    for clause in filter(cues.INDIFFERENT.search, cues.CLAUSE_END.split(turn.user)):
        about = cues.matching(cues.TOPICS, clause) or cues.matching(cues.TOPICS, question)
        if name in about and slot != ("hotel", "type"):
            return "dontcare"
    declines = cues.DECLINES.search(turn.user) and cues.PREFERENCE.search(question)
    if declines and not said and cues.matching(cues.TOPICS, question) == [name]:
        return None if name in BOOLEANS or slot == ("hotel", "type") else "dontcare"
    if name in BOOLEANS:
        doubt = cues.NEGATED.search(turn.user) or cues.INDIFFERENT.search(turn.user)
        return "yes" if cues.TOPICS[name].search(turn.user) and not doubt else None
    # "Hotel" more often names the domain than a wish.
    unexplained = said - {*turn.changes.values(), "hotel"}
    wishes = not cues.NOT_A_WISH.search(turn.user) and not venues(turn.said + turn.offered)
    if name in ("area", "price", "food", "type", "day") and len(unexplained) == 1 and wishes:
        return min(unexplained)
    return None

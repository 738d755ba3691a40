"""Labels MultiWOZ's intents and requested slots by keyword, as the corpus's states lack them."""

from turnstate_train.data import cues
from turnstate_train.data.dialogues import Json
from turnstate_train.data.turns import BOOKING, Turn, held, topic


def acts(turns: list[Turn], index: int, schema: Json) -> Json:
    """A turn's `intents` and `requested`. Where its domain is unclear, it gets neither."""
    turn, about = turns[index], topic(turns, index)
    asked = cues.matching(cues.REQUESTS, turn.user) + cues.matching(cues.ASKS_ABOUT, turn.user)
    if about is None or (asked and turn.domains() - {about}):
        return {}
    slots = schema["domains"][about]["slots"]
    asked = [name for name in asked if name in slots and (about, name) not in turn.changes]
    on_task = turn.changes or asked or cues.DOMAINS[about].search(turn.user)
    if not on_task and cues.MOVES_ON.search(turn.user):
        return {"intents": {}}
    intents = {}
    for domain in sorted(turn.domains() | {about}):
        booking = {"people"} if domain == "train" else BOOKING
        books = any(held(turns[: index + 1], (domain, name)) for name in booking)
        books |= bool(cues.BOOKS.search(turn.user)) and not cues.NEGATED.search(turn.user)
        verb = "book" if domain == "taxi" or (books and domain != "attraction") else "find"
        intents[domain] = f"{verb}_{domain}"
    return {"intents": intents, "requested": {about: asked}}

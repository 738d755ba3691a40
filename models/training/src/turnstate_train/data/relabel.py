"""Self-training: a half-trained tracker mends the labels that the rules could not."""

from turnstate import Engine

from turnstate_train.data.dialogues import Changes, Dialogue, changes, flat, with_changes

SURE = 0.7
"""Chosen on dev, by how well the mended labels agree with MultiWOZ 2.4's."""


def relabel(teacher: Engine, repaired: Dialogue, original: Dialogue) -> Dialogue:
    """Adds the values that the teacher is sure of, and drops those that only a rule gave."""
    chat = teacher.conversation()
    updates = [update for message in repaired["messages"] if (update := chat.push(message))]
    predicted = flat(chat.state())
    annotated = {slot for turn in changes(original) for slot in turn}
    turns = changes(repaired)
    state: Changes = {}
    for turn, update in zip(turns, updates, strict=True):
        for slot in turn.keys() - annotated - predicted.keys():
            del turn[slot]
        for change in update["changes"]:
            slot, value = (change["domain"], change["slot"]), change["value"]
            # The teacher guesses the ends of a taxi ride that nobody named.
            guessed = slot[0] == "taxi" and "source" not in change
            if slot not in state and value and change["confidence"] >= SURE and not guessed:
                turn.setdefault(slot, value)
        state |= turn
    return with_changes(repaired, turns)

"""Tracks a conversation on a schema of our own, saves it, and goes on from the saved bytes."""

from datetime import date
from pathlib import Path

from turnstate import Engine

engine = Engine(schema=Path(__file__).parent / "bikes.schema.json")
chat = engine.conversation(reference_date=date(2027, 3, 1))
print("missing", chat.user("Two tandems for tomorrow, please")["missing"])
saved = chat.snapshot("small")

later = engine.restore(saved)
later.assistant("What time will you pick them up?")
later.user("Half past nine in the morning")
print("state  ", later.state())
print("summary", later.summary().text)

"""Stock phrases, and made-up values for free-text slots."""

import random
import string
import tomllib
from importlib.resources import files
from typing import Any

MONTHS = (
    "January February March April May June July August September October November December".split()
)
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()


def load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


PHRASES: dict[str, list[str]] = {
    name: text.split(";") for name, text in load("phrases.toml").items()
}


def phrase(kind: str, rng: random.Random, **fields: str) -> str:
    """One of the phrases of a kind that needs no field but those given."""
    usable = [
        text
        for text in PHRASES[kind]
        if all(field in fields for _, field, _, _ in string.Formatter().parse(text) if field)
    ]
    return rng.choice(usable).format(**fields)


def made_up_word(rng: random.Random) -> str:
    return "".join(rng.choices(PHRASES["syllables"], k=rng.randint(2, 3))).title()


def free_text(kind: str, rng: random.Random) -> str:
    def word(listed: str) -> str:
        return made_up_word(rng) if rng.random() < 0.3 else phrase(listed, rng)

    def run(alphabet: str, length: int) -> str:
        return "".join(rng.choices(alphabet, k=length))

    letters, digits = string.ascii_uppercase, string.digits
    first, last = word("first_names"), word("last_names")
    door = rng.randint(1, rng.choice((20, 200, 3000)))
    street = f"{door} {word('streets')} {phrase('street_kinds', rng)}"
    title = f"{word('title_words')} {phrase('title_heads', rng)}"
    forms = {
        "first": [first],
        "person": [
            first,
            first,
            f"{first} {last}",
            f"{first} {last}",
            f"{first} {last}",
            f"Ms {last}",
        ],
        "doctor": [f"Dr {last}", f"Dr. {last}", f"Doctor {first} {last}"],
        "address": [street] * 5
        + [f"Flat {rng.randint(1, 9)}, {street}", f"{street}, {word('last_names')}ton"],
        "title": [title, f"The {title}", f"{phrase('title_heads', rng)} of the {title}"],
        "company": [f"{last} {phrase('company_kinds', rng)}", word("title_heads") + "tech"],
        "code": [run(letters + digits, 6), f"{run(letters, 2)}-{run(digits, 5)}", run(digits, 8)],
        "phone": [f"07{run(digits, 3)} {run(digits, 6)}", f"{run(digits, 3)}-555-{run(digits, 4)}"],
        "postcode": [
            f"{run(letters, 2)}{run(digits, 1)} {run(digits, 1)}{run(letters, 2)}",
            run(digits, 5),
        ],
        "email": [
            f"{first}{rng.choice(('.', '_', ''))}{last}@example.com".lower().replace(" ", "")
        ],
    }
    return rng.choice(forms[kind])


def date(rng: random.Random) -> str:
    day, month, weekday = rng.randint(1, 28), rng.choice(MONTHS), rng.choice(WEEKDAYS)
    nth = f"{day}{'th' if 3 < day < 21 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
    return rng.choice(
        [weekday, weekday, f"next {weekday}", f"this {weekday}", "tomorrow", "today", f"the {nth}"]
        + [f"{day} {month}", f"{month} {nth}", f"the {nth} of {month}", f"{month[:3]} {day}"]
        + ["the day after tomorrow", f"2031-{rng.randint(1, 12):02}-{day:02}"]
    )


def money(rng: random.Random) -> tuple[str, str]:
    """An amount's canonical form, and a way to type it."""
    amount = rng.choice((rng.randint(5, 99), rng.randint(1, 40) * 50, rng.randint(200, 9999) / 100))
    digits = (
        f"{amount:.2f}" if isinstance(amount, float) else rng.choice((f"{amount}", f"{amount:,}"))
    )
    code, form = rng.choice(
        [("USD", "${}"), ("USD", "{} dollars"), ("USD", "{} bucks"), ("GBP", "£{}"), ("", "{}")]
        + [("GBP", "{} pounds"), ("GBP", "{} quid"), ("EUR", "€{}"), ("EUR", "{} euros")]
    )
    return f"{amount:.2f} {code}".strip(), form.format(digits)

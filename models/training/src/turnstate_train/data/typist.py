"""Writes values and sentences in the many ways that people type them."""

import random
import re

UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
).split()
CONTRACTIONS = {
    "i am": "i'm",
    "i would": "i'd",
    "i will": "i'll",
    "we will": "we'll",
    "do not": "don't",
    "does not": "doesn't",
    "is not": "isn't",
    "will not": "won't",
    "that is": "that's",
    "it is": "it's",
    "what is": "what's",
    "let us": "let's",
}
SHORTHAND = {
    "please": ("pls", "plz"),
    "you": ("u",),
    "thanks": ("thx", "ty"),
    "people": ("ppl", "persons"),
    "and": ("&", "n"),
    "with": ("w/",),
    "okay": ("ok", "k"),
    "yes": ("yeah", "yep", "yup"),
    "no": ("nope", "nah"),
}
NOISE = (
    "😀",
    "👍",
    "🙂🙂",
    "!!",
    "...",
    ":)",
    "<br>",
    "[1]",
    "**",
    "#",
    "lol",
    "hmm",
    "um,",
    "<b>",
)


def number(value: str, rng: random.Random) -> str:
    spelled = value.isdigit() and int(value) < len(UNITS) and rng.random() < 0.4
    return UNITS[int(value)] if spelled else value


def clock(value: str, rng: random.Random, bare: bool = False) -> str:
    """`HH:MM` in some spoken form. If `bare`, the half of the day is left to the context."""
    hour, minute = map(int, value.split(":"))
    if not 0 < hour < 24:
        return value
    short, half = hour % 12 or 12, "am" if hour < 12 else "pm"
    digits = f"{short}{rng.choice('::::.')}{minute:02}"
    forms = [digits, digits]
    if minute == 0:
        forms += [str(short)] * 4 + [number(str(short), rng), f"{short} o'clock"]
    spoken = {
        15: f"quarter past {number(str(short), rng)}",
        30: rng.choice((f"half past {number(str(short), rng)}", f"{UNITS[short]} thirty")),
    }
    forms += [spoken[minute]] if minute in spoken else []
    form = rng.choice(forms)
    if bare:
        return form
    part = "morning" if hour < 12 else "afternoon" if hour < 18 else "evening"
    endings = [f" {half}", f" {half.upper()}", f" {half[0]}.m.", f" in the {part}"]
    return form + rng.choice(endings + [half] * 3 * form[-1].isdigit())


def typo(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    vowel = rng.choice("aeiou")
    return head + rng.choice((tail, letter * 2 + tail, tail[0] + letter + tail[1:], vowel + tail))


def prose(text: str, rng: random.Random, sloppy: bool) -> str:
    """Words around values, with contractions and, if `sloppy`, shorthand and typos."""
    for long, short in CONTRACTIONS.items():
        if long in text and rng.random() < 0.6:
            text = re.sub(rf"\b{long}\b(?= \w)", short.replace("'", "") if sloppy else short, text)

    def mistype(match: re.Match[str]) -> str:
        word = match[0]
        if word in SHORTHAND and rng.random() < 0.3:
            return rng.choice(SHORTHAND[word])
        return typo(word, rng) if len(word) > 3 and rng.random() < 0.04 else word

    return re.sub(r"[a-z]+", mistype, text) if sloppy else text


def capitalise(text: str) -> str:
    """Capitals at the start of each sentence and on "I". Characters keep their places."""
    return re.sub(r"(^|[.?!] +)[a-z]|\bi\b", lambda match: match[0].upper(), text)


def name(value: str) -> str:
    return re.sub(r"(?<![\w'])(?!(and|of|the|at|by|on)\b)[a-z]", lambda m: m[0].upper(), value)

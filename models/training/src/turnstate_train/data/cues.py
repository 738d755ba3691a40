"""Phrases of MultiWOZ's users that label repair and weak labelling look for."""

import re


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def matching(patterns: dict[str, re.Pattern[str]], text: str) -> list[str]:
    return [name for name, pattern in patterns.items() if pattern.search(text)]


VENUES = ("hotel", "restaurant", "attraction")
DOMAINS = {
    "hotel": any_of(r"hotel|guest ?house|to stay|lodging|\brooms?\b|accommodation"),
    "restaurant": any_of(r"restaurant|\bfood|\beat\b|\bdine|dining|\btable"),
    "attraction": any_of(
        r"attraction|museum|college|to go\b|to visit|entertainment|entrance|church|theat(re|er)",
        r"club|\bpool|\bpark\b|gallery|cinema",
    ),
    "train": any_of(r"\btrains?\b"),
    "taxi": any_of(r"\btaxi|\bcab\b"),
}
TOPICS = {
    "area": any_of(r"\barea|(part|side|end) of (the )?(town|city)|location|anywhere"),
    "price": any_of(r"price|budget|\bcost"),
    "food": any_of(
        r"cuisine|(type|kind|sort) of (food|restaurant)|food type|(the|particular) food"
    ),
    "type": any_of(
        r"(type|kind|sort) of (attraction|place|thing)|attraction (type|in mind)|what type",
        r"(particular|specific|certain) type\b(?! of)",
    ),
    "stars": any_of(r"\bstars?\b|rating"),
    "parking": any_of(r"\bparking"),
    "internet": any_of(r"wi-? ?fi|internet"),
    "leave": any_of(r"departure time|(time|when).{0,30}\b(leave|leaves|depart|departs)\b"),
    "arrive": any_of(r"arrival time|(time|when).{0,30}\barrives?\b"),
}
SAME = {
    "area": any_of(r"same (area|part|side|location)"),
    "price": any_of(r"same price"),
    "day": any_of(r"same day"),
    "people": any_of(r"same (group|number of|amount of|party|people)"),
}
FOLLOWS_UP = any_of(
    r"\b(book|reserv|address|phone|post ?(al )?code|entrance|admission|fee\b|table)",
    r"\b(the area|what area|price range|how many stars|star rating|more info|try it)",
    r"\b(does|is) (it|that|this)\b|\b(do|are) they\b|\bif (it|they)\b",
    r"sounds? (good|great|perfect|fine|lovely|nice|like|wonderful|interesting|fun)",
    r"\b(that|it)( one)?( will| would| should| is)? (be )?(works?|do\b|fine|good|great|perfect)",
)
REJECTS = any_of(
    r"\b(instead|another|other (one|option|place|hotel|rest)|something else|different|rather)",
    r"\b(how|what) about (a|an|some|one)\b|\b(either|any of|1 of|one of|whichever)",
    r"(is there|are there|do you have) (a|an|any|one|1)\b(?! (entrance|admission|fee|phone))",
)
MOVES_ON = any_of(r"\b(also|bye|goodbye|all i need|will be all|that is all|that's all)\b|thank")
INDIFFERENT = any_of(
    r"(does|do)( not|n'?t) (really )?(matter|care|mind|have (a|any) .{0,20}preference)",
    r"(do not|don'?t) (really )?have (any(thing)?|an?)\b"
    r".{0,25}(in mind|specific|particular|range)",
    r"^ ?no (particular|specific|price range)\b",
    r"\bno (\w+ ){0,2}preference|surprise me|flexible|\bopen to\b",
    r"not (too |very |really |that )?(picky|important|particular|concerned)",
    r"\b(any|anything|anywhere|anytime|anyone|whatever|either)\b.{0,20} "
    r"(is|will|would|should) (be )?(fine|do|ok|work)",
    r"^ ?(not really|not particularly|any|anything|anywhere|either)( really)?$",
    r"^ ?any(thing)? (in|that)\b",
    r"not looking for anything (in particular|specific)|nothing (in particular|specific)",
)
DECLINES = any_of(r"^(no|nope|i do not|i don'?t( really)?( know.*)?|i('m| am) not sure)\b")
PREFERENCE = any_of(r"prefer|in mind|particular|specific|certain|is there an?\b|do you (have|know)")
JOURNEY_TIMES = {
    "leave": any_of(r"\b(leav|depart)\w* ((the |my )?\w+ )?(after|at|by) \d"),
    "arrive": any_of(r"\barriv\w* ((at|in|to) (the |my )?\w+ )?(at|by|before) \d"),
}
CLAUSE_END = any_of(r"[.,?!]|\bbut\b|as long as|\bjust\b")
NOT_A_WISH = any_of(
    r"\b(not|no|is it|is that|is this)\b",
    r"\b(the|that) (guest ?house|museum|college|park|church)\b",
)
RELATES = any_of(r"same|near|close")
CLOCK = any_of(r"\d:\d|noon|[ap]\.?m\b")
NEGATED = any_of(r"\b(not|no|without)\b|n't\b")
POINTS_AT = {
    "departure": any_of(
        r"\b(?:from|leave|leaving|depart|departing|up at) (?:the|my|our) (\w+(?: house)?)"
    ),
    "destination": any_of(r"\b(?:to|(?<!up )at|for|reach) (?:the|my|our) (\w+(?: house)?)"),
}
IN_TIME = any_of(
    r"\b(in|on) time\b",
    r"\b(by|before|for) (the |my |our |that )?(time of )?(\w+ )?(reservation|booking|booked time)",
)
STREET = any_of(r" (road|street|place|lane)\b")
BETWEEN = any_of(r"between|commut|(two|2|both) (places|locations)")
REQUESTS = {
    "address": any_of(r"address"),
    "phone": any_of(r"phone|contact (number|#|info)"),
    "postcode": any_of(r"post(al)? ?code|zip"),
    "fee": any_of(r"entrance|admission|entry fee|\bfee\b"),
    "fare": any_of(r"\bprice|\bcost|how much|\bfare\b"),
    "duration": any_of(r"travel time|how long|duration"),
    "id": any_of(r"train (id|number)|\bid\b"),
    "car": any_of(r"(car|vehicle) type|(type|kind|make) of (the )?(car|vehicle)"),
}
ASKS_ABOUT = {
    "area": any_of(r"(what|which) (area|part)|(me|get|have|need|and|,) (the|their|its) area"),
    "price": any_of(r"(what is|me|get|have|need|and|,) (the|their|its) price"),
    "food": any_of(r"what (type|kind) of (food|cuisine)|(me|and|,) (the|their) food type"),
    "type": any_of(r"what (type|kind) of (attraction|hotel|place) (is|it)|(attraction|hotel) type"),
    "stars": any_of(r"how many stars|(what is|me|get|and|,) (the|their|its) star"),
    "leave": any_of(
        r"(me|get|have|need|is|and|,) (the )?departure time|(when|time) does it (leave|depart)"
    ),
    "arrive": any_of(
        r"(me|get|have|need|is|and|,) (the )?arrival time|(when|time) (does|will) it arrive"
    ),
}
BOOKS = any_of(r"\bbook|reserv|ticket")

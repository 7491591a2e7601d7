"""Labels, as people spell them in the names of folders and regions."""

import re

_FIRE = "(?:wild|forest|bush|camp|bon|crackling)?(?:fires?|flames?)|feuer|fuego|fuoco|fogo|feu"
_FILLER = re.compile(r"images?|imgs?|pictures?|pics|photos?|frames|sounds?|audio|samples|class")
_IS_FIRE = re.compile(f"(?:with)?(?:{_FIRE})|positives?")
_DENIED = f"(?:no|non|not|without|kein|sin|sem|sans)(?:{_FIRE})"
_IS_NOT = re.compile(
    f"{_DENIED}|quiet|normal|neutral|negatives?|background|default|others?|falsealarms?"
)
_OUTRIGHT = re.compile(f"fires?|{_DENIED}|positives?|negatives?|falsealarms?")
_DOUBTFUL = re.compile(f"{_FIRE}|incend|burn|blaze|brand|smoke|crackl")
_HARMLESS = re.compile(r"fire(works?|crackers?|fly|flies|crests?)")


def plain(name: str) -> str:
    """`01 No-Fire images` is `nofire`."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return "".join(word for word in words if not _FILLER.fullmatch(word))


def label_of(name: str) -> bool | None:
    """Whether the name says fire, if it says either."""
    name = plain(name)
    return True if _IS_FIRE.fullmatch(name) else False if _IS_NOT.fullmatch(name) else None


def is_outright(name: str) -> bool:
    """Whether it can only be a label, where `campfire` or `other` can be a kind."""
    return bool(_OUTRIGHT.fullmatch(plain(name)))


def hints_at_fire(name: str) -> bool:
    return bool(_DOUBTFUL.search(_HARMLESS.sub("", plain(name))))

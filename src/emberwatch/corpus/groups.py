"""Which items belong together, and which split each new group joins."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from emberwatch.corpus.likeness import Marks, like_pictures, like_sounds
from emberwatch.corpus.manifest import Item, Split

SHARES: dict[Split, float] = {"train": 0.6, "validation": 0.2, "test": 0.2}


@dataclass(frozen=True, slots=True, eq=False)
class Member:
    """An item whose file has been read. A new one has no group yet."""

    item: Item
    digest: str
    marks: Marks
    seconds: float = 0
    family: str = ""


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def clusters(members: Sequence[Member]) -> list[list[Member]]:
    """One sensor's members, joined by group, origin and likeness, directly or through others."""
    if not members:
        return []
    leaders = list(range(len(members)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = index = leaders[leaders[index]]
        return index

    alike = like_sounds if members[0].item.sensor == "sound" else like_pictures
    pairs = list(alike([member.marks for member in members]))
    firsts: dict[str, int] = {}
    for index, member in enumerate(members):
        ties = (*member.item.ties(), member.digest, member.family)
        pairs += [(firsts.setdefault(tie, index), index) for tie in ties if tie]
    for one, other in pairs:
        leaders[leader(one)] = leader(other)
    joined = defaultdict(list)
    for index, member in enumerate(members):
        joined[leader(index)].append(member)
    return list(joined.values())


class Balance:
    """Deals one sensor's groups. Sound counts by group, as training draws it; pictures by file."""

    def __init__(self) -> None:
        self._held: Counter[tuple[bool, Split]] = Counter()

    def count(self, group: Iterable[Item], split: Split) -> None:
        self._held.update({(fire, split): size for fire, size in _sizes(group).items()})

    def neediest(self, group: Iterable[Item]) -> Split:
        """First a split that lacks its labels, then the one that is furthest below its share."""
        sizes, held = _sizes(group), self._held
        totals = {fire: size + sum(held[fire, s] for s in SHARES) for fire, size in sizes.items()}

        def need(split: Split) -> tuple[int, float]:
            lacking = sum(not held[fire, split] for fire in sizes)
            return lacking, sum(SHARES[split] - held[fire, split] / totals[fire] for fire in sizes)

        return max(SHARES, key=need)


def _sizes(group: Iterable[Item]) -> Counter[bool]:
    items = list(group)
    labels = [item.fire for item in items]
    return Counter(set(labels) if items[0].sensor == "sound" else labels)

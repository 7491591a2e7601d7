"""What is in one or more corpora, and what is wrong with them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from emberwatch.corpus.groups import Member, clusters
from emberwatch.corpus.layouts.found import UNSTATED
from emberwatch.corpus.manifest import LABELS, MANIFESTS, SPLITS, Split, read_items
from emberwatch.corpus.reading import Progress, read_all, read_item
from emberwatch.detect.scores import Sensor


@dataclass(frozen=True)
class Share:
    sensor: Sensor
    label: str
    split: Split
    groups: int
    files: int
    seconds: float


@dataclass
class Report:
    balance: list[Share] = field(default_factory=list)
    # Each is a set of related files that lies in several splits, by split.
    leaks: list[dict[Split, list[str]]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    licences: Counter[str] = field(default_factory=Counter)
    added: int = 0
    left_out: Counter[str] = field(default_factory=Counter)

    def describe(self, sensor: Sensor, related: Sequence[Sequence[Member]]) -> None:
        shares = defaultdict(list)
        for cluster in related:
            splits = defaultdict(list)
            labels: dict[str, dict[bool, Path]] = defaultdict(dict)
            for member in cluster:
                item = member.item
                shares[item.fire, item.split].append(member)
                splits[item.split].append(str(item.path))
                labels[member.digest][item.fire] = item.path
                self.licences[item.licence or UNSTATED] += 1
            if len(splits) > 1:
                self.leaks.append({split: splits[split] for split in SPLITS if split in splits})
            self.problems += [
                f"{paths[True]}: labelled fire, but the same as {paths[False]}, labelled no_fire"
                for paths in labels.values()
                if len(paths) > 1
            ]
        for fire in (True, False) if related else ():
            for split in SPLITS:
                members = shares[fire, split]
                groups = len({member.item.group for member in members})
                seconds = round(sum(member.seconds for member in members), 2)
                self.balance.append(
                    Share(sensor, LABELS[fire], split, groups, len(members), seconds)
                )


def check(folders: Iterable[Path], progress: Progress | None = None) -> Report:
    """Reads every file of these corpora, as if they were one."""
    report = Report()
    members = read_all(read_item, list(read_items(folders)), report.problems, progress)
    for sensor in MANIFESTS:
        report.describe(sensor, clusters([m for m in members if m.item.sensor == sensor]))
    return report

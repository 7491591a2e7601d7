"""Adds labelled data to a corpus. What is in it already never changes its split."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from emberwatch.corpus import manifest
from emberwatch.corpus.groups import Balance, Member, clusters
from emberwatch.corpus.layouts.found import Found, LeftOut
from emberwatch.corpus.layouts.search import Hints, search
from emberwatch.corpus.manifest import LABELS, MANIFESTS, Item, Split
from emberwatch.corpus.reading import Progress, read_all, read_item
from emberwatch.corpus.report import Report
from emberwatch.corpus.staging import stage
from emberwatch.errors import EmberwatchError


def add(
    corpus: Path,
    sources: Iterable[Path],
    hints: Hints | None = None,
    beside: Sequence[Path] = (),
    progress: Progress | None = None,
) -> Report:
    """New files follow the splits of their relatives, in `corpus` or in the corpora `beside` it."""
    exists = manifest.is_corpus(corpus)
    if not exists and any(_is_foreign(path) for path in corpus.glob("*")):
        raise EmberwatchError(f"{corpus}: holds other files; name a corpus or a new folder first")
    before = list(manifest.read_items([corpus, *beside] if exists else beside))
    report = Report()
    if not (files := _find(sources, hints or Hints(), report)):
        return report
    known = read_all(read_item, before, report.problems, progress)
    own = [item for item in before if exists and item.path == corpus / item.file]
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".adding-", dir=corpus) as staging:
        staged = read_all(partial(stage, Path(staging)), files, report.problems, progress)
        members = known + list(_novel(staged, known, report))
        for sensor in MANIFESTS:
            related = clusters([member for member in members if member.item.sensor == sensor])
            placed = _place(related, corpus, {item.group for item in own}, report)
            if placed:
                manifest.append(corpus, sensor, [(m.item, m.seconds) for m in placed.values()])
            report.added += len(placed)
            kept = ([placed.get(m, m) for m in c if m.item.group or m in placed] for c in related)
            report.describe(sensor, list(kept))
    return report


def _is_foreign(path: Path) -> bool:
    """Not even what an interrupted first run has left."""
    return not path.name.startswith(".") and not any(path.glob(f"*fire/{'[0-9a-f]' * 16}.*"))


def _find(sources: Iterable[Path], hints: Hints, report: Report) -> list[list[Found]]:
    files: dict[Path, dict[object, Found]] = defaultdict(dict)
    for source in sources:
        entries = list(search(source, hints))
        for entry in entries:
            if isinstance(entry, Found):
                files[entry.path].setdefault(entry.stretch_s, entry)
            elif isinstance(entry, LeftOut):
                report.left_out[entry.reason] += 1
            else:
                report.problems.append(entry.problem)
        if all(isinstance(entry, LeftOut) for entry in entries):
            report.problems.append(
                f"{source}: nothing labelled: no fire or no_fire folder, ESC-50, FSD50K, "
                "YOLO boxes, or recording with a label track of the same name"
            )
    return [list(parts.values()) for parts in files.values()]


def _novel(staged: list[Member], known: list[Member], report: Report) -> Iterator[Member]:
    """Gives copies too, without a file: they may tie their family to a group."""
    firsts = {member.digest: member for member in known}
    labels = defaultdict(set)
    for member in known + staged:
        labels[member.digest].add(member.item.fire)
    for member in staged:
        if len(labels[member.digest]) > 1:
            report.problems.append(f"{member.item.file}: not added: it is both fire and no_fire")
        elif firsts.setdefault(member.digest, member) is member:
            yield member
        else:
            report.left_out["exact copies"] += 1
            yield replace(member, item=replace(member.item, file=""))


def _place(
    related: list[list[Member]], corpus: Path, own_groups: set[str], report: Report
) -> dict[Member, Member]:
    """Each new member, as it is once its file is in the corpus."""
    balance, placed = Balance(), dict[Member, Member]()
    for cluster in sorted(related, key=_dealing_order):
        old = [member.item for member in cluster if member.item.group]
        new = [member for member in cluster if not member.item.group and member.item.file]
        items = old + [member.item for member in new]
        if len({item.split for item in old}) > 1:
            report.left_out.update(
                "relatives of files in two splits, which would leak" for _ in new
            )
            continue
        split = old[0].split if old else balance.neediest(items)
        if counted := [item for item in items if not item.group or item.group in own_groups]:
            balance.count(counted, split)
        if new:
            groups = (item.group for item in old if item.group in own_groups)
            group = next(groups, "g" + min(member.digest for member in new))
            placed |= {m: replace(m, item=_move(m, corpus, group, split)) for m in new}
    return placed


def _dealing_order(cluster: list[Member]) -> tuple[bool, int, int, str]:
    """What has a split is counted first. Small groups come last, to even out the large ones."""
    return (
        not any(member.item.group for member in cluster),
        -len({member.item.fire for member in cluster}),
        -len(cluster),
        min(member.digest for member in cluster),
    )


def _move(member: Member, corpus: Path, group: str, split: Split) -> Item:
    item = member.item
    folder = Path(MANIFESTS[item.sensor]).stem
    file = f"{folder}/{LABELS[item.fire]}/{member.digest}{item.path.suffix}"
    (corpus / file).parent.mkdir(parents=True, exist_ok=True)
    return replace(item, path=item.path.replace(corpus / file), file=file, group=group, split=split)

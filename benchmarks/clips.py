"""Renews the table of real clips in docs/watching.md: python -m benchmarks.clips"""

from benchmarks import pages
from emberwatch import Alarm, Bundle, Summary, Suspected, watch
from emberwatch.cli.shared import corpus_folders
from emberwatch.detect.bundle import shipped_names
from emberwatch.tables import read_table


def outcome(events: list[object], fire: bool) -> tuple[str, bool]:
    """The strongest report, or why there was none, and whether that is right."""
    for kind, word in ((Alarm, "alarm"), (Suspected, "suspected")):
        if report := next((event for event in events if isinstance(event, kind)), None):
            return f"{word} at {report.time_s} s", fire
    too_short = any(isinstance(event, Summary) and event.too_short for event in events)
    return "too short" if too_short else "nothing", not fire


def main() -> None:
    (corpus,) = corpus_folders(None)
    clips = list(read_table(corpus / "clips.csv", ["file", "label", "seconds", "has_sound"]))
    bundles = [Bundle.load(name) for name in shipped_names()]
    head = ["Clip", "Truth", "Seconds", "Sound", *(f"`{bundle.name}`" for bundle in bundles)]
    table = []
    right = {fire: [[] for _ in bundles] for fire in (True, False)}
    for clip in sorted(clips, key=lambda clip: (clip["label"], clip["file"])):
        path, fire = corpus / clip["file"], clip["label"] == "fire"
        sound = "yes" if clip.number("has_sound") else "no"
        table.append([path.stem, clip["label"].replace("_", " "), clip["seconds"], sound])
        for bundle, marks in zip(bundles, right[fire], strict=True):
            text, correct = outcome(list(watch(bundle, path)), fire)
            table[-1].append(text if correct else f"**{text}** (wrong)")
            marks.append(correct)
    for fire, title in ((True, "Fires reported"), (False, "No fire, and no report")):
        table.append([title, "", "", "", *(f"{sum(m)} of {len(m)}" for m in right[fire])])
    print(text := pages.table(head, table), end="")
    pages.write_part("watching.md", "clips", text)


if __name__ == "__main__":
    main()

"""Finds the strongest branches that the guard passes."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import PurePath
from typing import Any, get_args

import numpy as np

from emberwatch.adapt.branch import Branch, Embeddings, scores_of
from emberwatch.adapt.examples import SPLITS
from emberwatch.adapt.fitting import fit_branch
from emberwatch.adapt.guard import MOST_LOST, Branches, Guard, Place
from emberwatch.adapt.measures import wakes_per_hour
from emberwatch.adapt.site import BLOCK_S, BLOCKS, Mood, Site, Track
from emberwatch.adapt.staging import Stage
from emberwatch.corpus.manifest import Corpus
from emberwatch.detect.bundle import Bundle
from emberwatch.detect.scores import STEPS_PER_LOGIT, Sensor
from emberwatch.errors import EmberwatchError

MARGIN = 2 * STEPS_PER_LOGIT  # There is no use in pushing the site further under the threshold.
STRENGTHS = range(0, -1024, -2)  # In steps of a score, down from the strongest that is of use.


def adapt(
    bundle: Bundle,
    site: Site,
    corpus: Corpus | None = None,
    seed: int = 0,
    tell: Callable[[str], object] = lambda _: None,
) -> Bundle:
    """The bundle for a site, with the figures in `provenance["adaptation"]`.

    It begins from the networks as they were trained, so losses never add up over adaptations.
    """
    (stored, embedder), random = site.examples, np.random.default_rng(seed)
    fit, check = (Stage(site.examples, corpus, split, random) for split in SPLITS)
    given = [track for track in (site.sound, site.picture) if len(track)]
    left = {track.sensor: why for track in given if (why := _nothing_to_learn(track))}
    tracks = [track for track in given if track.sensor not in left]
    if not tracks:
        raise _refusal(left)

    tell("checking recall on fires at the site")
    anywhere = stored["validation"].embeddings
    places: dict[Place, dict[Sensor, Embeddings]] = {"anywhere": anywhere}
    for mood in get_args(Mood):
        places[mood] = anywhere | {track.sensor: check.fires_at(track, mood) for track in tracks}
    guard = Guard(bundle, places, modelled=corpus is None)
    branches: dict[Sensor, Branch] = {}
    for number, track in enumerate(tracks, 1):
        here = np.vstack([fit.fires_at(track, mood) for mood in get_args(Mood)])
        fires = np.vstack([*stored["train"].embeddings[track.sensor], *here])
        fitted = fit_branch(track.part(held=False), track.threshold, fires, random)
        if branch := _strongest(fitted, track, guard, branches, number / len(tracks)):
            branches[track.sensor] = branch
        else:
            left[track.sensor] = (
                f"it is so like fire that any gain would cost over {MOST_LOST * 100:g} points of "
                "recall; make sure that there is no fire in it"
            )
    if not branches:
        raise _refusal(left)
    for sensor, why in left.items():
        tell(f"the {sensor} network stays as it was trained: {why}")

    after = guard.recalls(branches)
    record = {
        "version": version("emberwatch"),
        "bundle": PurePath(bundle.name).name,
        "seed": seed,
        "adapted": list(branches),
        "site_fires": "modelled" if corpus is None else "corpus",
        "held_out": {
            track.sensor: _held_out(bundle, track, branches.get(track.sensor))
            for track in given
            if track.blocks >= BLOCKS
        },
        "recall": [
            {**case._asdict(), "before": round(before, 4), "after": round(after[case], 4)}
            for case, before in guard.original.items()
        ],
    }
    sound, picture = (head.grafted(branches.get(sensor)) for sensor, head in embedder.heads.items())
    adapted = replace(bundle, sound_model=sound, picture_model=picture)
    return adapted.but(provenance=bundle.settings.provenance | {"adaptation": record})


def _nothing_to_learn(track: Track) -> str | None:
    if track.blocks < BLOCKS:
        return f"too little to hold some out; give {BLOCKS} files, or {BLOCKS * BLOCK_S} s"
    if scores_of(track.part(held=False)).max() < track.threshold:
        return "nothing in the part for fitting reaches the threshold, so there is nothing to learn"
    return None


def _refusal(left: dict[Sensor, str]) -> EmberwatchError:
    causes = "; ".join(f"the site's {sensor}: {why}" for sensor, why in left.items())
    return EmberwatchError(f"not adapted: {causes or 'no picture, and no whole window of sound'}")


def _strongest(
    fitted: Branch, track: Track, guard: Guard, others: Branches, alarm_share: float
) -> Branch | None:
    """Recall only falls as a branch gets stronger, so bisection finds it."""
    embeddings = track.part(held=False)
    waking = embeddings[scores_of(embeddings) >= track.threshold]
    most = np.max(scores_of(waking) - (track.threshold - MARGIN) - fitted.before_relu(waking))
    ladder = [fitted.stronger(most + strength) for strength in STRENGTHS]
    first = bisect_left(
        ladder, True, key=lambda branch: guard.passes({**others, track.sensor: branch}, alarm_share)
    )
    if first == len(ladder):
        return None
    return ladder[first] if scores_of(waking, ladder[first]).min() < track.threshold else None


def _held_out(bundle: Bundle, track: Track, branch: Branch | None) -> dict[str, Any]:
    held = track.part(held=True)
    scores = {"before": scores_of(held), "after": scores_of(held, branch)}
    features = bundle.settings.features
    if track.sensor == "picture":
        shares = {when: float(np.mean(s >= track.threshold)) for when, s in scores.items()}
        return {"looks": len(held), "confirming": {w: round(s, 4) for w, s in shares.items()}}
    wakes = {w: round(wakes_per_hour(features, bundle.rule(), s), 1) for w, s in scores.items()}
    return {"seconds": len(held) * features.step_s, "wakes_per_hour": wakes}

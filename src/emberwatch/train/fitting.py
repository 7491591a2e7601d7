"""Fits a network to a pool of examples that were made beforehand."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from sklearn.linear_model import LogisticRegression

Model = Any  # Keras has no type annotations.
Tensors = NDArray[np.int8]
Floats = NDArray[np.float32]
Vary = Callable[[Floats, np.random.Generator], Floats]
T = TypeVar("T")

INPUT_SCALE = 1 / 64  # The float that one int8 step of any network's input stands for.


@dataclass(frozen=True)
class Examples:
    tensors: Tensors
    targets: Floats  # The probability of fire: a label, or a teacher's opinion.
    weights: Floats | None = None  # How often each is drawn. Without them, all are drawn in turn.

    @classmethod
    def collect(cls, pairs: Iterable[tuple[Tensors, bool]], count: int, what: str) -> "Examples":
        tensors, targets = np.empty(0, np.int8), np.empty(count, np.float32)
        for index, (tensor, fire) in enumerate(progress(pairs, count, what)):
            if index == 0:
                tensors = np.empty((count, *tensor.shape), np.int8)
            tensors[index], targets[index] = tensor, fire
        return cls(tensors, targets)

    def order(self, draws: int, random: np.random.Generator) -> NDArray[np.int64]:
        count = len(self.targets)
        if self.weights is not None:
            return random.choice(count, draws, p=self.weights / self.weights.sum(dtype=float))
        return np.concatenate([random.permutation(count) for _ in range(0, draws, count)])[:draws]


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    batch: int = 32
    weight_decay: float = 0.02


def progress(work: Iterable[T], count: int, what: str) -> Iterable[T]:
    return track(work, what, total=count, console=Console(stderr=True), refresh_per_second=1)


def as_input(model: Model, tensors: Tensors) -> Floats:
    return tensors.reshape(-1, *model.input_shape[1:]) * np.float32(INPUT_SCALE)


def fit(
    model: Model,
    examples: Examples,
    schedule: Schedule,
    random: np.random.Generator,
    vary: Vary | None = None,
) -> None:
    """AdamW under a cosine schedule. `vary` changes each batch, so that none comes twice."""
    warm_up = schedule.steps // 20
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, schedule.steps - warm_up, warmup_target=schedule.learning_rate, warmup_steps=warm_up
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=schedule.weight_decay)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    optimizer.build(model.trainable_variables)

    def learn(inputs: Floats, targets: Floats) -> None:
        with tf.GradientTape() as tape:
            found = tf.reshape(model(inputs, training=True), [-1])
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(targets, found))
        optimizer.apply(tape.gradient(loss, model.trainable_variables))

    step = tf.function(learn)
    batches = examples.order(schedule.steps * schedule.batch, random).reshape(schedule.steps, -1)
    for chosen in progress(batches, schedule.steps, f"Fitting {model.name}"):
        inputs = as_input(model, examples.tensors[chosen])
        step(vary(inputs, random) if vary else inputs, examples.targets[chosen])


def logits(model: Model, tensors: Tensors) -> Floats:
    run = tf.function(model, reduce_retracing=True)
    batches = np.array_split(tensors, -(-len(tensors) // 32))
    shown = progress(batches, len(batches), f"Running {model.name}")
    return np.concatenate([np.ravel(run(as_input(model, batch))) for batch in shown])


def level_odds(model: Model, validation: Examples) -> None:
    """Scale and shift the logit so that it means what it says on held-out, balanced data."""
    found = logits(model, validation.tensors)[:, None]
    line = LogisticRegression(class_weight="balanced").fit(found, validation.targets)
    last = model.get_layer("logit")
    kernel, bias = last.get_weights()
    last.set_weights([kernel * line.coef_.item(), bias * line.coef_.item() + line.intercept_])

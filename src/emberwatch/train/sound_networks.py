"""The sound networks. Dense layers are 1×1 convolutions, which CMSIS-NN runs bit for bit."""

from typing import Any

import keras
from keras import layers

from emberwatch.detect.settings import FeatureSettings
from emberwatch.train.blocks import BatchNorm, relu
from emberwatch.train.fitting import Model


def paper_nn1(features: FeatureSettings) -> Model:
    source = x = keras.Input((1, features.window_frames, features.bands))
    for width in (8, 16):
        x = layers.MaxPooling2D((1, 2), padding="same")(_convolve(x, width, (1, 3)))
    return keras.Model(source, _paper_head(x), name="nn1")


def paper_nn2(features: FeatureSettings) -> Model:
    source = x = keras.Input((features.window_frames, features.bands, 1))
    for width in (8, 16, 32, 64):
        x = layers.MaxPooling2D(2, padding="same")(_convolve(x, width, (3, 3)))
    return keras.Model(source, _paper_head(x), name="nn2")


def crackle(features: FeatureSettings) -> Model:
    """Finds crackles anywhere in the window, and weighs how many there are of each kind."""
    source = keras.Input((1, features.window_frames, features.bands))
    # A crackle is a frame far above its neighbours' mean. Pooling finds that far more cheaply
    # than a convolution over every frame could.
    peaks, means = layers.MaxPooling2D((1, 4))(source), layers.AveragePooling2D((1, 4))(source)
    x = layers.Concatenate()([peaks, means])
    logit = _weigh(x, widths=(24, 48, 48, 48), pools=(4, 2, 2, 1))
    return keras.Model(source, logit, name="crackle")


def crackle_teacher(features: FeatureSettings) -> Model:
    """The same idea, at nearly six times the cost that the board can afford."""
    source = keras.Input((1, features.window_frames, features.bands))
    logit = _weigh(source, widths=(32, 48, 48, 64, 64, 96), pools=(4, 1, 4, 2, 2, 1))
    return keras.Model(source, logit, name="teacher")


def _weigh(x: Any, widths: tuple[int, ...], pools: tuple[int, ...]) -> Any:
    for width, pool in zip(widths, pools, strict=True):
        x = _convolve(x, width, (1, 3))
        x = layers.MaxPooling2D((1, pool))(x) if pool > 1 else x
    x = layers.Conv2D(32, 1, activation="relu")(layers.AveragePooling2D(x.shape[1:3])(x))
    return layers.Conv2D(1, 1, name="logit")(layers.Dropout(0.1)(x))


def _convolve(x: Any, width: int, kernel: tuple[int, int]) -> Any:
    """The batch norm only helps training: conversion folds it into the weights."""
    x = layers.Conv2D(width, kernel, padding="same", use_bias=False)(x)
    return relu(BatchNorm()(x))


def _paper_head(x: Any) -> Any:
    x = layers.Dropout(0.5)(layers.Reshape((1, 1, -1))(x))
    x = layers.Dropout(0.5)(layers.Conv2D(64, 1, activation="relu")(x))
    return layers.Conv2D(1, 1, name="logit")(x)

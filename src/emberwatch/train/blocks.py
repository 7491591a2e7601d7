"""Batch norm and ReLU as single TensorFlow kernels: Keras's own take twice as long to train."""

from typing import Any

import tensorflow as tf
from keras import layers


class BatchNorm(layers.BatchNormalization):  # type: ignore[misc]
    """Conversion folds it into the convolution before it."""

    def __init__(self, epsilon: float = 1e-3) -> None:
        super().__init__(momentum=0.95, epsilon=epsilon)

    def call(self, inputs: Any, training: bool | None = None) -> Any:
        if not training:
            return super().call(inputs, training=False)
        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            inputs,
            self.gamma.value,
            self.beta.value,
            self.moving_mean.value,
            self.moving_variance.value,
            self.epsilon,
            exponential_avg_factor=1 - self.momentum,
        )
        self.moving_mean.assign(mean)
        self.moving_variance.assign(variance)
        return outputs


def relu(x: Any, capped: bool = False) -> Any:
    """`capped` at 6, which leaves int8 more steps for the usual values."""
    return layers.Activation(tf.nn.relu6 if capped else tf.nn.relu)(x)

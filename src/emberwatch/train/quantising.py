"""Keras to full int8, with the input and output scales that a bundle requires."""

import contextlib
import io
import warnings

import keras
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from emberwatch.adapt.head import packed
from emberwatch.detect.scores import STEPS_PER_LOGIT
from emberwatch.train.fitting import INPUT_SCALE, Model, Tensors, as_input

RANGE_EXAMPLES = 300


def quantise(model: Model, tensors: Tensors) -> bytes:
    """`tensors` are training inputs, from which each layer's range is taken."""
    examples = tensors[:RANGE_EXAMPLES].copy()
    # The int8 input must be the tensor itself, so show both its extremes: in runs, since a pooling
    # layer at the input shares the input's scale and takes it from its own output.
    examples[0].flat[:64], examples[1].flat[:64] = -128, 127
    source = keras.Input(batch_shape=(1, *model.input_shape[1:]))
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(source, model(source)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([as_input(model, one)] for one in examples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    # Keras lists every variable that it saves, and the converter asks for ranges that it finds.
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        converted = converter.convert()
    return _finish(converted)


def _finish(converted: bytes) -> bytes:
    """Give the logit its fixed scale, and drop the long names that the converter makes up."""
    model = schema.ModelT.InitFromPackedBuf(converted)
    (graph,) = model.subgraphs
    source = graph.tensors[graph.inputs[0]].quantization
    if (source.scale[0], source.zeroPoint[0]) != (INPUT_SCALE, 0):
        raise RuntimeError(f"the converter gave the input a scale of {source.scale[0]}")
    logit = graph.tensors[graph.outputs[0]].quantization
    logit.scale, logit.zeroPoint = [1 / STEPS_PER_LOGIT], [0]
    for index, tensor in enumerate(graph.tensors):
        tensor.name = str(index)
    return packed(model)

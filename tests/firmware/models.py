"""Builds int8 models with random weights, without TensorFlow."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from emberwatch.detect.bundle import Bundle
from emberwatch.detect.frames import SIDE
from emberwatch.detect.scores import STEPS_PER_LOGIT


class Net:
    """Each method adds a layer, by default after the last, and returns its output tensor."""

    def __init__(self, *shape):
        self.random = np.random.default_rng(0)
        self.model = schema.ModelT(version=3, operatorCodes=[], buffers=[schema.BufferT()])
        self.tensors, self.operators = [], []
        self.last = self._tensor((1, *shape), 0.05, -3)

    def conv(self, width, kernel, stride=(1, 1), padding="SAME", dilation=(1, 1), **more):
        shape = (width, *kernel, self.shape[3])
        return self._convolve("CONV_2D", shape, 0, stride, padding, dilation, **more)

    def depthwise(self, kernel, stride=(1, 1), padding="SAME", dilation=(1, 1), times=1, **more):
        shape = (1, *kernel, self.shape[3] * times)
        return self._convolve("DEPTHWISE_CONV_2D", shape, 3, stride, padding, dilation, **more)

    def pool(self, operator, size, stride=None, padding="VALID", activation="NONE"):
        options = schema.Pool2DOptionsT(filterHeight=size[0], filterWidth=size[1])
        sides = self._slide(options, size, stride or size, padding, activation)
        return self.layer(operator, [self.last], (1, *sides, self.shape[3]), options)

    def add(self, other, activation="NONE"):
        options = schema.AddOptionsT(getattr(schema.ActivationFunctionType, activation))
        return self.layer("ADD", [self.last, other], self.shape, options, (0.083, 7))

    def concatenate(self, other, axis=3):
        shape = list(self.shape)
        shape[axis] += self.tensors[other].shape[axis]
        options = schema.ConcatenationOptionsT(axis)
        return self.layer("CONCATENATION", [self.last, other], shape, options)

    def reshape(self, *shape):
        target = self._tensor([4], data=np.int32([1, *shape]))
        return self.layer("RESHAPE", [self.last, target], (1, *shape))

    def finish(self):
        """Adds a dense layer that gives the logit."""
        scale = (1 / STEPS_PER_LOGIT, 0)
        self.conv(1, self.shape[1:3], padding="VALID", activation="NONE", quantisation=scale)
        self.model.subgraphs = [schema.SubGraphT(self.tensors, [0], [self.last], self.operators)]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    @property
    def shape(self):
        return self.tensors[self.last].shape

    def layer(self, operator, inputs, shape, options=None, quantisation=None):
        code = getattr(schema.BuiltinOperator, operator)
        self.model.operatorCodes.append(schema.OperatorCodeT(min(code, 127), builtinCode=code))
        before = self.tensors[self.last].quantization
        self.last = self._tensor(shape, *(quantisation or (before.scale, before.zeroPoint[0])))
        kind = getattr(schema.BuiltinOptions, type(options).__name__[:-1], 0)
        operator = schema.OperatorT(len(self.operators), inputs, [self.last], kind, options)
        self.operators.append(operator)
        return self.last

    def _convolve(self, operator, shape, axis, stride, padding, dilation, **more):
        """A `factor` from sums to outputs comes with small weights, so that few outputs clip."""
        activation, factor = more.get("activation", "RELU"), more.get("factor")
        usual = (0.061, 5) if activation == "NONE" else (0.043, -100)
        quantisation = more.get("quantisation", usual)
        width = shape[axis]
        options = schema.DepthwiseConv2DOptionsT() if axis else schema.Conv2DOptionsT()
        options.dilationHFactor, options.dilationWFactor = dilation
        options.depthMultiplier = width // self.shape[3]
        reach = [(shape[1 + i] - 1) * dilation[i] + 1 for i in range(2)]
        sides = self._slide(options, reach, stride, padding, activation)
        values = self.random.integers(-127, 128, shape, np.int8)
        scales = self.random.uniform(0.7, 1.4, width) / (60 * np.sqrt(values.size / width))
        if factor:
            values //= 64
            scales[:] = factor * quantisation[0] / self.tensors[self.last].quantization.scale[0]
        weights = self._tensor(shape, scales, data=values, axis=axis)
        scales = np.float32(scales) * self.tensors[self.last].quantization.scale
        bias = self._tensor([width], scales, data=self.random.integers(-999, 999, width, np.int32))
        inputs = [self.last, weights, bias]
        return self.layer(operator, inputs, (1, *sides, width), options, quantisation)

    def _slide(self, options, reach, stride, padding, activation):
        options.strideH, options.strideW = stride
        options.padding = getattr(schema.Padding, padding)
        options.fusedActivationFunction = getattr(schema.ActivationFunctionType, activation)
        reach = reach if padding == "VALID" else (1, 1)
        return [(self.shape[1 + i] - reach[i]) // stride[i] + 1 for i in range(2)]

    def _tensor(self, shape, scale=None, zero=0, data=None, axis=0):
        wide = data is not None and data.dtype == np.int32
        tensor = schema.TensorT(
            list(shape), getattr(schema.TensorType, "INT32" if wide else "INT8")
        )
        if scale is not None:
            scale = np.atleast_1d(np.float32(scale))
            tensor.quantization = schema.QuantizationParametersT(
                scale=scale, zeroPoint=[zero] * len(scale), quantizedDimension=axis
            )
        if data is not None:
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(np.frombuffer(data.tobytes(), np.uint8)))
        self.tensors.append(tensor)
        return len(self.tensors) - 1


def bundle_with(sound=None, picture=None, **features):
    """A bundle with short frames. `sound` and `picture` add layers to a `Net`."""
    paper = Bundle.load("paper").settings
    usual = {"window_s": 1, "step_s": 1, "frame": 128, "hop": 128, "fft": 128, "bands": 16}
    chosen = paper.features.but(**usual | {"floor_db": -100, "step_db": 0.5} | features)
    nets = Net(1, chosen.window_frames, chosen.bands), Net(SIDE, SIDE, 1)
    for build, net in zip((sound, picture), nets, strict=True):
        if build:
            build(net)
        else:
            net.pool("AVERAGE_POOL_2D", net.shape[1:3])
    return Bundle("made", paper.but(features=chosen), *(net.finish() for net in nets))

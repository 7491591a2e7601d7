"""An int8 network, run with the kernels that match the microcontroller."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

from emberwatch.detect.scores import STEPS_PER_LOGIT
from emberwatch.errors import EmberwatchError


class Network:
    """One int8 tensor in, one score out. Each thread needs its own."""

    def __init__(self, model: bytes) -> None:
        try:
            # The default kernels are faster, but round differently from CMSIS-NN.
            self._interpreter = Interpreter(
                model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
            )
            self._interpreter.allocate_tensors()
            (source,) = self._interpreter.get_input_details()
            (result,) = self._interpreter.get_output_details()
        except (ValueError, RuntimeError) as error:
            raise EmberwatchError(
                "not a TensorFlow Lite model with one input and one output"
            ) from error
        if source["dtype"] != np.int8 or result["dtype"] != np.int8:
            raise EmberwatchError("the model's input and output must be int8")
        if result["shape"].prod() != 1 or result["quantization"] != (1 / STEPS_PER_LOGIT, 0):
            raise EmberwatchError(
                f"the model must give one logit, with scale 1/{STEPS_PER_LOGIT} and zero point 0"
            )
        self.input_size = int(source["shape"].prod())
        self._input = self._interpreter.tensor(source["index"])
        self._output = self._interpreter.tensor(result["index"])

    def __call__(self, tensor: NDArray[np.int8]) -> int:
        self._input().reshape(tensor.shape)[:] = tensor
        self._interpreter.invoke()
        return int(self._output().item())

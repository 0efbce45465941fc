"""An ONNX face embedder that is small enough to build in a test."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper


def small_embedder(shape=("batch", 3, 112, 112), gain=1.0):
    """The middle of the face, pooled and less its mean. Pixels from 0 to 255 saturate it."""
    nodes = [
        helper.make_node(
            "Transpose", ["x"], ["a"], perm=(0, 3, 1, 2) if shape[-1] == 3 else range(4)
        ),
        helper.make_node("Tanh", ["a"], ["b"]),
        helper.make_node("AveragePool", ["b"], ["c"], kernel_shape=(14, 14), strides=(14, 14)),
        helper.make_node("ReduceMean", ["c"], ["d"]),
        helper.make_node("Sub", ["c", "d"], ["e"]),
        helper.make_node("Mul", ["e", "gain"], ["f"]),
        helper.make_node("Flatten", ["f"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(gain, np.float32), "gain")],
    )
    operators = [helper.make_opsetid("", 17)]
    return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()

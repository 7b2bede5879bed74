"""Spell out the zero point of int8 weights in an ONNX graph."""

import numpy as np

_OPERATOR = "MatMulIntegerToFloat"
_ZERO_POINT_INPUT = 5
_SUFFIX = ".weight_zero_point"


def with_weight_zero_points(graph: bytes) -> bytes:
    """The same computation, with the operator's default zero point of 0 given as an input.

    On processors without VNNI, ONNX Runtime turns int8 weights into uint8 and has to shift their zero point.
    Before version 1.30, it cannot if the graph leaves that input out.
    """
    if _OPERATOR.encode() not in graph or _SUFFIX.encode() in graph:
        return graph
    import onnx  # This is slow to import, and at run time only a graph from an earlier release needs it.

    model = onnx.load_from_string(graph)
    for node in model.graph.node:
        if node.op_type == _OPERATOR:
            name = node.output[0] + _SUFFIX
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.zeros((), np.int8), name))
            node.input[:] = [*node.input[:_ZERO_POINT_INPUT], name, *node.input[_ZERO_POINT_INPUT + 1 :]]
    return model.SerializeToString()

"""What TensorRT asks of a model, as far as that shows without TensorRT."""

import pytest

onnx = pytest.importorskip("onnx")

from tea_perception.models.catalogue import SHIPPED_FLOATS
from tea_perception.models.onnx_backend import engine_cache, tensorrt_options


@pytest.fixture(scope="module")
def model():
    return onnx.load(SHIPPED_FLOATS)


def test_one_engine_serves_every_batch_of_windows(detector, row_frame, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    graph, shapes = detector.reader._graph, set()
    run = graph.run
    monkeypatch.setattr(graph, "run", lambda given: shapes.add(given["rgb"].shape) or run(given))
    found = detector.propose(row_frame.rgb, 0.05)
    detector.reader([row_frame.rgb] * 17, found.bud_ends[:17], found.score[:17])
    options = tensorrt_options(b"", detector.info.reader.window)
    for kind, shape in ("min", min(shapes)), ("max", max(shapes)):
        assert options[f"trt_profile_{kind}_shapes"] == "rgb:{}x{}x{}x{}".format(*shape)


def test_the_model_for_a_gpu_has_no_integer_layer(model):
    assert "QuantizeLinear" not in {node.op_type for node in model.graph.node}


def test_bytes_are_cast_before_anything_else_is_done_with_them(model):
    assert {node.op_type for node in model.graph.node if "rgb" in node.input} - {"Shape"} == {
        "Cast"
    }


def test_every_tensor_has_a_stated_shape(model):
    values = [*model.graph.value_info, *model.graph.output]
    stated = {value.name for value in values if value.type.tensor_type.HasField("shape")}
    assert {name for node in model.graph.node for name in node.output} <= stated


def test_new_weights_never_get_the_engine_of_old_ones(model, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    retrained = onnx.load_from_string(model.SerializeToString())
    weights = retrained.graph.initializer[0]
    weights.raw_data = weights.raw_data[::-1]
    first, again, other = (engine_cache(m.SerializeToString()) for m in (model, model, retrained))
    assert first == again != other and first.is_relative_to(tmp_path)

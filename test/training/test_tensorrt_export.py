"""What TensorRT asks of a model, as far as that shows without TensorRT."""

import pytest

onnx = pytest.importorskip("onnx")
pytest.importorskip("torch")

from tea_perception.models.catalogue import SHIPPED_WEIGHTS
from tea_perception.models.onnx_backend import engine_cache
from tea_perception.training.export import export


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "model.onnx"
    export(SHIPPED_WEIGHTS, path)
    return onnx.load(path)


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

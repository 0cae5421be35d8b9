import pytest

from tea_perception.core.files import replacing


def test_a_failed_write_leaves_the_good_file_in_place(tmp_path):
    (path := tmp_path / "picks.json").write_text("good")
    with pytest.raises(KeyboardInterrupt), replacing(path) as scratch:
        scratch.write_text("ha")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["good"]

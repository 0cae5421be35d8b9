from contextlib import closing

import pytest

from support import reviews


@pytest.fixture
def review(tmp_path):
    with closing(reviews.drawn(tmp_path / "out")) as drawn:
        yield drawn

import numpy as np
import pytest

from support.encodings import CASES
from tea_perception.ros.common.conversion import from_rosbags
from tea_perception.ros.picking.stock_intake import StockDecoder

pytest.importorskip("cv_bridge", reason="needs a real cv_bridge")


@pytest.mark.parametrize("name", CASES)
def test_cv_bridge_gives_the_pixels_that_were_sent(name):
    decode, message, wanted, tolerance = CASES[name]
    found = decode(from_rosbags(message), StockDecoder().unpack)
    np.testing.assert_allclose(np.nan_to_num(found.astype(float)), wanted, atol=tolerance)

import pytest


@pytest.fixture(scope="session")
def ros():
    rclpy = pytest.importorskip("rclpy")
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def rig(ros):
    from support.rig import Rig

    rig = Rig()
    yield rig
    rig.close()


@pytest.fixture(params=["builtin", "stock"])
def intake(request):
    if request.param == "stock":
        for name in "message_filters", "cv_bridge", "tf2_ros":
            pytest.importorskip(name, reason=f"the stock intake needs a full ROS 2, for {name}")
    return request.param

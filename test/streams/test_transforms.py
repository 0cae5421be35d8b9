import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp

from tea_perception import InputError, Pose
from tea_perception.streams import encoding
from tea_perception.streams.transforms import MissingTransformError, TransformTree


def random_pose(seed):
    rng = np.random.default_rng(seed)
    return Pose(Rotation.from_rotvec(rng.normal(size=3)).as_matrix(), rng.normal(size=3))


@given(st.integers(0, 999), st.floats(0, 1))
def test_a_chain_of_transforms_is_interpolated_at_the_stamp(seed, share):
    early, late, mount, other = (random_pose([seed, n]) for n in range(4))
    tree = TransformTree()
    for stamp, parent, child, pose, static in [
        (2000, "world", "arm", late, False),
        (1000, "world", "arm", early, False),
        (0, "arm", "camera", mount, True),
        (0, "world", "base", other, True),
    ]:
        tree.add_transform(
            encoding.transforms(stamp, parent, child, pose).transforms[0], static=static
        )
    share = round(share, 3)
    turn = Slerp([0, 1], Rotation.from_matrix([early.rotation, late.rotation]))(share)
    point = np.array([0.1, -0.2, 0.3])
    in_world = turn.apply(mount.rotation @ point + mount.translation)
    in_world += (1 - share) * early.translation + share * late.translation
    found = tree.lookup("base", "camera", 1000 + round(1000 * share)).apply(point)
    np.testing.assert_allclose(other.rotation @ found + other.translation, in_world, atol=1e-9)
    with pytest.raises(MissingTransformError):
        tree.lookup("base", "camera", 2001)


def test_transforms_that_form_a_loop_are_refused():
    tree = TransformTree()
    for parent, child in ("a", "b"), ("b", "a"):
        (link,) = encoding.transforms(0, parent, child, Pose.identity()).transforms
        tree.add_transform(link, static=True)
    with pytest.raises(InputError, match="loop"):
        tree.lookup("a", "b", 0)

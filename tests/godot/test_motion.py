"""Frame by frame against the true picture, with no waiting for tiles."""

from contextlib import nullcontext

import numpy as np
import pytest
from export import proof
from godot import measures
from scipy import ndimage

pytestmark = pytest.mark.godot
CUT = 16
POSES = [
    [
        (-240 + 4.0 * step, 35, 2.0 * step) if step < CUT else (300 - 4.0 * step, 60, 200),
        -90 + 9.0 * step,
        70 + 25 * np.sin(step / 2),
    ]
    for step in range(2 * CUT)
]
FLY = """
var shots = []
for pose in poses:
    look(pose[0], pose[1])
    camera.fov = pose[2]
    shots.append(await shot())
return shots
"""


def fly(godot, far, shown):
    godot.run("camera.far = far\nhorizon.visible = shown", far=far, shown=shown)
    return godot.run(FLY, poses=POSES)


@pytest.mark.parametrize("haze", [0.0, 0.01], ids=["flat", "in its own depth range"])
@pytest.mark.parametrize("is_pooled", [True, False], ids=["one draw", "a draw a tile"])
def test_no_frame_is_wrong_through_a_changing_lens_and_a_cut(each_godot, hills, haze, is_pooled):
    with nullcontext() if is_pooled else measures.without_pool(each_godot):
        measures.open_city(each_godot, measures.install(each_godot, *hills, "hills"))
    each_godot.run("horizon.haze = haze", haze=haze)
    far = proof.SMALL_FAR
    films = [fly(each_godot, *each) for each in [(far, False), (far, True), (1000 * far, False)]]
    for short, trick, truth in zip(*films, strict=True):
        near, drawn, solid = (shot[..., 2] < 128 for shot in (short, trick, truth))
        assert (solid & ~near).mean() > 0.01
        assert not ndimage.binary_erosion(drawn != solid, iterations=2).any()
        inland = ndimage.binary_erosion(near)
        assert np.array_equal(trick[inland], short[inland])


def test_it_can_wait_for_the_right_tiles_after_a_jump(godot, hills):
    measures.open_city(godot, measures.install(godot, *hills, "hills"))
    first, settled, pending = godot.run("""
        horizon.wait_after_jumps = true
        look(Vector3(-400, 90, 400), -45)
        var first = await shot()
        var pending = horizon.pending
        await frames(20)
        return [first, await shot(), pending]
        """)
    assert pending == 0
    assert np.array_equal(first, settled)

"""The figures that the tests hold to their limits and the benchmark prints."""

from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from export import proof
from godot.driver import Color
from scipy import ndimage


class City(NamedTuple):
    """A level and its horizon, as files in a Godot project."""

    horizon: str
    level: str
    far: float


def install(godot, level, baked, name):
    mesh = godot.install_mesh(*proof.true_mesh(level), name)
    return City(godot.install(baked, name), mesh, baked.distance)


def open_city(godot, city):
    godot.run(
        "await reset(far, sky, fog)\nadd_level(level, ground)\nadd_horizon(data)\nawait frames(2)",
        far=city.far,
        level=city.level,
        data=city.horizon,
        sky=Color(proof.SKY),
        fog=Color(proof.FOG),
        ground=Color(proof.GROUND),
    )


@contextmanager
def without_pool(godot):
    """For the horizons that are loaded in it."""
    limit = 'load("res://addons/trompe/horizon/baked_tiles.gd").pooled_triangles'
    usual = godot.run(f"var usual = {limit}\n{limit} = 0\nreturn usual")
    try:
        yield
    finally:
        godot.run(f"{limit} = usual", usual=usual)


def horizon_shots(godot, view, pitch=0.0):
    """With no horizon, with the horizon, and with a raised far plane."""
    return godot.run(
        """
        look(eye, heading, pitch)
        await settle()
        var trick = await shot()
        horizon.hide()
        var short = await shot()
        var far = camera.far
        camera.far *= 1000
        var truth = await shot()
        camera.far = far
        horizon.show()
        return [short, trick, truth]
        """,
        pitch=pitch,
        **view._asdict(),
    )


def lit_figures(godot, view):
    """`color_error` is the mean over distant pixels, out of 255, after a blur of 4 px at 1080 rows.

    `one_color_error` is what the best single colour would score.
    """
    # Mobile changes near pixels by itself when a shader's special variant arrives.
    earlier = godot.run(
        """
        look(eye, heading)
        horizon.layers = 0
        var earlier = await shot()
        horizon.layers = 1
        return earlier
        """,
        **view._asdict(),
    )
    short, trick, truth = (shot.astype("f4") for shot in horizon_shots(godot, view))
    sky = godot.run("""
        scenery.hide()
        horizon.hide()
        var sky = await shot()
        scenery.show()
        horizon.show()
        return sky
        """)
    near = (short != sky).any(axis=2)
    distant = (truth != sky).any(axis=2) & ~near
    assert distant.mean() > 0.01, "the view shows nothing beyond the far plane"
    blur = 4 * len(truth) / 1080

    def error(picture):
        difference = ndimage.gaussian_filter(picture - truth, (blur, blur, 0))
        return float(np.abs(difference[distant]).mean())

    one_color = np.where(distant[..., None], np.median(truth[distant], axis=0), truth)
    changed = (trick != short).any(axis=2) & (trick != earlier).any(axis=2)
    return {
        "color_error": error(trick),
        "one_color_error": error(one_color),
        "near_pixels_changed": int(changed[ndimage.binary_erosion(near, iterations=2)].sum()),
    }


def horizon_load(godot, view):
    """The triangles and draw calls that Godot counts for the horizon alone."""
    return godot.run(
        """
        await frames()
        look(eye, heading)
        scenery.hide()
        await settle()
        await frames(2)
        scenery.show()
        return [
            drawn(Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME),
            drawn(Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME),
        ]
        """,
        **view._asdict(),
    )


def city_wall_figures(godot, view, turn):
    """For a wall that hangs before the eye, with the city and its horizon behind it."""
    shots = godot.run(
        """
        look(eye, heading)
        await settle()
        var step = 4 * camera.near
        var placement = camera.transform.translated_local(Vector3(0.1, 0, -1) * step)
        add_wall(placement.rotated_local(Vector3.UP, 0.2), Vector3(0.9, 0.7, 0.01) * step)
        var shots = await wall_shots(turn)
        wall.free()
        return shots
        """,
        turn=turn,
        **view._asdict(),
    )
    return proof.wall_figures(*shots)


def open_yard(godot, change=""):
    godot.run("await reset(100, Color(0.6, 0.75, 0.9), Color(0.7, 0.7, 0.6))\nadd_yard()")
    godot.run(f"{change}\nawait frames(2)")


def in_doorway(picture):
    """Of the yard, as it is first seen."""
    rows, columns = picture.shape[:2]
    return picture[rows // 5 : 3 * rows // 4, columns // 4 : 5 * columns // 8]


def share_unlike(first, second):
    return (np.abs(first.astype(int) - second).max(axis=2) > 2).mean()

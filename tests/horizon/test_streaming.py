"""Tiles are built once, parents stand in, switches fade, and nothing else builds or compiles."""

import threading
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from horizon.scenes import (
    EDGE_PIXELS,
    FAR,
    Box,
    LitWorld,
    World,
    baked_of,
    differs,
    listen,
    town,
    triangles_drawn,
)
from hosts import HEIGHT, WIDTH, assert_alike, in_hosts
from panda3d import core as p3d

import trompe
from trompe.horizon_file.data import BLENDED, Page
from trompe.runtime.horizon import buffers, cameras, content, preloading

TOWER = [Box((0, 400, 5), (200, 10, 200), "tower")]
"""In `baked_of`, its parent shows it at half the size."""


def settle(world):
    deadline = time.monotonic() + 60
    world.stage.step()
    while world.horizon.pending:
        assert time.monotonic() < deadline
        time.sleep(0.002)
        world.stage.step()


@contextmanager
def building_held_up(horizon):
    go = threading.Event()
    horizon._content._thread.submit(go.wait)
    try:
        yield
    finally:
        go.set()


def stream(stage, streamed=True):
    """As for a level that is too large to be loaded whole."""
    stage.defer((patch := pytest.MonkeyPatch()).undo)
    if streamed:
        patch.setattr(preloading, "MOST_BYTES", 0)
    return patch


def at_60_hz(stage):
    clock = p3d.ClockObject.get_global_clock()
    stage.defer(lambda: clock.set_mode(clock.M_normal))
    clock.mode, clock.dt = clock.M_non_real_time, 1 / 60


def tower_world(stage, **options):
    stream(stage)
    world = World(stage, TOWER, source=baked_of(TOWER, coarse_from=350, depth=1), **options)
    world.level.hide()
    return world


def area(world):
    picture = world.trick()
    return differs(picture, picture[:1, :1]).sum()


@pytest.mark.parametrize("change", ["teleport", "zoom"])
@in_hosts("plain")
def test_a_parent_stands_in_and_is_pending_until_its_children_are_built(stage, change):
    world = tower_world(stage)
    settle(world)
    with building_held_up(world.horizon):
        if change == "zoom":
            world.lens.set_min_fov(35)
        else:
            world.camera.set_y(150)
        coarse = area(world)
        assert area(world) == coarse > 3000
        assert world.horizon.pending == 1
    settle(world)
    assert area(world) == pytest.approx(4 * coarse, rel=0.1)
    world.level.show()
    assert_alike(world.trick(), world.truth(), "refined", wrong_pixels=EDGE_PIXELS)


@in_hosts("plain")
def test_a_switch_fades_over_a_quarter_of_a_second_and_does_not_flicker(stage):
    at_60_hz(stage)
    world = tower_world(stage)
    areas = []
    for y in range(30, 51, 4):
        world.camera.set_y(y)
        areas.append(area(world))
        while world.horizon.pending:
            time.sleep(0.002)
            areas.append(area(world))
    steps = np.diff(areas)
    assert areas[-1] > 3.5 * areas[0]
    assert steps.min() >= 0
    assert steps.max() < areas[-1] / 12
    assert 13 <= (steps > areas[-1] / 40).sum() <= 17
    for y in (45, 36, 50, 36):
        world.camera.set_y(y)
        assert area(world) > 3.5 * areas[0]
        assert not world.horizon.pending


@pytest.mark.parametrize("streamed", [True, False])
@in_hosts("plain")
def test_no_frame_of_a_wild_flight_has_a_hole(stage, streamed):
    stream(stage, streamed)
    baked = baked_of(town(), coarse_from=FAR, depth=3)
    exact = replace(baked, instance_mesh=0 * baked.instance_mesh)
    world, rng = World(stage, town(), source=exact), np.random.default_rng(0)
    place = np.zeros(3)
    for frame in range(30):
        place = place + rng.uniform(-9, 9, 3) if frame % 6 else rng.uniform(-600, 600, 3)
        world.camera.set_pos_hpr(*place[:2], 220 + place[2] / 10, rng.uniform(0, 360), -15, 0)
        world.lens.set_min_fov(rng.choice([60, 60, 25, 90]))
        trick, short = world.trick(), world.short()
        world.level.set_color(world.fog.color, 1)
        world.lens.set_far(1e5)
        world.horizon.hide()
        truth = stage.picture()
        world.horizon.show()
        world.lens.set_far(FAR)
        assert_alike(
            trick, truth, "flight", wrong_pixels=EDGE_PIXELS, where=~differs(short, short[:1, :1])
        )


@in_hosts("plain")
def test_tints_looks_and_fades_build_and_compile_nothing(stage):
    stream(stage)
    colored = baked_of(town(), coarse_from=FAR, lit=True, vertex_color=np.full((48, 4), 200, "u1"))
    world = LitWorld(stage, town()[:1])
    world.horizon.destroy()
    world.horizon = horizon = trompe.Horizon(colored, sea=-5)
    horizon.reparent_to(stage.render)
    stage.defer(horizon.destroy)
    prepared = stage.base.win.get_gsg().get_prepared_objects()
    prepared.release_all_shaders()
    settle(world)
    built, shaders, pictures = horizon.stats.tiles_built, prepared.get_num_prepared_shaders(), []
    for change in (
        lambda: horizon.tint("box", (1, 0, 0)),
        lambda: horizon.tint("ground", (0, 1, 0, 0.5)),
        lambda: setattr(horizon, "haze", 0.8),
        lambda: setattr(horizon, "lit", True),
        lambda: horizon.tint("level", None),
    ):
        pictures.append(world.trick())
        change()
        assert differs(world.trick(), pictures[-1]).sum() > 100
        assert not horizon.pending
    assert horizon.stats.tiles_built == built
    for y in range(0, 300, 10):
        world.camera.set_y(y)
        settle(world)
    assert horizon.stats.tiles_built > built
    assert prepared.get_num_prepared_shaders() == shaders


@in_hosts("plain")
def test_the_flat_look_draws_only_what_can_meet_the_sky_from_its_sector(stage):
    boxes = [Box((0, 300, 0), (9, 9, 9)), Box((20, 300, 0), (9, 9, 9))]
    from_the_south = np.array([0b0110_0000, 0b0000_0110], "u1")
    world = World(stage, boxes, source=baked_of(boxes, depth=0, instance_sectors=from_the_south))
    world.level.hide()
    settle(world)
    assert triangles_drawn(stage) == world.horizon.stats.triangles == 12
    assert differs(world.trick(), world.short())[HEIGHT // 2 + 2, WIDTH // 2]
    assert world.horizon.stats.draw_calls == 0  # It was hidden in the last frame.
    world.horizon.haze = 0.5
    assert triangles_drawn(stage) == 24


@in_hosts("plain")
def test_colour_and_emission_come_from_the_shared_page_and_the_tile_s_own(stage):
    def page(color, emission):
        return Page.of(*(np.full((4, 4, 4), each, "u1") for each in (color, emission)))

    boxes = [Box((0, 300, 5), (50, 9, 50))]
    pages = page((200, 0, 0, 128), (0, 40, 0, 0)), page((0, 0, 100, 255), (0, 90, 0, 0))
    stage.base.camLens.set_far(FAR)
    stage.set_background((0, 0, 0, 1))
    for u, flags, expected in [
        (-1, 0, (255, 255, 255)),
        (0.5, 0, (200, 40, 0)),
        (2.5, 0, (0, 90, 100)),
        (0.5, BLENDED, (100, 20, 0)),
    ]:
        arrays = {"tile_page": np.array([1], "i4"), "tile_flags": np.array([flags], "u1")}
        arrays["vertex_uv"] = np.full((48, 2), (u, 0.5), "f4")
        arrays["mesh_ranges"] = np.array([[0, 24, 4, 2]], "u4")  # One face, to be blended once.
        baked = baked_of(
            boxes, depth=0, lit=True, linear=False, pages=pages, shared_page=0, **arrays
        )
        horizon = trompe.Horizon(baked, lit=True)
        horizon.reparent_to(stage.render)
        assert np.abs(stage.picture()[HEIGHT // 2, WIDTH // 2] - expected).max() <= 1
        horizon.destroy()


def fresh_picture(world, baked):
    horizon = trompe.Horizon(baked)
    horizon.reparent_to(world.stage.render)
    picture = world.short()
    horizon.destroy()
    return picture


@in_hosts("plain")
def test_a_coarser_version_is_not_built_until_a_hurried_eye_rests(stage):
    at_60_hz(stage)
    world = tower_world(stage)
    world.camera.set_y(100)
    settle(world)
    # As if it had been dropped. A root never is.
    world.horizon._content.roots[0].slot.mesh = None
    built = world.horizon.stats.tiles_built
    for y in range(100, -20, -2):
        world.camera.set_y(y)
        stage.step()
    fine = area(world)
    assert (world.horizon.stats.tiles_built, world.horizon.pending) == (built, 0)
    stage.step(61)
    settle(world)
    assert area(world) == pytest.approx(fine / 4, rel=0.1)


@in_hosts("plain", "threaded")
def test_tiles_that_are_left_behind_are_dropped_and_their_buffers_reused(stage):
    patch = stream(stage)
    patch.setattr(content, "SPARE_BYTES", 0)
    patch.setattr(buffers, "FREE_BYTES", 50_000)
    baked = baked_of(town(), coarse_from=FAR / 2, depth=3)
    world, memory = World(stage, town(), source=baked), []
    settle(world)
    for x in (-700, 700, -300, 0):
        world.camera.set_pos(x, x, 5)
        settle(world)
        memory.append(world.horizon.stats.memory)
        assert_alike(
            world.trick(), fresh_picture(world, baked), "reused", tolerance=0, wrong_pixels=2
        )
    every_level = 4 * len(town()) * (24 * 16 + 36 * 2)
    assert max(memory) < 0.65 * every_level


@in_hosts("plain", "threaded")
def test_a_level_that_fits_is_one_geom_and_builds_nothing_later(stage):
    baked = baked_of(town(), coarse_from=FAR / 2, depth=3)
    world = World(stage, town(), source=baked)
    world.level.hide()
    assert world.horizon.stats.tiles_built == len(baked.tile_box)
    for x in (-700, 700, -300):
        world.camera.set_pos_hpr(x, x, 5, 135 if x > 0 else -45, 0, 0)
        stage.step()
        assert not world.horizon.pending
        (view,) = world.horizon._cameras._drawing
        assert view._steady.node.get_num_geoms() == 1 < world.horizon.stats.draw_calls
    assert world.horizon.stats.tiles_built == len(baked.tile_box)


@pytest.mark.parametrize("streamed", [True, False])
@in_hosts("plain")
def test_tiles_keep_their_own_texels_when_their_pages_are_joined(stage, streamed):
    stream(stage, streamed)
    boxes = [Box((x, 300, 5), (50, 9, 50)) for x in (-90, -30, 30, 90)]
    texels = np.random.default_rng(0).integers(0, 120, (2, len(boxes), 4), "u1") | (0, 0, 0, 255)
    images = np.tile(texels[:, :, None, None], (1, 1, 8, 12, 1)).astype("u1")
    pages = [Page.of(images[0, at], images[1, at] if at % 2 else None) for at in range(len(boxes))]
    one = baked_of(boxes, depth=0, lit=True, linear=False)
    baked = replace(
        one,
        pages=tuple(pages),
        vertex_uv=np.full((48, 2), (3, 0), "f4"),  # A corner, where a neighbour would bleed in.
        tile_box=one.tile_box.repeat(4, 0),
        tile_from=np.zeros(4, "f4"),
        tile_children=np.zeros((4, 2), "u4"),
        tile_instances=np.c_[:4, [1] * 4].astype("u4"),
        tile_page=np.arange(4, dtype="i4"),
        tile_flags=np.zeros(4, "u1"),
    )
    stage.base.camLens.set_far(FAR)
    horizon = trompe.Horizon(baked, lit=True)
    horizon.reparent_to(stage.render)
    stage.defer(horizon.destroy)
    picture = stage.picture()
    for at, box in enumerate(boxes):
        stage.base.camLens.project(p3d.LPoint3f(box[0][0], 300, 0), point := p3d.LPoint2f())
        expected = texels[0, at, :3] + texels[1, at, :3] * (at % 2)
        assert np.abs(picture[HEIGHT // 2, int((point.x + 1) * WIDTH / 2)] - expected).max() <= 1


@in_hosts("plain")
def test_a_tile_that_cannot_be_built_is_logged_and_ends_pending(stage):
    baked = baked_of(TOWER, coarse_from=350, depth=1)
    baked.instance_name[1] = 999
    stream(stage)
    world, messages = World(stage, TOWER, source=baked), listen(stage)
    settle(world)
    world.camera.set_y(150)
    settle(world)
    (message,) = messages
    assert "could not be built" in message


@in_hosts("plain")
def test_pages_leave_memory_once_sent_and_come_back_for_another_context(stage):
    base, boxes = stage.base, [Box((0, 300, 5), (50, 9, 50))]
    arrays = {"pages": (Page.of(np.full((4, 4, 4), (200, 0, 90, 255), "u1")),), "shared_page": 0}
    uvs = np.full((48, 2), 0.5, "f4")
    baked = baked_of(boxes, depth=0, lit=True, linear=False, vertex_uv=uvs, **arrays)
    base.camLens.set_far(FAR)
    horizon = trompe.Horizon(baked, lit=True)
    horizon.reparent_to(stage.render)
    stage.defer(horizon.destroy)
    assert tuple(stage.picture(cameras.SEARCH_FRAMES + 3)[HEIGHT // 2, WIDTH // 2]) == (200, 0, 90)
    assert not horizon._content.roots[0].slot.mesh.shared_page.color.has_ram_image()

    wanted = base.win.get_fb_properties(), p3d.WindowProperties.size(16, 16)
    other = base.graphics_engine.make_output(
        base.pipe, "other", 0, *wanted, p3d.GraphicsPipe.BF_refuse_window
    )
    stage.defer(lambda: base.graphics_engine.remove_window(other))
    assert other.get_gsg() != base.win.get_gsg()
    other.make_display_region().set_camera(base.cam)
    stage.step()
    pixels = np.frombuffer(other.get_screenshot().get_ram_image_as("RGB"), "u1").reshape(16, 16, 3)
    assert tuple(pixels[8, 8]) == (200, 0, 90)

"""What the wall looks like once the player, or the wall, has moved."""

import numpy as np
import pytest
from hosts import HEIGHT, WIDTH, assert_alike, in_hosts
from panda3d import core as p3d
from wall.doorway import (
    EDGE_PIXELS,
    EYE,
    assert_fools,
    at,
    box,
    card,
    covered,
    is_magenta,
    painted_wall,
    stand,
    world,
)


def pixel_of(stage, place):
    film = p3d.LPoint2()
    assert stage.base.camLens.project(stage.base.cam.get_relative_point(stage.render, place), film)
    return int((1 - film.y) / 2 * HEIGHT), int((film.x + 1) / 2 * WIDTH)


def unlit(node):
    node.set_light_off()
    return node


@in_hosts("plain", "core")
@pytest.mark.parametrize("framing", ["auto", "aimed"])
def test_a_thing_is_painted_where_its_ray_met_the_wall(stage, framing):
    scenery, door = world(stage), card(stage, width=4)
    door.set_h(45)
    eye, on_wall = at(*EYE), stage.render.get_relative_point(door, at(1.2, 0, 1.1))
    unlit(box(stage, eye + (on_wall - eye) * 1.3, 0.2, (1, 1, 0, 1), scenery))
    painted_wall(stage, door, framing=framing).paint()
    stage.step()
    scenery.stash()
    stand(stage, (4, -2, 2.5), 50)
    yellow = np.argwhere((stage.picture() == (255, 255, 0)).all(axis=2))
    assert np.abs(yellow.mean(axis=0) - pixel_of(stage, on_wall)).max() < 2


@in_hosts("plain", "simplepbr")
def test_the_picture_goes_with_a_wall_that_falls_is_scaled_or_is_mirrored(stage):
    scenery = world(stage)
    rig = stage.render.attach_new_node("rig")
    door = box(stage, (0, 0, 1.5), (2, 0.3, 3), parent=rig)
    mask = covered(stage, door)
    wall = painted_wall(stage, door)
    truth = stage.picture()
    wall.paint()
    stage.step()
    scenery.stash()

    stage.base.camera.wrt_reparent_to(rig)
    rig.set_pos_hpr_scale((5, 2, 1), (40, -70, 10), (2, 2, 2))
    assert_alike(stage.picture(), truth, "fallen", tolerance=2, wrong_pixels=5, where=mask)
    assert wall.distance_from_spot < 1e-3

    # In a mirror, and from the mirrored spot.
    rig.clear_transform()
    stage.base.camera.reparent_to(stage.render)
    stand(stage, (-EYE[0], *EYE[1:]))
    rig.set_sx(-1)
    assert_alike(
        stage.picture()[:, ::-1], truth, "mirrored", tolerance=2, wrong_pixels=5, where=mask
    )


@in_hosts("plain")
@pytest.mark.parametrize("cut_beforehand", [True, False])
def test_shards_keep_their_part_of_the_picture(stage, cut_beforehand):
    scenery, door = world(stage), stage.render.attach_new_node("door")

    def cut(parent):
        return [card(stage, (right, 0, 1.5), width=1, parent=parent) for right in (-0.5, 0.5)]

    shards = cut(door) if cut_beforehand else [card(stage, parent=door)]
    wall = painted_wall(stage, door)
    truth = stage.picture()
    wall.paint()
    stage.step()
    if not cut_beforehand:
        shards = cut(stage.render)
        wall.stick_to(shards)
    scenery.stash()
    flying = shards[1]
    flying.wrt_reparent_to(stage.render)
    door.detach_node()
    mask = covered(stage, flying)
    for node in (flying, stage.base.camera):
        node.set_pos(node.get_pos() + at(7, 3, 2))
    assert_alike(stage.picture(), truth, "shard", tolerance=2, wrong_pixels=5, where=mask)
    wall.clear()
    assert is_magenta(stage.picture())[mask].all()


@in_hosts("plain", "core", "shader_auto", "simplepbr", "threaded")
def test_over_several_objects_what_the_eye_could_not_see_keeps_its_material(stage):
    scenery = world(stage)
    stand(stage, (0, -6, 1.5))
    objects = [
        box(stage, (0, -2, 1.5), 1),
        box(stage, (0, 1, 1.5), (4, 0.5, 3)),
        card(stage, (-3, 0, 1.5), 1, 3),
    ]
    objects[2].set_two_sided(True)
    assert_fools(stage, scenery, objects, "objects")

    def own_material_at(place, seen_from, heading):
        stand(stage, seen_from, heading)
        picture, where = stage.picture(), pixel_of(stage, at(*place))
        with_picture = picture[where]
        for node in objects:
            node.get_child(0).hide()
        bare = stage.picture()[where]
        for node in objects:
            node.get_child(0).show()
        return (with_picture == bare).all()

    aside, behind = ((5, -4, 1.5), 50), ((0, 6, 1.5), 180)
    assert not own_material_at((0, -2.5, 1.7), *aside), "the front of the near box"
    assert not own_material_at((1.6, 0.75, 1.7), *aside), "the far box, beside the near one"
    assert own_material_at((0, 0.75, 1.7), *aside), "the far box, behind the near one"
    assert own_material_at((0.5, -2, 1.7), *aside), "the side of the near box"
    assert own_material_at((0, 1.25, 1.7), *behind), "the back of the far box"
    assert own_material_at((-3, 0, 1.7), *behind), "the back of the card"


@in_hosts("plain")
def test_other_instances_of_the_walls_model_are_left_alone(stage):
    scenery = world(stage)
    door, elsewhere = stage.render.attach_new_node("door"), scenery.attach_new_node("elsewhere")
    model = unlit(card(stage, parent=door))
    model.instance_to(elsewhere)
    elsewhere.set_x(-3)
    assert_fools(stage, scenery, [door], "instance").destroy()
    assert door.get_child(0).node() == elsewhere.get_child(0).node()


@in_hosts("plain")
def test_the_back_of_a_lone_card_is_not_painted(stage):
    world(stage)
    door = unlit(card(stage))
    door.set_two_sided(True)
    stand(stage, (0, 3, 1.7), 180)
    mask = covered(stage, door)
    stand(stage)
    painted_wall(stage, door).paint()
    stage.step()
    stand(stage, (0, 3, 1.7), 180)
    assert is_magenta(stage.picture())[mask].all()


@in_hosts("plain")
def test_what_is_behind_the_eye_gets_its_own_picture_and_not_the_one_in_front(stage):
    scenery = world(stage)
    stand(stage, (0, 12, 6))
    walls = [unlit(box(stage, (0, forward, 6), (6, 0.2, 8))) for forward in (8, 16)]
    stand(stage, (0, 12, 6), 180, -25)
    mask = covered(stage, *walls)
    wall = painted_wall(stage, walls)
    truth = stage.picture()
    stand(stage, (0, 12, 6))
    wall.paint()
    stage.step()
    stand(stage, (0, 12, 6), 180, -25)
    scenery.stash()
    assert np.abs(stage.picture() - truth)[mask].mean() < 2


@in_hosts("plain")
def test_no_line_shows_where_the_wall_meets_the_floor(stage):
    world(stage)
    stand(stage, (0, -14, 1.7))
    painted_wall(stage, card(stage, (0, 0, 1))).paint()
    stage.step()
    stand(stage, (0, -3, 1.2))
    row, column = pixel_of(stage, at(0, 0, 0))
    foot = stage.picture()[row - 4 : row + 4, column - 40 : column + 40]
    assert np.ptp(foot, axis=(0, 1)).max() <= 1


@in_hosts("plain", "core")
@pytest.mark.parametrize("place", [EYE, (0.3, -0.4, 1.7)])
@pytest.mark.parametrize("material_is_blended", [False, True])
def test_opacity_blends_to_the_walls_own_material(stage, place, material_is_blended):
    world(stage)
    stand(stage, place, 20)
    door = card(stage)
    door.set_transparency(material_is_blended)
    own = stage.picture()
    wall = painted_wall(stage, door)
    truth = stage.picture()
    wall.paint()
    stage.step()
    for opacity in (0.75, 0, 0.25, 1):
        wall.opacity = opacity
        blend = np.round(opacity * truth + (1 - opacity) * own)
        assert_alike(stage.picture(), blend, "opacity", tolerance=2, wrong_pixels=EDGE_PIXELS)


@in_hosts("plain")
def test_a_fade_takes_its_time_and_a_new_painting_ends_it(stage):
    clock = p3d.ClockObject.get_global_clock()
    stage.defer(lambda: clock.set_mode(p3d.ClockObject.M_normal))
    clock.set_mode(p3d.ClockObject.M_non_real_time)
    clock.set_frame_rate(10)
    world(stage)
    wall = painted_wall(stage, card(stage))
    wall.paint()
    stage.step()
    wall.fade(1)
    stage.step(6)
    assert wall.opacity == pytest.approx(0.5, abs=0.11)
    wall.paint()
    stage.step(3)
    assert wall.opacity == 1
    wall.fade(0.3)
    stage.step(5)
    assert (wall.opacity, wall.painted) == (0, True)
    assert not stage.base.task_mgr.getTasksMatching("trompe-wall*")


@in_hosts("plain")
def test_the_spot_is_where_the_eye_was_and_moves_with_the_wall(stage):
    world(stage)
    door = box(stage, (0, 0, 1.5), (2, 0.3, 3))
    wall = painted_wall(stage, door)
    assert (wall.spot, wall.distance_from_spot) == (None, np.inf)
    wall.paint()
    stage.step()
    assert wall.spot.almost_equal(at(*EYE), 1e-4)
    stand(stage, np.add(EYE, (3, 0, 4)), 90)
    assert wall.distance_from_spot == pytest.approx(5, abs=1e-3)
    door.set_x(3)
    assert wall.distance_from_spot == pytest.approx(4, abs=1e-3)

"""Run at an open doorway, and meet the wall. Press R to run again."""

from direct.showbase.ShowBase import ShowBase
from panda3d import core as p3d

import trompe

base = ShowBase()
base.disable_mouse()
base.camLens.set_min_fov(60)
base.camLens.set_near(0.1)
landscape = base.loader.load_model("models/environment")
landscape.reparent_to(base.render)
landscape.set_pos_hpr_scale((-8, 42, 0), (0, 0, 0), (0.25, 0.25, 0.25))


def slab(corner, size):
    box = base.loader.load_model("models/box")
    box.reparent_to(base.render)
    box.set_pos_hpr_scale(corner, (0, 0, 0), size)
    box.set_texture_off(1)
    box.set_color(0.6, 0.3, 0.2, 1)
    return box


slab((-5, -0.2, 0), (4, 0.6, 4))
slab((1, -0.2, 0), (4, 0.6, 4))
slab((-1, -0.2, 3), (2, 0.6, 1))

wall = trompe.PaintedWall(slab((-1, 0, 0), (2, 0.2, 3)))
wall.paint_when_near(6, once=False)
base.accept(wall.PAINTED, lambda painted: print("Painted from", painted.spot))

# The wall collides only while it is painted.
player = base.camera.attach_new_node(p3d.CollisionNode("player"))
player.node().add_solid(p3d.CollisionSphere(0, 0, 0, 1))
pusher = p3d.CollisionHandlerPusher()
pusher.add_collider(player, base.camera)
base.cTrav = p3d.CollisionTraverser()
base.cTrav.add_collider(player, pusher)


def restart():
    wall.clear()
    base.camera.set_pos(0, -14, 1.7)


def run(task):
    base.camera.set_y(base.camera, 3 * min(base.clock.dt, 0.1))
    return task.cont


restart()
base.accept("r", restart)
base.task_mgr.add(run)
base.run()

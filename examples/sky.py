"""Day turns to dusk: the sky and the horizon both follow the fog's colour."""

import math

from direct.showbase.ShowBase import ShowBase
from panda3d.core import Vec3

import trompe

DAY, DUSK = Vec3(0.42, 0.5, 0.6), Vec3(0.3, 0.17, 0.25)

base = ShowBase()
base.disable_mouse()
base.camera.set_z(8)
base.camLens.set_min_fov(50)

downs = base.render.attach_new_node("downs")
downs.set_color(0.15, 0.3, 0.15, 1)
ground, hill = base.loader.load_model("models/box"), base.loader.load_model("models/misc/sphere")
ground.set_texture_off(1)
ground.copy_to(downs).set_pos_hpr_scale((-3000, -3000, -1), (0, 0, 0), (6000, 6000, 1))
for x, y, height in [(-90, 160, 20), (200, 600, 90), (-300, 900, 170), (700, 1500, 150)]:
    hill.copy_to(downs).set_pos_hpr_scale((x, y, 0), (0, 0, 0), (3 * height, 2 * height, height))

atmosphere = trompe.Atmosphere(far=300)
trompe.Horizon(downs).reparent_to(base.render)


def pass_time(task):
    atmosphere.color = DAY + (DUSK - DAY) * (1 - math.cos(task.time / 2)) / 2
    return task.cont


base.task_mgr.add(pass_time)
base.run()

"""A city a kilometre wide, seen through a far plane of 150 m."""

import random

from direct.showbase.ShowBase import ShowBase

import trompe

base = ShowBase()
base.disable_mouse()

city = base.render.attach_new_node("city")
block = base.loader.load_model("models/box")
block.set_texture_off(1)
ground = block.copy_to(city)
ground.set_pos_hpr_scale((-500, -500, -1), (0, 0, 0), (1000, 1000, 1))
ground.set_color(0.2, 0.25, 0.2, 1)
dice = random.Random(1)
for _ in range(80):
    tower = block.copy_to(city)
    tower.set_pos(dice.uniform(-480, 480), dice.uniform(-480, 480), 0)
    tower.set_scale(20, 20, dice.uniform(15, 70))
    tower.set_color(dice.uniform(0.3, 0.7), 0.35, 0.3, 1)

trompe.Atmosphere(far=150)  # Not needed by a game that has its own far plane, fog and sky.
# A real game bakes once, with `trompe bake`, and passes the file's path here.
horizon = trompe.Horizon(trompe.bake(city, distance=150))
horizon.reparent_to(base.render)

base.camLens.set_min_fov(60)
base.camera.set_z(10)
base.camera.hprInterval(60, (360, 0, 0)).loop()
base.accept("h", lambda: horizon.show() if horizon.is_hidden() else horizon.hide())
base.run()

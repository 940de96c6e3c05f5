"""Ridges in layers of haze, a tinted landmark, and an airship that moves among them."""

import random

from direct.showbase.ShowBase import ShowBase

import trompe

base = ShowBase()
base.disable_mouse()

hills = base.render.attach_new_node("hills")
block = base.loader.load_model("models/box")
block.set_texture_off(1)
block.copy_to(hills).set_pos_hpr_scale((-9000, -9000, -1), (0, 0, 0), (18000, 18000, 1))
hills.set_color(0.2, 0.3, 0.2, 1)
dice = random.Random(2)
for distance, rise in [(300, 0.12), (600, 0.2), (1200, 0.28), (3000, 0.36)]:
    for x in range(-12, 12):
        side = distance * rise * dice.uniform(0.9, 1.4)
        peak = block.copy_to(hills)
        peak.set_pos_hpr_scale((x * distance / 8, distance, -0.7 * side), (0, 0, -45), side)
lighthouse = block.copy_to(hills)
lighthouse.name = "lighthouse"
lighthouse.set_pos_hpr_scale((-130, 520, 0), (0, 0, 0), (10, 10, 170))

trompe.Atmosphere(far=150, color=(0.33, 0.42, 0.52))
horizon = trompe.Horizon(hills, haze=0.8)  # A small hand-made model needs no baking.
horizon.reparent_to(base.render)
horizon.tint("lighthouse", (0.8, 0.3, 0.2))

airship = base.loader.load_model("models/misc/sphere")
airship.reparent_to(base.render)
airship.set_scale(45, 12, 12)
airship.posInterval(40, (-600, 1000, 260), startPos=(200, 500, 130)).loop()
horizon.add(airship)

base.camLens.set_min_fov(50)
base.camera.set_pos_hpr((0, 0, 12), (0, 8, 0))
base.run()

"""A wall of bricks that looks like thin air, until it falls to pieces."""

import random

from direct.interval.IntervalGlobal import Func, Parallel, Sequence, Wait
from direct.showbase.ShowBase import ShowBase

import trompe

base = ShowBase()
base.disable_mouse()
base.camera.set_pos(0, -9, 1.7)
landscape = base.loader.load_model("models/environment")
landscape.reparent_to(base.render)
landscape.set_pos_hpr_scale((-8, 42, 0), (0, 0, 0), (0.25, 0.25, 0.25))

bricks = base.render.attach_new_node("bricks")
bricks.set_texture_off(1)
bricks.set_color(0.6, 0.25, 0.2, 1)
dice, fall = random.Random(1), Parallel()
for row in range(6):
    for column in range(5):
        brick = base.loader.load_model("models/box")
        brick.reparent_to(bricks)
        brick.set_pos_hpr_scale((0.8 * column - 2, 0, 0.5 * row), (0, 0, 0), (0.8, 0.3, 0.5))
        landing = (brick.get_x() * 1.3, dice.uniform(-3, 1), 0.3)
        tumble = (dice.uniform(-40, 40), dice.uniform(-90, 20), 0)
        fall.append(brick.posHprInterval(1.2, landing, tumble, brick.get_pos(), (0, 0, 0)))

# Each brick carries its part of the picture. Its other sides stay brick.
wall = trompe.PaintedWall(bricks, solid=False)
Sequence(Func(wall.paint), Wait(1.5), fall, Wait(1), Func(wall.fade, 2)).start()
base.run()

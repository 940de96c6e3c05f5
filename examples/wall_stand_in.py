"""A picture in the doorway stands in for a room full of teapots, until you are near."""

import itertools

from direct.gui.OnscreenText import OnscreenText
from direct.showbase.ShowBase import ShowBase
from panda3d import core as p3d

import trompe

base = ShowBase()
base.disable_mouse()
base.camLens.set_min_fov(60)
base.camLens.set_near(0.1)
sun = base.render.attach_new_node(p3d.DirectionalLight("sun"))
sun.set_hpr(20, -35, 0)


def card(left, right, bottom, top):
    maker = p3d.CardMaker("card")
    maker.set_frame(left, right, bottom, top)
    return base.render.attach_new_node(maker.generate())


for front in (card(-6, -1, 0, 5), card(1, 6, 0, 5), card(-1, 1, 3, 5)):
    front.set_color(0.6, 0.3, 0.2, 1)
floor = card(-30, 30, -40, 12)
floor.set_p(-90)
floor.set_color(0.3, 0.4, 0.25, 1)
base.set_background_color(0.5, 0.65, 0.85)

room = base.render.attach_new_node("room")
room.set_light(sun)
teapot = base.loader.load_model("models/teapot")
teapot.set_scale(0.12)
for place in itertools.product(range(-2, 3), range(3, 11, 2), range(4)):
    teapot.copy_to(room).set_pos(*place)

wall = trompe.PaintedWall(card(-1, 1, 0, 3))
wall.stand_in_for(room, max_parallax=2)

label = OnscreenText(pos=(0, -0.9), mayChange=True)
base.accept(wall.PAINTED, lambda _: label.setText("a picture"))
base.accept(wall.CLEARED, lambda _: label.setText("the room"))
base.camera.posInterval(18, (0, 1, 1.7), startPos=(1, -24, 1.7)).loop()
base.run()

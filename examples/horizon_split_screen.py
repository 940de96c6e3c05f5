"""Two players with different far planes. One horizon serves both."""

from direct.showbase.ShowBase import ShowBase

import trompe

base = ShowBase()
base.disable_mouse()

avenue = base.render.attach_new_node("avenue")
block = base.loader.load_model("models/box")
block.set_texture_off(1)
block.copy_to(avenue).set_pos_hpr_scale((-3000, -3000, -1), (0, 0, 0), (6000, 6000, 1))
avenue.set_color(0.25, 0.25, 0.28, 1)
for number in range(120):
    tower = block.copy_to(avenue)
    tower.set_pos(40 if number % 2 else -60, 15 * number, 0)
    tower.set_scale(20, 20, 20 + 37 * number % 60)
    tower.set_color(0.6, 0.4, 0.3, 1)

trompe.Atmosphere(far=120)
trompe.Horizon(avenue).reparent_to(base.render)

base.cam.node().get_display_region(0).set_dimensions(0, 0.5, 0, 1)
base.camLens.set_aspect_ratio(base.get_aspect_ratio() / 2)
base.cam.set_pos(0, -40, 10)
second = base.make_camera(base.win, displayRegion=(0.5, 1, 0, 1), lens=base.camLens.make_copy())
second.node().get_lens().set_far(300)
second.set_pos_hpr((110, 100, 8), (20, 0, 0))
base.run()

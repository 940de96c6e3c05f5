"""Walk through the doorway (W, A, S, D and the mouse). Press R to open it again."""

from ursina import Entity, Sky, Text, Ursina, color
from ursina.prefabs.first_person_controller import FirstPersonController

from trompe.ursina import PaintedWall

app = Ursina()
Sky()
Entity(model="plane", scale=80, texture="grass", collider="box")
for x, y, width, height in [(-4, 2, 6, 4), (4, 2, 6, 4), (0, 3.5, 2, 1)]:
    Entity(model="cube", x=x, y=y, scale=(width, height, 1), texture="brick", collider="box")
for index in range(7):
    shade = color.hsv(50 * index, 0.6, 0.9)
    Entity(model="cube", position=(index - 3, 0.5, 5 + index % 3 * 3), color=shade)

caption = Text(origin=(0, 0), y=-0.4)
wall = PaintedWall(scale=(2, 3), y=1.5, texture="brick")
wall.on_paint = lambda: setattr(caption, "text", "Painted.")
wall.on_clear = lambda: setattr(caption, "text", "")
wall.paint_when_near(4, once=False)
player = FirstPersonController(z=-9)


def input(key):
    if key == "r":
        wall.clear()
        player.position = (0, 0, -9)


app.run()

"""The horizon in Ursina, with its own fog, sky and first-person controller."""

import random

from ursina import Entity, Sky, Ursina, camera, color, scene
from ursina.prefabs.first_person_controller import FirstPersonController

from trompe.ursina import Horizon

app = Ursina()

city = Entity()
Entity(parent=city, model="plane", scale=2000, color=color.olive, collider="box")
dice = random.Random(1)
for _ in range(200):
    place = (dice.uniform(-600, 600), 0, dice.uniform(-600, 600))
    size = (15, dice.uniform(15, 80), 15)
    Entity(parent=city, model="cube", origin_y=-0.5, position=place, scale=size, color=color.brown)

Sky()
FirstPersonController(speed=20)
camera.clip_plane_far = 120
scene.fog_color = color.rgb(0.45, 0.52, 0.62)  # After the entities: only those that exist get it.
scene.fog_density = (0, 110)

Horizon(city)  # Or, for city.horizon.glb in the asset folder, Horizon("city").

app.run()

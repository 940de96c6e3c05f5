import numpy as np
import pytest
from export import proof
from godot import measures
from godot.measures import in_doorway, open_yard, share_unlike

pytestmark = pytest.mark.godot
SHADOWS = 'scene.get_node("sun").shadow_enabled = true\n'
FILMIC = "environment.tonemap_mode = Environment.TONE_MAPPER_FILMIC\n"
SKY = """
environment.background_mode = Environment.BG_SKY
environment.sky = Sky.new()
environment.sky.sky_material = ProceduralSkyMaterial.new()
environment.sky.radiance_size = Sky.RADIANCE_SIZE_32
environment.reflected_light_source = Environment.REFLECTION_SOURCE_DISABLED
"""
STRIPES = """
var image = Image.create_empty(64, 64, true, Image.FORMAT_RGB8)
image.fill_rect(Rect2i(0, 0, 32, 64), Color.WHITE)
image.generate_mipmaps()
var road = box(scenery, Vector3(0, 0.8, -20), Vector3(20, 0.1, 38), Color.WHITE)
var stripes = road.material_override
stripes.albedo_texture = ImageTexture.create_from_image(image)
stripes.uv1_scale *= 150
stripes.texture_filter = BaseMaterial3D.TEXTURE_FILTER_LINEAR_WITH_MIPMAPS_ANISOTROPIC
"""
PLAYER = """
var body = add(CharacterBody3D.new(), "body")
add(CollisionShape3D.new(), "", body).shape = SphereShape3D.new()
body.position = Vector3(0, 1, 9)
add(Camera3D.new(), "eye", body).make_current()
"""


def figures(godot, turn=0):
    return proof.wall_figures(*godot.run("return await wall_shots(turn)", turn=turn))


def share_red(picture):
    return ((picture[..., 0] > 200) & (picture[..., 1:] < 60).all(axis=2)).mean()


@pytest.mark.parametrize(
    "change",
    [
        pytest.param("", id="ahead"),
        pytest.param("camera.rotation_degrees.y = 45", id="half off the screen"),
        pytest.param("look(Vector3(0, 2, 0.7), 0)", id="filling the view"),
        pytest.param("look(Vector3(-1, 2, 0.5), -60)", id="a corner behind the eye"),
        pytest.param(STRIPES + "screen.anisotropic_filtering_level = 4", id="anisotropy"),
        pytest.param(STRIPES + "screen.scaling_3d_scale = 0.5", id="3D at half scale"),
        pytest.param(
            "deband(true)\nenvironment.fog_enabled = false\n"
            'environment.ambient_light_energy = 0.3\nscene.get_node("sun").light_energy = 0.1',
            id="debanded dusk",
        ),
        pytest.param("wall.scale = Vector3(-1, 0.7, 2)", id="mirrored"),
        pytest.param("camera.keep_aspect = Camera3D.KEEP_WIDTH\ncamera.h_offset = 0.3", id="lens"),
        pytest.param(
            SHADOWS + FILMIC + "environment.tonemap_exposure = 1.3\nenvironment.tonemap_white = 4",
            id="sun shadows, filmic",
        ),
        pytest.param(
            "environment.tonemap_mode = Environment.TONE_MAPPER_ACES\n"
            'scene.get_node("sun").light_energy = 1.8',
            id="brighter than white, ACES",
        ),
        pytest.param(
            FILMIC + "environment.glow_enabled = true\nenvironment.adjustment_enabled = true\n"
            "environment.adjustment_contrast = 1.2",
            id="glow, contrast",
        ),
        *(
            pytest.param(
                f"{SHADOWS}environment.tonemap_mode = Environment.TONE_MAPPER_{mode}\n"
                "environment.tonemap_exposure = 1.2\nenvironment.tonemap_white = 3",
                id=f"sun shadows, {mode}",
            )
            for mode in ("AGX", "ACES", "REINHARDT")
        ),
        pytest.param(
            SHADOWS + "var lamp = add(SpotLight3D.new())\nlamp.position = Vector3(1, 2, 3)\n"
            "lamp.spot_range = 40\nlamp.shadow_enabled = true",
            id="a lamp with shadows",
        ),
        pytest.param(SKY + "screen.msaa_3d = Viewport.MSAA_4X", id="sky, MSAA"),
    ],
)
def test_nothing_seems_to_change(each_godot, change):
    open_yard(each_godot, change)
    assert figures(each_godot)["changed_pct"] <= 0.1


@pytest.mark.parametrize(
    ("change", "turn"),
    [("", 180), ("wall.framing = Wall.Framing.AIMED", 0), ("look(Vector3(0, 2, 0.7), 0)", 130)],
    ids=["behind the player", "aimed", "all around the player"],
)
def test_an_aimed_picture_is_close(each_godot, change, turn):
    open_yard(each_godot, change)
    assert figures(each_godot, turn)["psnr_db"] >= 33


def test_the_horizon_is_in_the_picture_wherever_the_player_looks(each_godot, hills):
    measures.open_city(each_godot, measures.install(each_godot, *hills, "hills"))
    view = proof.View((20.0, 25.0, 30.0), 30.0)
    assert measures.city_wall_figures(each_godot, view, turn=0)["changed_pct"] <= 0.1
    assert measures.city_wall_figures(each_godot, view, turn=180)["psnr_db"] >= 33


def test_its_own_material_never_shows_through_far_from_the_origin(each_godot):
    open_yard(each_godot)
    shots = each_godot.run("""
        var move = Transform3D(Basis(Vector3.UP, 0.3), Vector3.ONE * 53)
        var shots = []
        for step in 12:
            for node in [wall, camera]:
                node.transform = move * node.transform
            wall.paint()
            shots.append(await shot())
        return shots
        """)
    assert (np.array(shots)[..., 1] < 100).mean() < 1e-5


def test_no_frame_of_the_reveal_or_of_a_second_painting_is_wrong(each_godot):
    open_yard(each_godot)
    doorway, *later, painted = each_godot.run("""
        var shots = [await shot()]
        for painting in 2:
            wall.paint()
            shots.append(await shot())
            shots.append(await shot())
        return shots + [wall.is_painted()]
        """)
    assert painted
    assert max(share_unlike(doorway, frame) for frame in later) < 0.001


def test_it_is_painted_from_where_the_camera_ends_up_in_that_frame(godot):
    open_yard(godot)
    painted, doorway = godot.run("""
        await frames()
        wall.paint()
        await scene.get_tree().process_frame
        camera.position.x -= 1
        var painted = await shot()
        wall.clear()
        return [painted, await shot()]
        """)
    assert share_unlike(painted, doorway) < 0.001


@pytest.mark.parametrize(
    ("change", "thing"),
    [
        ("", "box(scene, Vector3(0, 1, 2), Vector3.ONE, Color.RED)"),
        (SHADOWS, "box(scene, Vector3(0, 1, 2), Vector3.ONE, Color.RED)"),
        ("look(Vector3(4, 2, 3), 45)", "box(scene, Vector3(-0.5, 1, 0.6), Vector3.ONE, Color.RED)"),
        ("", "box(camera, Vector3(0, -0.3, -4), Vector3(0.3, 0.3, 6), Color.RED)"),
        ("", 'box(scene, Vector3(0, 1, -2), Vector3.ONE, Color.RED, "listed")'),
    ],
    ids=["passer-by", "under a sun", "beside a slanted wall", "held", "listed"],
)
def test_what_is_left_out_of_the_picture_stays_on_the_screen(godot, change, thing):
    open_yard(godot, change)
    before, reveal, after = godot.run(f"""
        var thing = {thing}
        thing.material_override = flat(Color.RED)
        if thing.name == "listed":
            wall.leave_out.append(thing)
        var before = await shot()
        wall.paint()
        var reveal = await shot()
        thing.free()
        return [before, reveal, await shot()]
        """)
    assert share_red(before) > 0.002
    assert share_red(after) == 0
    assert (share_red(reveal) > 0) == ("listed" not in thing)


def test_the_picture_sticks_to_a_wall_that_moves(godot):
    open_yard(godot)
    here, there, distance = godot.run("""
        wall.paint()
        var here = await shot()
        for node in [wall, camera]:
            node.transform = node.transform.rotated(Vector3.UP, 2.0).translated(Vector3(5, 30, 0))
        return [here, await shot(), wall.get_distance_from_spot()]
        """)
    rows, columns = here.shape[:2]
    middle = np.s_[rows // 4 : 3 * rows // 4, 3 * columns // 8 : columns // 2]
    assert share_unlike(here[middle], there[middle]) < 0.001
    assert distance < 1e-3


def test_its_back_and_a_faded_wall_show_its_own_material(each_godot):
    open_yard(each_godot)
    front, half, faded, back = each_godot.run("""
        wall.paint()
        var shots = [await shot()]
        for opacity in [0.5, 0.0]:
            wall.opacity = opacity
            shots.append(await shot())
        wall.opacity = 1.0
        look(Vector3(0, 2, -3), 180)
        return shots + [await shot()]
        """)
    middle = tuple(np.array(front.shape[:2]) // 2)
    assert tuple(faded[middle]) == tuple(back[middle]) == pytest.approx((255, 0, 255), abs=1)
    assert front[middle][1] > half[middle][1] > faded[middle][1]


def test_a_hundred_paintings_leave_nothing_behind(each_godot):
    open_yard(each_godot)
    counts = each_godot.run("""
        scenery.hide()
        var counts = []
        for paintings in [1, 100 if Horizon._Lens.is_opengl() else 10]:
            for painting in paintings:
                wall.paint()
                await wall.painted
            wall.clear()
            await frames(6)
            counts.append([
                Performance.get_monitor(Performance.RENDER_TEXTURE_MEM_USED),
                Performance.get_monitor(Performance.OBJECT_COUNT),
            ])
        return counts
        """)
    assert counts[1] == counts[0]


def test_a_wall_that_was_hidden_in_the_editor_appears(godot):
    open_yard(godot)
    assert godot.run("""
        var other = Wall.new()
        other.wall = door
        add(other).paint()
        await other.painted
        return door.is_visible_in_tree()
        """)


@pytest.mark.parametrize("stretch", ["CANVAS_ITEMS", "VIEWPORT"])
def test_a_stretched_window(godot, stretch):
    open_yard(godot, f"screen.content_scale_mode = Window.CONTENT_SCALE_MODE_{stretch}")
    godot.run("screen.content_scale_size = Vector2i(400, 225)")
    assert figures(godot)["changed_pct"] <= 0.1


def test_a_camera_in_a_viewport_of_its_own(each_godot):
    open_yard(each_godot)
    doorway, reveal = each_godot.run("""
        var viewport = add(SubViewport.new())
        viewport.size = Vector2i(300, 200)
        viewport.render_target_update_mode = SubViewport.UPDATE_ALWAYS
        wall.camera = add(camera.duplicate(), "", viewport)
        var doorway = await shot(viewport)
        wall.paint()
        return [doorway, await shot(viewport)]
        """)
    assert share_unlike(doorway, reveal) < 0.001


@pytest.mark.parametrize("own_shape", [False, True])
def test_it_is_solid_only_while_painted(godot, own_shape):
    open_yard(godot)
    blocked = godot.run(
        """
        var mesh = box(scene, Vector3(0, 2, 2), Vector3(4, 4, 0.1), Color.RED)
        if own_shape:
            mesh.create_convex_collision()
        var other = Wall.new()
        other.wall = mesh
        add(other)
        var ray = PhysicsRayQueryParameters3D.create(Vector3(0, 2, 5), Vector3(0, 2, -5))
        var space = scene.get_world_3d().direct_space_state
        var blocked = []
        for step in [other.clear, other.paint, other.clear, other.queue_free]:
            step.call()
            await frames(2)
            await ticks(2)
            blocked.append(not space.intersect_ray(ray).is_empty())
        return blocked + [mesh.visible, mesh.material_overlay == null]
        """,
        own_shape=own_shape,
    )
    assert blocked == [False, True, False, own_shape, True, True]


@pytest.mark.parametrize("once", [True, False])
@pytest.mark.parametrize("trigger", ["wall.trigger = area", "wall.trigger_distance = 5.0"])
def test_the_player_and_no_one_else_sets_off_a_trigger(godot, trigger, once):
    open_yard(godot, PLAYER)
    events = godot.run(
        f"""
        var area = add(Area3D.new())
        add(CollisionShape3D.new(), "", area).shape = BoxShape3D.new()
        area.position = Vector3(0, 1, 4)
        {trigger}
        wall.once = once
        var events = []
        wall.painted.connect(events.append.bind("painted"))
        wall.cleared.connect(events.append.bind("cleared"))
        var stranger = add(CharacterBody3D.new())
        add(CollisionShape3D.new(), "", stranger).shape = SphereShape3D.new()
        stranger.position = area.position
        for z in [9, 4, 9, 4]:
            scene.get_node("body").position.z = z
            events.append(z)
            await ticks(4)
            await frames(2)
            wall.clear()
        return events
        """,
        once=once,
    )
    assert events == [9, 4, "painted", "cleared", 9, 4] + ([] if once else ["painted", "cleared"])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("door.free()", "no MeshInstance3D"), ("camera.set_orthogonal(9, 1, 99)", "perspective")],
)
def test_what_cannot_be_painted_says_why(godot, fault, cause):
    open_yard(godot, fault)
    (complaint,) = godot.complaints("wall.paint()\nawait frames(2)")
    assert cause in complaint
    assert godot.run("return wall.is_painted()") is False


@pytest.mark.parametrize("own_collision", [False, True])
def test_a_csg_shape_can_be_the_wall(godot, own_collision):
    open_yard(godot)
    doorway, painted, blocked = godot.run(
        """
        wall.free()
        var slab = add(CSGBox3D.new())
        slab.size = Vector3(4, 4, 0.1)
        slab.position.y = 2
        slab.use_collision = own_collision
        var other = Wall.new()
        other.wall = slab
        add(other)
        await ticks(2)
        var blocked = [is_blocked(1), is_blocked(-1)]
        var doorway = await shot()
        other.paint()
        await other.painted
        scenery.hide()
        await ticks(3)
        return [doorway, await shot(), blocked + [is_blocked(1), is_blocked(-1)]]
        """,
        own_collision=own_collision,
    )
    assert share_unlike(in_doorway(doorway), in_doorway(painted)) < 0.001
    assert blocked == [False, False, True, True]


@pytest.mark.parametrize("warm", [True, False])
def test_a_warm_wall_s_first_painting_asks_for_no_new_pipeline(each_godot, warm):
    if each_godot.renderer == "gl_compatibility":
        pytest.skip("it does not count its shaders")
    open_yard(each_godot)
    before, after = each_godot.run(
        """
        wall.free()
        add_wall(Transform3D(Basis.IDENTITY, Vector3(0, 2, 0)), Vector3(4, 4, 0.1))
        wall.warm_up = warm
        var code = "render_mode unshaded;void fragment() { ALBEDO = vec3(0.%d); }"
        door.material_override = shaded(code % (1 + int(warm)))
        var behind = box(scenery, Vector3(0, 1, -3), Vector3.ONE, Color.RED)
        behind.material_override = shaded(code % (3 + int(warm)))
        await frames(4)
        var kind = RenderingServer.RENDERING_INFO_PIPELINE_COMPILATIONS_SPECIALIZATION
        var before = RenderingServer.get_rendering_info(kind)
        wall.paint()
        await wall.painted
        return [before, RenderingServer.get_rendering_info(kind)]
        """,
        warm=warm,
    )
    assert (after == before) == warm

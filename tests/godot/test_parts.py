"""Parts and kits, against the same nodes with the far plane raised."""

import numpy as np
import pytest
from export import proof
from glb_writer import Gltf, box
from godot import measures

from trompe.cli import main
from trompe.horizon_file.file import load

pytestmark = pytest.mark.godot
AHEAD = proof.View((0, 20, 0), 0)
EMPTY = 'await daylight()\nadd(Horizon.new(), "horizon").lit = true\nlook(Vector3(0, 20, 0), 0)\n'
TOWER = (
    EMPTY
    + """
horizon.set_part("tower", box(scenery, Vector3(0, 40, -300), Vector3(90, 80, 40), Color.BROWN))
await settle()
"""
)
MODELS = """
await daylight()
var ball = box(scenery, Vector3.ZERO, Vector3.ONE, Color.CADET_BLUE, "Ball")
ball.mesh = SphereMesh.new()
ball.scale *= 30
box(scenery, Vector3(50, 0, 0), Vector3(20, 60, 10), Color.WHEAT, "Slab")
add(Horizon.new(), "horizon").bake_kit = true
return await bake(true) + [horizon.kit.resource_path]
"""
PLACE = """
var ball = SphereMesh.new()
for index in 24:
    var place = Vector3(0, 20, -160 - 25 * index).rotated(Vector3.UP, 0.7 * sin(2.4 * index))
    var color = Color.CADET_BLUE if index % 2 else Color.WHEAT
    var node = box(scenery, place, Vector3(20, 60, 10), color)
    node.rotation = Vector3(0.3, index, 0)
    var model = "Slab"
    if index % 2:
        model = "Ball"
        node.mesh = ball
        node.scale = Vector3(-30, 50, 30)
    node.name = model
    match index % 3:
        0: horizon.set_part(index, model, node.transform)
        1: horizon.set_part(index, [[model, node.transform]])
        2: horizon.set_part(index, node)
    node.name = str(index)
"""
SEEN = "await settle()\nreturn await shot()"


@pytest.fixture(scope="module")
def kit(godot):
    fault, report, path = godot.run(MODELS)
    assert not fault, report
    return path


def assert_true_colours(godot):
    figures = measures.lit_figures(godot, AHEAD)
    assert figures["color_error"] <= 3 < figures["one_color_error"]


@pytest.mark.parametrize("slot", ["kit", "data"])
def test_a_kit_s_models_are_placed_by_name_list_or_node_with_lods(godot, kit, slot):
    godot.run(f"{EMPTY}horizon.{slot} = load(kit)\n{PLACE}", kit=kit)
    assert_true_colours(godot)
    one_ball = 4224
    assert measures.horizon_load(godot, AHEAD)[0] < one_ball


def test_any_mesh_is_drawn_in_its_own_colours_after_its_node_is_freed(each_godot):
    each_godot.run(
        EMPTY
        + """
var image = Image.create_empty(16, 16, false, Image.FORMAT_RGB8)
image.fill(Color.DARK_RED)
image.fill_rect(Rect2i(0, 0, 16, 5), Color.KHAKI)
for index in 6:
    var place = Vector3(70 * index - 175, 30, -200 - 40 * index)
    var node = box(scenery, place, Vector3(50, 90, 40), Color.from_hsv(index / 6.0, 0.5, 0.8))
    if index % 2:
        node.material_override.albedo_texture = ImageTexture.create_from_image(image)
    var copy = node.duplicate()
    horizon.set_part(Vector2i(index, 0), copy)
    copy.free()
"""
    )
    assert_true_colours(each_godot)


@pytest.mark.parametrize(
    "change",
    [
        "paint.albedo_color = Color.SEA_GREEN",
        "paint.roughness = 0.3\npaint.metallic = 0.6",
        "paint.emission_enabled = true\npaint.emission = Color.RED\n"
        "paint.emission_energy_multiplier = 1.4\nenvironment.tonemap_exposure = 0.5",
        "scenery.position.x = 80\ntower.reparent(add(Node.new(), '', scenery))",
        "scenery.position.x = 80\ntower.top_level = true",
    ],
    ids=["colour", "metal", "brighter than white", "under a plain node", "top level"],
)
def test_a_node_that_is_given_again_is_drawn_as_it_is_now(each_godot, change):
    each_godot.run(
        f"{TOWER}var tower = scenery.get_child(0)\nvar paint = tower.material_override\n{change}\n"
        'horizon.set_part("tower", scenery)'
    )
    _, trick, truth = measures.horizon_shots(each_godot, AHEAD)
    assert measures.share_unlike(truth, truth[:1, :1]) > 0.02
    assert (np.abs(trick.astype(int) - truth).max(axis=2) > 3).mean() < 0.002


def test_a_kit_from_the_command_line_has_its_roughness(godot, tmp_path):
    gltf = Gltf([box((-45, 0, -20), (45, 80, 20))], [{"mesh": 0, "name": "Slab"}])
    gltf.json["materials"] = [
        {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.3}}
    ]
    gltf.json["meshes"][0]["primitives"][0]["material"] = 0
    level, out = gltf.write(tmp_path / "slab.glb"), tmp_path / "kit.glb"
    assert main(["bake", str(level), "--kit", "--lit", "--distance", "100", "-o", str(out)]) == 0
    godot.run(
        EMPTY
        + """
scene.get_node("sun").rotation_degrees = Vector3(-5, 75, 0)
var slab = box(scenery, Vector3(0, 40, -300), Vector3(90, 80, 40), Color.WHITE)
slab.material_override.roughness = 0.3
horizon.kit = load(kit)
horizon.set_part(0, "Slab", Transform3D(Basis.IDENTITY, Vector3(0, 0, -300)))
""",
        kit=godot.install(load(out), "slab"),
    )
    assert measures.lit_figures(godot, AHEAD)["color_error"] <= 1


def test_a_part_is_replaced_with_no_gap_and_removed(godot):
    before, between, after, gone = godot.run(
        TOWER
        + """
var before = await shot()
scenery.get_child(0).scale.x = 2
horizon.set_part("tower", scenery.get_child(0))
var between = []
while horizon.pending:
    between.append(await shot())
var after = await shot()
horizon.remove_part("tower")
await settle()
return [before, between, after, await shot()]
"""
    )
    assert np.ptp(gone, axis=(0, 1)).max() == 0
    assert 1.8 < measures.share_unlike(after, gone) / measures.share_unlike(before, gone) < 2.2
    assert 0 < len(between) <= 30
    assert all(np.array_equal(shot, before) or np.array_equal(shot, after) for shot in between)


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ('"Castle"', "no model in the horizon's kit is named 'Castle'"),
        ('[["Ball"]]', "it must be"),
        ("7", "it must be"),
        ("BoxMesh.new(), Transform3D(Basis.IDENTITY, Vector3.INF)", "not finite"),
        ('range(4097).map(func(_each): return ["Ball", Transform3D()])', "more than 4096 meshes"),
        ("dense", "over 20000 triangles"),
    ],
)
def test_a_bad_part_logs_one_error_and_keeps_the_old_shape(godot, part, cause):
    before = godot.run(TOWER + SEEN)
    (complaint,) = godot.complaints(
        "var dense = SphereMesh.new()\ndense.rings = 200\n"
        f'horizon.set_part("tower", {part})\nawait settle()'
    )
    assert cause in complaint
    assert np.array_equal(godot.run(SEEN), before)


def test_a_baked_node_goes_in_the_next_frame_and_comes_back(godot, hills):
    level, _ = hills
    measures.open_city(godot, measures.install(godot, *hills, "hills"))
    names = [f"tower{index}" for index in range(0, 80, 2)]
    rest = level.subset(np.array([path[-1] not in names for path in level.names]))
    whole = measures.horizon_shots(godot, AHEAD)[1]
    at_once = godot.run(
        """
        for name in names:
            horizon.remove_part(name)
        scenery.free()
        add_level(rest, Color.BLACK)
        return await shot()
        """,
        names=names,
        rest=godot.install_mesh(*proof.true_mesh(rest), "rest"),
    )
    short, _, truth = measures.horizon_shots(godot, AHEAD)
    assert proof.horizon_figures([(short, at_once, truth)])["mean_px"] <= 0.5
    back = godot.run(f"for name in names:\n    horizon.restore_part(name)\n{SEEN}", names=names)
    beyond = short[..., 2] > 128
    assert (at_once != whole)[beyond].any(axis=1).mean() > 0.01
    assert (back != whole)[beyond].any(axis=1).mean() < 0.001


def test_thousands_of_parts_take_few_draw_calls_and_leave_nothing_behind(godot):
    godot.run(
        EMPTY
        + """
var mesh = BoxMesh.new()
for x in range(-26, 26):
    for z in range(-26, 26):
        horizon.set_part([x, z], mesh, Transform3D(Basis.IDENTITY * 9, Vector3(x, 0, z) * 30))
"""
    )
    triangles, calls = measures.horizon_load(godot, AHEAD)
    assert triangles > 12 * 52**2 / 8
    assert calls <= 32
    cells = godot.run("""
        for x in range(-26, 26):
            for z in range(-26, 26):
                horizon.remove_part([x, z])
        await settle()
        await frames(2)
        return horizon._content.tilesets[0]._cells.size()
        """)
    assert cells == 0


def test_land_that_arrives_over_many_frames_has_no_hole(godot):
    shot = godot.run("""
        await reset(32, Color.BLUE, Color.GOLD)
        add(Horizon.new(), "horizon")
        look(Vector3(0, 10, 0), 0)
        var top = PlaneMesh.new()
        top.size = Vector2(16, 16)
        for x in range(-16, 16):
            for z in range(-16, 16):
                var place = Vector3(16 * x + 8, 0, 16 * z + 8)
                horizon.set_part(Vector2i(x, z), top, Transform3D(Basis.IDENTITY, place))
            await frames(2)
        await settle()
        return await shot()
        """)
    land = shot[144 + 12 : 144 + 70]
    assert (land != shot[0, 0]).any(axis=2).all()


def test_edits_in_every_frame_show_soon_and_end_as_if_made_at_rest(godot):
    waits, edited, at_rest = godot.run(
        EMPTY
        + """
var random = RandomNumberGenerator.new()
random.seed = 3
var mesh = BoxMesh.new()
var given = {}
var since = {}
var waits = []
for frame in 240:
    look(Vector3(0, 20, 480 - 2 * frame), 0)
    var key = random.randi() % 60
    var place = Vector3(random.randf_range(-700, 700), 20, random.randf_range(-900, 300))
    if key in given and frame % 3 == 0:
        horizon.remove_part(key)
        given.erase(key)
    else:
        given[key] = Transform3D(Basis.IDENTITY * 40, place)
        horizon.set_part(key, mesh, given[key])
    since[key] = frame
    await frames()
    for each in since.keys():
        if not horizon._content.parts.is_pending(each):
            waits.append(frame - since[each])
            since.erase(each)
await settle()
var edited = await shot()
horizon.free()
add(Horizon.new(), "horizon").lit = true
for key in given:
    horizon.set_part(key, mesh, given[key])
await settle()
return [waits, edited, await shot()]
"""
    )
    assert len(waits) > 150
    assert measures.share_unlike(at_rest, np.broadcast_to(at_rest[0, 0], at_rest.shape)) > 0.02
    assert measures.share_unlike(edited, at_rest) < 0.0005


def test_heavy_parts_are_not_merged_into_one_large_upload(godot):
    largest, triangles = godot.run(
        EMPTY
        + """
for index in 36:
    var ball = SphereMesh.new()
    ball.rings = 64
    var place = Vector3(40 + 90 * (index % 6), 20, -1160 - 90 * floori(index / 6.0))
    horizon.set_part(index, ball, Transform3D(Basis.IDENTITY * 30, place))
await settle()
await frames()
var tiles = horizon._view._tiles[0].selection.tiles
var sizes = tiles.map(func(tile): return tile.size_in_bytes)
return [sizes.max(), drawn(Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME)]
"""
    )
    assert triangles >= 36 * 64 * 65 * 2
    assert largest < 5e6


def test_the_horizon_can_be_freed_while_parts_are_pending(godot):
    pending = godot.run(
        EMPTY
        + """
await frames()
for index in 200:
    horizon.set_part(index, SphereMesh.new(), Transform3D(Basis.IDENTITY, Vector3.ONE * index))
await frames(3)
var pending = horizon.pending
horizon.free()
await frames(2)
return pending
"""
    )
    assert pending > 0


def test_a_part_takes_a_tint_by_its_key(godot):
    shot = godot.run(TOWER + 'horizon.lit = false\nhorizon.tint("tow*", Color.GREEN)\n' + SEEN)
    assert np.abs(shot[120, 256] - np.array([0, 255, 0])).max() <= 3

@tool
extends RefCounted
# Draws views of a scene both ways, with the far plane raised and short with the horizon, and
# compares them. It shows whatever the bake could not see.

const BakedTiles := preload("../horizon/baked_tiles.gd")
const Horizon := preload("../horizon_3d.gd")
const Offscreen := preload("offscreen.gd")
const SceneReader := preload("scene_reader.gd")
const Terrains := preload("terrains.gd")
const TimeSlice := preload("time_slice.gd")
const View := preload("../horizon/view.gd")
const Lens := preload("../lens.gd")
const VIEWS := 6
# A place may turn out to be indoors, or to face a wall.
const MOST_TRIES := 12
const SIZE := Vector2i(640, 360)
# Pictures are compared in cells of 8 by 8 pixels, after this many halvings.
const HALVINGS := 3
# In far planes.
const RAISED := 1000.0
const EYE_HEIGHTS := [0.02, 0.2, 0.08]
# A cell is wrong if half of it is covered in one picture alone, or if its colour is this far off,
# out of 255. Lamps, which a horizon lacks, mostly stay under that.
const WRONG_COLOR := 48.0
# A view fails with this share of its distant cells wrong, if those are at least so many, or with
# this mean colour error.
const MOST_WRONG := 0.05
const FEWEST_CELLS := 6
const MOST_COLOR_ERROR := 12.0
const SKY := Color(0.62, 0.76, 0.92)

# How many views showed anything beyond the far plane. The rest is known only if some did.
var views := 0
# Of the worst view: the true picture beside the horizon's, where it was taken, the share of its
# distant cells that are wrong, and their mean colour error, which is zero unless the look is lit.
var pictures: Image
var eye: Vector3
var wrong := 0.0
var color_error := 0.0
var passed := true
# Draw calls and primitives, summed over the views.
var true_cost := Vector2i.ZERO
var horizon_cost := Vector2i.ZERO

var _badness := -1.0
var _far: float
var _reader: SceneReader
var _lights := []
var _offscreen: Offscreen
# A copy of the node with no haze, tints or sea, which the true picture lacks.
var _plain := Horizon.new()


# Await it.
func run(horizon: Horizon, slice: TimeSlice) -> void:
	_far = horizon.data.get_distance()
	_reader = SceneReader.new(horizon, _far)
	await _reader.read(slice)
	for drawable in _reader.drawables:
		if drawable.names[-1] in horizon.data._skies:
			_reader.unwanted.append(drawable.node)
	_set_up(horizon)
	var followed := _reader.terrains.map(Terrains.follow.bind(_offscreen.camera))
	# No bake could hold shadows or reflection probes, so they are in neither picture.
	var root := horizon._scene_root()
	_reader.unwanted.append_array(root.find_children("*", "ReflectionProbe", true, false))
	_lights = root.find_children("*", "Light3D", true, false)
	for pose in _poses():
		if views == VIEWS or slice.cancelled:
			break
		_offscreen.place(pose)
		_reader.terrains.map(Terrains.follow.bind(_offscreen.camera))
		for frame in 6 if _reader.terrains else 1:
			await Engine.get_main_loop().process_frame
		if is_instance_valid(horizon) and horizon.is_inside_tree():
			_compare(pose)
	for index in followed.size():
		if followed[index] and is_instance_valid(_reader.terrains[index]):
			Terrains.follow(_reader.terrains[index], followed[index])
	_offscreen = null
	_reader = null


func _set_up(horizon: Horizon) -> void:
	_offscreen = Offscreen.new(horizon.get_world_3d())
	var own := horizon._scene_camera()
	var camera := _offscreen.camera
	camera.cull_mask = _reader.layers | Lens.PICTURES_ONLY
	camera.fov = 60.0
	camera.near = _far / 200.0
	var environment := Lens.environment_of(own if own else camera)
	camera.environment = environment.duplicate() if environment else Environment.new()
	# These would differ with the far plane itself, or need many frames.
	for effect: String in ["glow", "sdfgi", "ssao", "ssil", "ssr", "volumetric_fog"]:
		camera.environment.set(effect + "_enabled", false)
	camera.environment.fog_aerial_perspective = 0.0
	if camera.environment.fog_depth_end == 0.0:
		camera.environment.fog_depth_end = _far
	_plain.data = horizon.data
	_plain.lit = horizon._is_lit()
	_plain.transform = horizon.global_transform
	_plain.hide()
	_offscreen.viewport.add_child(_plain)
	_offscreen.viewport.size = SIZE


# At random, but the same each time, and mostly where the level has detail and not on the plain
# round it. They look inward, and then all round.
func _poses() -> Array[Transform3D]:
	var random := RandomNumberGenerator.new()
	random.seed = 1
	var content := _plain._loaded()
	content.begin_frame(_plain, _far)
	content.end_frame(_plain)
	var boxes: Array[AABB] = []
	var weights := PackedFloat32Array()
	var middle := Vector3.ZERO
	var total := 0.0
	for tiles: BakedTiles in content.tilesets:
		var open := tiles.roots.duplicate()
		while open:
			var tile: RefCounted = open.pop_back()
			open.append_array(tile.children)
			if tile.children.is_empty():
				boxes.append(tiles.placement * AABB(tile.low, tile.high - tile.low))
				weights.append(tiles.count_triangles(tile) + 0.01)
				middle += boxes[-1].get_center() * weights[-1]
				total += weights[-1]
	middle /= total
	var poses: Array[Transform3D] = []
	for index in MOST_TRIES if boxes else 0:
		var box: AABB = boxes[random.rand_weighted(weights)]
		var place := box.position + box.size * Vector3(random.randf(), 1.0, random.randf())
		place.y += EYE_HEIGHTS[index % EYE_HEIGHTS.size()] * _far
		var heading := (
			atan2(place.x - middle.x, place.z - middle.z) + (index % 4) * PI / 2.0 * (index % 2)
		)
		poses.append(Transform3D(Basis.from_euler(Vector3(-0.1, heading, 0.0)), place))
	return poses


func _compare(pose: Transform3D) -> void:
	var hidden := _reader.unwanted.filter(
		func(node: Variant) -> bool: return is_instance_valid(node) and node.visible
	)
	for node: Node3D in hidden:
		node.hide()
	var casting := _lights.filter(
		func(light: Variant) -> bool: return is_instance_valid(light) and light.shadow_enabled
	)
	for light: Light3D in casting:
		light.shadow_enabled = false
	var camera := _offscreen.camera
	camera.far = RAISED * _far
	var truth := _offscreen.draw(SIZE)
	var cost := _cost()
	camera.far = _far
	var short := _offscreen.draw(SIZE)
	var view := View.new(_plain, _plain._loaded())
	view.update(camera, pose, _far, Lens.PICTURES_ONLY, true)
	var trick := _offscreen.draw(SIZE)
	for node: Node3D in hidden:
		node.show()
	for light: Light3D in casting:
		light.shadow_enabled = true
	if _judge(short, trick, truth, pose.origin):
		views += 1
		true_cost += cost
		horizon_cost += _cost()


# Gives whether the view shows anything beyond the far plane.
func _judge(short: Image, trick: Image, truth: Image, place: Vector3) -> bool:
	var cells := [short, trick, truth].map(_cells)
	var distant := 0
	var wrong_cells := 0
	var errors := 0.0
	for at in range(0, cells[0].size(), 4):
		if maxi(cells[1][at + 3], cells[2][at + 3]) - cells[0][at + 3] < 32:
			continue
		var error := 0.0
		for channel in range(at, at + 3) if _plain.lit else []:
			error += absi(cells[1][channel] - cells[2][channel]) / 3.0
		distant += 1
		errors += error
		wrong_cells += int(error > WRONG_COLOR or absi(cells[1][at + 3] - cells[2][at + 3]) > 128)
	if distant < FEWEST_CELLS:
		return false
	var allowed := maxf(MOST_WRONG * distant, FEWEST_CELLS)
	var badness := maxf(wrong_cells / allowed, errors / distant / MOST_COLOR_ERROR)
	if badness > _badness:
		_badness = badness
		passed = badness <= 1.0
		eye = place
		wrong = float(wrong_cells) / distant
		color_error = errors / distant
		pictures = Image.create_empty(2 * SIZE.x + 8, SIZE.y, false, Image.FORMAT_RGBA8)
		for side in 2:
			var corner := Vector2i(side * (SIZE.x + 8), 0)
			pictures.fill_rect(Rect2i(corner, SIZE), SKY)
			pictures.blend_rect([truth, trick][side], Rect2i(Vector2i.ZERO, SIZE), corner)
	return true


func _cost() -> Vector2i:
	var viewport := _offscreen.viewport
	var visible := Viewport.RENDER_INFO_TYPE_VISIBLE
	return Vector2i(
		viewport.get_render_info(visible, Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME),
		viewport.get_render_info(visible, Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME)
	)


static func _cells(picture: Image) -> PackedByteArray:
	var small: Image = picture.duplicate()
	small.premultiply_alpha()
	for halving in HALVINGS:
		small.shrink_x2()
	return small.get_data()

@tool
extends RefCounted
# The tiles of one tileset that one view draws, and their cross-fades.

const Draw := preload("draw.gd")
const Lens := preload("../lens.gd")
const Look := preload("look.gd")
const Selection := preload("selection.gd")
const Tile := preload("tile.gd")
const Tileset := preload("tileset.gd")
const FADE_SECONDS := 0.25
# In far planes: how far the eye goes before it selects again, and before it moves the cull boxes.
const SELECTION_STEP := 0.05
const CULL_STEP := 0.04
# In far planes: how far from the eye a cull box may begin, once the eye has taken that step.
const CULL_RADIUS := 0.99
# In far planes a frame: more is a jump.
const JUMP := 0.25
# In radians: how far the view of a zoomed lens turns before it selects again.
const TURN_STEP := 0.15
# Of any lamp. A pool is not culled, so its box can be anywhere.
const OUT_OF_REACH := AABB(Vector3.ONE * 1e7, Vector3.ONE)

var tileset: Tileset
var selection: Selection
# By tile: how far its fade has come.
var fades := {}

var _id := get_instance_id()
var _look: Look
var _scenario: RID
var _layers := 0
var _uses_sectors := false
# By tile: the uniforms that it had when it was selected, and its Draw, which outlasts a fade.
var _shown := {}
var _draws := {}
# Hidden ones, which have the look's uniforms already.
var _spare: Array[Draw] = []
# The tileset's, when they were last brought up to date.
var _clock := 0
var _placement := Transform3D()
var _to_tiles := Transform3D()
var _unit := 1.0
# These are in the tiles' frame.
var _eye := Vector3.INF
var _cull_eye := Vector3.INF
var _far := 0.0
var _start := 0.0
var _slack := 0.0
var _is_late := false
# From a jump until all that is wanted is built.
var _is_catching_up := true


func _init(p_tileset: Tileset, look: Look, scenario: RID) -> void:
	tileset = p_tileset
	_look = look
	_scenario = scenario


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		tileset.report(_id, null)


# Gives whether the eye has jumped. `lens` holds the zoom, and the angle from the middle to a
# corner.
func follow(pose: Transform3D, lens: Vector2, stand_ins: bool) -> bool:
	if tileset.placement != _placement:
		_placement = tileset.placement
		_to_tiles = _placement.affine_inverse()
		_unit = Lens.unit_of(_placement)
		_measure()
		for draw: Draw in _draws.values() + _spare:
			RenderingServer.instance_set_transform(draw.instance, _placement)
	var eye := _to_tiles * pose.origin
	var ahead := (_to_tiles.basis * -pose.basis.z).normalized()
	var jumped := not eye.distance_to(_eye) < JUMP * _far or lens.x > 2.0 * selection.zoom
	_eye = eye
	var must_aim := not eye.distance_to(_cull_eye) < _slack or _slack != CULL_STEP * _far
	_is_catching_up = _is_catching_up or jumped
	var is_due := jumped or selection.revision != tileset.revision or _is_stale(ahead, lens)
	# Selecting and aiming take long, so they go into different frames where they can.
	_is_late = is_due and must_aim and not (jumped or _is_late)
	if is_due and not _is_late:
		_select(ahead, lens, stand_ins, not must_aim)
	if must_aim:
		aim(CULL_STEP)
	return jumped


# Has Godot draw each tile for every camera that is within `slack` far planes and looks toward it.
func aim(slack: float) -> void:
	_cull_eye = _eye
	_slack = slack * _far
	for tile: Tile in _draws:
		_aim(tile, _draws[tile])


func restyle(layers: int, uses_sectors: bool) -> void:
	_layers = layers
	if uses_sectors != _uses_sectors:
		_uses_sectors = uses_sectors
		_slack = 0.0
	_measure()
	_spare.clear()
	for tile: Tile in _draws:
		_set_shader(tile, _draws[tile])
		_style(_draws[tile])


func set_uniform(uniform: StringName, value: Variant) -> void:
	for draw: Draw in _draws.values() + _spare:
		draw.material.set_shader_parameter(uniform, value)


# Draws no pixel, but has Godot compile now the shader that the first cross-fade would wait for.
func warm_up() -> Draw:
	var draw := _new_draw()
	draw.set_shader(_look.shader(["DISCARDS"]))
	draw.set_meshlets(Vector2i(0, 1))
	draw.material.set_shader_parameter(&"reach", Vector4(0.0, 0.0, 0.0, -1.0))
	var box := AABB(_eye, Vector3.ZERO).grow(_far)
	RenderingServer.instance_set_custom_aabb(draw.instance, box)
	return draw


func fade(seconds: float) -> void:
	for tile: Tile in fades.keys():
		var progress: float = fades[tile] + seconds / FADE_SECONDS
		if progress >= 1.0:
			_end_fade(tile)
		else:
			fades[tile] = progress
			var signed := progress if _shown.has(tile) else -progress
			_draws[tile].material.set_shader_parameter(&"fade", signed)


func _measure() -> void:
	var start: float = _look.uniforms.start / _unit
	if start != _start:
		_slack = 0.0
	_start = start
	_far = _look.uniforms.far / _unit


func _is_stale(ahead: Vector3, lens: Vector2) -> bool:
	# The pool fades as one, so any change would cut that short.
	if fades and fades.keys().any(func(tile: Tile) -> bool: return tile.is_pool):
		return false
	if _eye.distance_to(selection.eye) > SELECTION_STEP * _far / lens.x:
		return true
	if absf(lens.x / selection.zoom - 1.0) > SELECTION_STEP:
		return true
	return lens.x > 1.0 and ahead.angle_to(selection.ahead) + lens.y > selection.half_angle


func _select(ahead: Vector3, lens: Vector2, stand_ins: bool, aims: bool) -> void:
	var before := selection
	selection = Selection.new()
	selection.eye = _eye
	selection.ahead = ahead
	selection.zoom = lens.x
	selection.half_angle = lens.y + TURN_STEP
	selection.select(tileset, before, _shown, stand_ins)
	tileset.report(_id, selection)
	if not before or selection.tiles != before.tiles or _clock != tileset.clock:
		_clock = tileset.clock
		_switch(aims)
	_is_catching_up = _is_catching_up and not selection.wanted.is_empty()


func _switch(aims: bool) -> void:
	var going := _shown
	var coming: Array[Tile] = []
	_shown = {}
	for tile in tileset.drawn_for(selection.tiles):
		_shown[tile] = tile.uniforms
		if not going.has(tile):
			coming.append(tile)
		elif not is_same(going[tile], tile.uniforms):
			_put(tile, aims)
		going.erase(tile)
	# Three LODs of one place cannot share its pixels.
	if (
		_is_catching_up
		or (going.keys() + coming).any(func(tile: Tile) -> bool: return tile in fades)
	):
		fades.keys().map(_end_fade)
	var is_gradual := not _is_catching_up and going and coming
	for tile: Tile in going:
		if is_gradual and _draws.has(tile):
			fades[tile] = 1e-6
			_set_shader(tile, _draws[tile])
		else:
			_drop(tile)
	for tile in coming:
		if is_gradual:
			fades[tile] = 1e-6
		_put(tile, aims)


func _put(tile: Tile, aims: bool) -> void:
	if tile.lists[-1].y == 0:
		_drop(tile)
		return
	if not _draws.has(tile):
		_draws[tile] = _spare.pop_back() if _spare else _new_draw()
	var draw: Draw = _draws[tile]
	_set_shader(tile, draw)
	draw.set_uniforms(tile.uniforms)
	draw.lists = tile.lists
	RenderingServer.instance_set_ignore_culling(draw.instance, tile.is_pool)
	draw.material.render_priority = Draw.Order.BLENDED if tile.blended else Draw.Order.TILE
	# Transparent things are drawn from the back. Opaque tiles go from the front, to be shaded once.
	var distance := _eye.distance_to((tile.low + tile.high) / 2.0)
	var offset := -distance if tile.blended else distance
	RenderingServer.instance_set_pivot_data(draw.instance, offset, false)
	if aims:
		_aim(tile, draw)


func _drop(tile: Tile) -> void:
	fades.erase(tile)
	if _draws.has(tile):
		_spare.append(_draws[tile])
		RenderingServer.instance_set_visible(_spare[-1].instance, false)
		_draws.erase(tile)


func _new_draw() -> Draw:
	var draw := Draw.new(null, Draw.Order.TILE, _scenario)
	RenderingServer.instance_set_transform(draw.instance, _placement)
	_style(draw)
	return draw


func _style(draw: Draw) -> void:
	draw.set_uniforms(_look.uniforms)
	draw.set_uniforms(tileset.uniforms)
	draw.set_layers(_layers)


func _set_shader(tile: Tile, draw: Draw) -> void:
	if tile.blended:
		draw.set_shader(_look.shader(["DISCARDS", "BLENDED"]))
	else:
		draw.set_shader(_look.shader(["DISCARDS"] if tile.discards or fades.has(tile) else []))
	var progress: float = fades.get(tile, 1.0)
	draw.material.set_shader_parameter(&"fade", progress if _shown.has(tile) else -progress)


func _end_fade(tile: Tile) -> void:
	fades.erase(tile)
	if _shown.has(tile):
		_set_shader(tile, _draws[tile])
	else:
		_drop(tile)


# Godot would cull a tile against the far plane. So its box is shrunk toward the eye, which keeps it
# in the same directions, until it just reaches inside. That is too far off for the player's lamps:
# Compatibility draws a thing again for each one with shadows that reaches its box.
func _aim(tile: Tile, draw: Draw) -> void:
	if tile.is_pool:
		draw.set_meshlets(draw.lists[-1])
		RenderingServer.instance_set_visible(draw.instance, true)
		RenderingServer.instance_set_custom_aabb(draw.instance, OUT_OF_REACH)
		return
	var low := tile.low - _cull_eye
	var high := tile.high - _cull_eye
	var list := draw.lists[-1]
	if _uses_sectors and draw.lists.size() > 1:
		list = draw.lists[posmod(floori(atan2(-low.y - high.y, -low.x - high.x) * 4.0 / PI), 8)]
	var shows := list.y > 0 and high.max(-low).length() + _slack > _start
	RenderingServer.instance_set_visible(draw.instance, shows)
	if shows:
		draw.set_meshlets(list)
		var nearest := low.max(-high).maxf(0.0).length()
		var share := minf((CULL_RADIUS * _far - _slack) / nearest, 1.0)
		var box := AABB(_cull_eye + share * low, share * (high - low))
		RenderingServer.instance_set_custom_aabb(draw.instance, box.grow(_slack * (1.0 - share)))

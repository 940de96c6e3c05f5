@tool
extends RefCounted
# A horizon as one camera sees it.

const Backdrop := preload("backdrop.gd")
const Content := preload("content.gd")
const Draw := preload("draw.gd")
const Lens := preload("../lens.gd")
const Look := preload("look.gd")
const SkyMesh := preload("sky_mesh.gd")
const TileDraws := preload("tile_draws.gd")
# In far planes: cameras this near to the eye draw its tiles, and no others do.
const REACH := 0.25
# In microseconds: after tiles that took less, the frame has time to move the reach early.
const QUIET := 200
const NO_DEADLINE := 1 << 62
const FRAMES_BETWEEN_SKY_SEARCHES := 120

var content: Content

var _horizon: Node3D
var _scenario: RID
var _look := Look.new()
var _tiles: Array[TileDraws] = []
var _backdrop: Backdrop
var _warm_up: Draw
var _arrangement := []
var _style := []
var _reach := Vector4.ZERO
var _sky: MeshInstance3D
var _frames := 0
var _last_frame := 0


func _init(horizon: Node3D, p_content: Content) -> void:
	_horizon = horizon
	content = p_content
	_scenario = horizon.get_world_3d().scenario


# Call it before each frame. If it `waits`, a jump builds all that it wants at once.
func update(camera: Camera3D, pose: Transform3D, far: float, layers: int, waits: bool) -> void:
	var projection := camera.get_camera_projection()
	var corner := atan(Vector2(1.0 / projection.x.x, 1.0 / projection.y.y).length())
	var lens := Vector2(maxf(tan(PI / 6.0) * projection.y.y, 1.0), corner)
	while _tiles.size() < content.tilesets.size():
		_tiles.append(TileDraws.new(content.tilesets[_tiles.size()], _look, _scenario))
		_style = []
	_warm_up = null
	_move_reach(pose.origin, far, 0.5)
	var is_new_look := _restyle(camera, far, layers, corner)
	var now := Time.get_ticks_usec()
	var seconds := _frame_seconds(now)
	for tiles in _tiles:
		tiles.fade(seconds)
		var hurries := waits or _frames == 0
		if tiles.follow(pose, lens, not hurries) and hurries:
			tiles.tileset.build(NO_DEADLINE if waits else Time.get_ticks_usec() + Content.LOADING)
			tiles.follow(pose, lens, true)
		if is_new_look and "MASKED" in _look.defines:
			_warm_up = tiles.warm_up()
	if Time.get_ticks_usec() - now < QUIET:
		_move_reach(pose.origin, far, 0.35)
	_backdrop.follow_sky()
	_last_frame = now
	_frames += 1


func count_fading() -> int:
	var count := 0
	for tiles in _tiles:
		count += tiles.fades.size()
	return count


# For this frame, lets a second camera draw it too. False if that is too far off.
func extend_to(eye: Vector3) -> bool:
	if eye.distance_to(Vector3(_reach.x, _reach.y, _reach.z)) > _reach.w:
		return false
	for tiles in _tiles:
		tiles.aim(1.5 * REACH)
	return true


# The game's own step, which is right in a recorded movie too. Slow motion does not slow a fade.
func _frame_seconds(now: int) -> float:
	if Engine.time_scale > 0.0:
		return _horizon.get_process_delta_time() / Engine.time_scale
	return (now - _last_frame) / 1e6


# If the eye has gone `share` of the way to its edge.
func _move_reach(eye: Vector3, far: float, share: float) -> void:
	var gap := eye.distance_to(Vector3(_reach.x, _reach.y, _reach.z))
	if is_equal_approx(_reach.w, REACH * far) and gap < share * _reach.w:
		return
	_reach = Vector4(eye.x, eye.y, eye.z, REACH * far)
	_look.uniforms[&"reach"] = _reach
	for tiles in _tiles:
		tiles.set_uniform(&"reach", _reach)
	if _backdrop:
		_backdrop.set_reach(_reach)


# Gives whether the tiles have new shaders.
func _restyle(camera: Camera3D, far: float, layers: int, corner: float) -> bool:
	var sky := _find_sky(camera)
	# The horizon overlaps the real geometry: simplified ground does not meet it exactly, and its
	# last stretch is lost if its depth rounds to zero.
	var start := far * (1.0 - minf(maxf(far / camera.near / (1 << 23), content.overlap), 0.5))
	if sky:
		# The game's own geometry ends at its sky. In steps, so that a zoom changes little.
		var share := SkyMesh.clearance(sky, camera.global_position) * cos(corner) / far
		start *= clampf(floorf(8.0 * share) / 8.0, 0.05, 1.0)
	var uniforms := {&"start": start, &"far": far}
	var sea: Variant = _horizon.sea_color if _horizon.sea_enabled else null
	if sea != null:
		uniforms[&"sea_color"] = sea
		uniforms[&"sea_height"] = (_horizon.global_transform * (Vector3.UP * _horizon.sea_height)).y
	var lit: bool = _horizon.lit and content.has_color
	var changed := _look.update(_horizon, camera, lit, sky != null, uniforms)
	var style := [layers, _look.is_flat and not content.names.hides_any(), sky]
	if not changed and style == _style:
		return false
	_style = style
	_look.uniforms.merge(content.names.uniforms)
	_look.uniforms[&"reach"] = _reach
	var arrangement := [_look.defines.duplicate(), sky, sea != null, sea != null and sea.a < 1.0]
	var is_new := arrangement != _arrangement
	if is_new:
		_arrangement = arrangement
		_backdrop = null
		_backdrop = Backdrop.new(_look, sea, sky, _scenario)
	_backdrop.restyle(_look, layers)
	for tiles in _tiles:
		tiles.restyle(layers, style[1])
	return is_new


func _find_sky(camera: Camera3D) -> MeshInstance3D:
	if is_instance_valid(_horizon.sky):
		_sky = _horizon.sky
	elif _frames % FRAMES_BETWEEN_SKY_SEARCHES == 0:
		_sky = SkyMesh.find(camera)
	var shows := is_instance_valid(_sky) and _sky.is_inside_tree() and _sky.is_visible_in_tree()
	return _sky if shows and _sky.mesh else null

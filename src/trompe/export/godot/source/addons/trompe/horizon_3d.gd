class_name Horizon3D
extends Node3D
## Draws a level's silhouettes beyond the camera's far plane, in the colour of the fog.
##
## Give it the same transform as the level. It follows the far plane, the field of view and the
## [Environment]'s fog as they change.

const _Advice := preload("horizon/advice.gd")
const _Batch := preload("horizon/batch.gd")
const _Cluster := preload("horizon/cluster.gd")
const _Data := preload("horizon_data.gd")
const _Follower := preload("horizon/follower.gd")
const _Lens := preload("lens.gd")
const _FOGGED := preload("horizon/fogged.gdshader")
const _PLAIN := preload("horizon/plain.gdshader")
const _GROUP := &"_trompe_horizons"

## The file that [code]trompe export[/code] wrote to [code]horizons/[/code].
@export var data: _Data:
	set(value):
		data = value
		_forget()
## The camera to follow. Empty means the viewport's current one.
@export var camera: Camera3D
## Use [member color] in place of the fog's colour.
@export var override_color := false
## The silhouettes' colour, if [member override_color] is on.
@export_color_no_alpha var color := Color(0.52, 0.55, 0.61)
## For split screen, give each camera its own horizon, on a layer that only it sees.
@export_flags_3d_render var layers := 1

var _material := ShaderMaterial.new()
var _follower: _Follower
var _batch: _Batch
var _shown := {}
var _last_sight := []
var _advised := false


func _init() -> void:
	_material.render_priority = Material.RENDER_PRIORITY_MIN
	add_to_group(_GROUP)


func _notification(what: int) -> void:
	if what == NOTIFICATION_ENTER_WORLD:
		# By then everything that moves the camera has run.
		RenderingServer.frame_pre_draw.connect(_before_frame)
	elif what == NOTIFICATION_EXIT_WORLD:
		RenderingServer.frame_pre_draw.disconnect(_before_frame)
		_forget()


func _before_frame() -> void:
	var viewer := _viewer()
	if not viewer:
		_show_only({})
		_last_sight = []
		return
	_follow(viewer)
	_dress(viewer)
	var pose := viewer.get_camera_transform()
	var projection := viewer.get_camera_projection()
	var sight := [pose, projection, global_transform, layers, _batch.get_instance_id()]
	if sight != _last_sight:
		if sight.slice(2) != _last_sight.slice(2):
			_show_only({})
		_last_sight = sight
		_show_only(_in_sight(pose, projection, _start(viewer)))


# A painted wall calls this, after `_before_frame`, for a picture taken in this frame.
func _also_show(viewer: Camera3D, pose: Transform3D, projection: Projection) -> void:
	if _batch and viewer == _viewer():
		_show_only(_in_sight(pose, projection, _start(viewer)).merged(_shown))
		_last_sight[0] = null


func _viewer() -> Camera3D:
	if not data or not is_visible_in_tree() or data.get_distance() == 0.0:
		return null
	var viewer := camera if is_instance_valid(camera) else get_viewport().get_camera_3d()
	return viewer if viewer and viewer.is_inside_tree() else null


func _placement() -> Transform3D:
	return global_transform.translated_local(data._unpacked().origin)


func _follow(viewer: Camera3D) -> void:
	if not _follower:
		_follower = _Follower.new(data._unpacked())
	var placement := _placement()
	var scales := placement.basis.get_scale().abs()
	var eye := placement.affine_inverse() * viewer.get_camera_transform().origin
	var unit := scales[scales.max_axis_index()]
	var zoom := maxf(tan(PI / 6.0) * viewer.get_camera_projection().y.y, 1.0)
	_batch = _follower.follow(eye, _start(viewer) / unit, zoom)
	if not _advised:
		_advised = true
		var fog := "" if override_color else _Advice.on_fog(_Lens.environment_of(viewer), viewer.far)
		for advice: String in [fog, _Advice.on_distance(data.get_distance(), viewer.far / unit)]:
			if advice:
				push_warning("trompe: " + advice)


func _dress(viewer: Camera3D) -> void:
	var shader := _PLAIN if override_color else _FOGGED
	if _material.shader != shader:
		_material.shader = shader
	var linear := color.srgb_to_linear()
	var environment := _Lens.environment_of(viewer)
	if environment and not override_color:
		linear = environment.fog_light_color.srgb_to_linear() * environment.fog_light_energy
	_set_uniform(&"color", Vector3(linear.r, linear.g, linear.b))
	_set_uniform(&"far", viewer.far)
	_set_uniform(&"start", _start(viewer))
	_set_uniform(&"clip_far", -1.0 if _Lens.is_opengl() else 0.0)


func _set_uniform(uniform: StringName, value: Variant) -> void:
	if _material.get_shader_parameter(uniform) != value:
		_material.set_shader_parameter(uniform, value)


func _in_sight(pose: Transform3D, projection: Projection, start: float) -> Dictionary:
	var among_pieces := _placement().affine_inverse() * pose
	var planes := _Lens.sides_of(among_pieces, projection)
	planes.append(among_pieces * Plane(Vector3.BACK, -start))
	var seen := {}
	for cluster in _batch.clusters:
		if cluster.reaches_into(planes):
			seen[cluster] = true
	return seen


func _show_only(clusters: Dictionary) -> void:
	for cluster: _Cluster in _shown:
		if not clusters.has(cluster):
			RenderingServer.instance_set_visible(cluster.instance, false)
	for cluster: _Cluster in clusters:
		if not _shown.has(cluster):
			_show(cluster)
	_shown = clusters


func _show(cluster: _Cluster) -> void:
	while not cluster.instance.is_valid():
		cluster.build_some()
	var instance := cluster.instance
	# Godot would cull the real bounds against the far plane. These hold the eye instead.
	var around_eye := AABB(_batch.eye, Vector3.ZERO).grow(_batch.far + _batch.reach)
	RenderingServer.instance_set_custom_aabb(instance, around_eye)
	RenderingServer.instance_set_transform(instance, _placement())
	RenderingServer.instance_set_layer_mask(instance, layers)
	RenderingServer.instance_geometry_set_material_override(instance, _material.get_rid())
	RenderingServer.instance_set_scenario(instance, get_world_3d().scenario)
	RenderingServer.instance_set_visible(instance, true)


func _forget() -> void:
	_follower = null
	_batch = null
	_shown = {}
	_last_sight = []


# Silhouettes overlap the real geometry: simplified ground does not meet it exactly, and its last
# stretch is lost if its depth rounds to zero.
func _start(viewer: Camera3D) -> float:
	var lost := viewer.far / viewer.near / (1 << 23)
	return viewer.far * (1.0 - minf(maxf(lost, data._unpacked().overlap), 0.5))

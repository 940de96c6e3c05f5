@tool
class_name Horizon3D
extends Node3D
## Draws a level beyond the camera's far plane.
##
## Add it to the level's scene, select it, and press [b]Bake Horizon[/b] above the 3D view. It
## follows the far plane, the field of view, the suns and the [Environment] as they change.

const _Content := preload("horizon/content.gd")
const _Data := preload("horizon_data.gd")
const _Lens := preload("lens.gd")
const _Parts := preload("parts/parts.gd")
const _View := preload("horizon/view.gd")
const _Warnings := preload("horizon/warnings.gd")
const _GROUP := &"_trompe_horizons"
const _PLUGIN := "res://addons/trompe/plugin.cfg"
# Nothing signals a change of fog or far plane, so the editor looks this often.
const _SECONDS_BETWEEN_CHECKS := 0.5

## What the Bake button made, or the file that [code]trompe export[/code] wrote to
## [code]horizons/[/code].
@export var data: _Data:
	set(value):
		if data and data != kit:
			data.changed.disconnect(_reload)
		data = value
		_reload()
## Models for [method set_part], baked with [member bake_kit] or [code]trompe bake --kit[/code].
## A kit may also be given as [member data].
@export var kit: _Data:
	set(value):
		if kit and kit != data:
			kit.changed.disconnect(_reload)
		kit = value
		_reload()
## The camera to follow. Empty means the viewport's current one.
@export var camera: Camera3D
## For split screen, give each camera its own horizon, on a layer that only it sees.
@export_flags_3d_render var layers := 1
## After a cut, a teleport or a sudden zoom, the frame waits until the right tiles are built. That
## is a hitch. Otherwise coarser tiles stand in for a moment.
@export var wait_after_jumps := false
## The game's sky dome or sky box, if that is a mesh inside the far plane and is not found by
## itself.
@export var sky: MeshInstance3D

@export_group("Look")
## Show the far world in its own colours, under the scene's suns, ambient light and fog. For thin
## fog or none. Bake with it on.
@export var lit := false
## How much the farthest silhouettes fade toward the sky.
@export_range(0.0, 1.0) var haze := 0.0
## Fade toward [member haze_color] in place of the background or procedural sky.
@export var override_haze_color := false
## What haze fades toward, if [member override_haze_color] is on.
@export_color_no_alpha var haze_color := Color(0.65, 0.7, 0.8)
## Use [member color] in place of the fog's colour.
@export var override_color := false
## The silhouettes' colour, if [member override_color] is on.
@export_color_no_alpha var color := Color(0.52, 0.55, 0.61)
## Colours by node name. See [method tint].
@export var tints := {}

@export_group("Sea", "sea_")
## Draw a plane that reaches the true horizon. Inside the far plane it is behind all else.
@export var sea_enabled := false
## In this node's frame.
@export_range(-100.0, 100.0, 0.01, "or_less", "or_greater", "suffix:m") var sea_height := 0.0
## With an alpha under 1 the sea begins at the far plane, where the game's own water must reach.
@export var sea_color := Color(0.1, 0.25, 0.3)

@export_group("Bake", "bake_")
## The far plane to bake for. Zero takes the Far of the camera in this scene or, if it has none, of
## the cameras in the project's other scenes.
@export_range(0.0, 4000.0, 0.1, "or_greater", "suffix:m") var bake_distance := 0.0
## How far the outline may be off, at 1080 rows and 60 degrees.
@export_range(0.25, 16.0, 0.05, "or_greater", "suffix:px") var bake_error := 2.0
## Bake only the nodes in this group, and their children. Empty means all. Nodes in the group
## [code]trompe_ignore[/code] are never baked, and those in [code]trompe_keep[/code] always.
@export var bake_group := &""
## Bake only what is on these render layers.
@export_flags_3d_render var bake_layers := 0xFFFFF
## Bake each of the scene's meshes once, as a [member kit] for a world that the game lays out
## itself.
@export var bake_kit := false

## How many parts and tiles are not yet on the screen as they should be.
var pending: int:
	get:
		if not _content:
			return int(_viewer() != null)
		return (
			_content.count_pending() + (_view.count_fading() if _view else int(_viewer() != null))
		)

var _content: _Content
var _view: _View
# For this frame's paintings from other places.
var _more_views: Array[_View] = []
var _warned := false
# In the editor. The plugin sets the first.
var _stale := false
var _listed_warnings := PackedStringArray()
var _seconds_since_check := 0.0


func _init() -> void:
	add_to_group(_GROUP)


func _notification(what: int) -> void:
	if Engine.is_editor_hint():
		if what == NOTIFICATION_READY:
			set_process_internal(is_part_of_edited_scene())
		elif what == NOTIFICATION_INTERNAL_PROCESS:
			_recheck_warnings(get_process_delta_time())
	elif what == NOTIFICATION_ENTER_WORLD:
		_frame_signal().connect(_before_frame)
	elif what == NOTIFICATION_EXIT_WORLD:
		_frame_signal().disconnect(_before_frame)
		_view = null
		_more_views.clear()


## Colours the landmarks whose node, or an ancestor, has this name or matches this glob. The
## colour's alpha is the strength, and [code]null[/code] takes the tint off.
func tint(node_name: String, tint_color: Variant) -> void:
	if tint_color == null:
		tints.erase(node_name)
		return
	if _warned and node_name not in tints:
		var warning := _Warnings.on_tints({node_name: tint_color}, _known_names())
		if warning:
			push_warning("trompe: " + warning)
	tints[node_name] = tint_color


## Adds a part, or replaces the one that has this key, and returns at once. A key is any value. A
## string is also a name for [method tint], and replaces the baked nodes of that name.
## [br][br]
## [param part] is a [Node3D] as it stands now, a [Mesh], the name of a model in the kit, or an
## array of [code][name, transform][/code] or [code][name, transform, color][/code]. [param
## placement] moves it within this node's frame.
func set_part(key: Variant, part: Variant, placement := Transform3D.IDENTITY) -> void:
	_parts().set_part(key, part, placement, self)


## Takes a part away. A string also takes away the baked nodes of that name, in the next frame.
func remove_part(key: Variant) -> void:
	_parts().remove_part(key)


## Puts back the baked nodes of this name, and drops the part that had replaced them.
func restore_part(node_name: String) -> void:
	_parts().restore_part(node_name)


func _get_configuration_warnings() -> PackedStringArray:
	var found := PackedStringArray()
	if not is_inside_tree():
		return found
	if not data and not kit:
		var enabled: PackedStringArray = ProjectSettings.get_setting("editor_plugins/enabled", [])
		var first := "" if _PLUGIN in enabled else "Enable trompe in Project Settings > Plugins. "
		return [first + "Select this node, and press Bake Horizon above the 3D view."]
	for each: _Data in [data, kit]:
		if each and each._fault():
			return ["The horizon " + each._fault()]
	if _stale:
		found.append("The scene has changed since the last bake. Press Bake Horizon.")
	for warning in _Warnings.of(self, _known_names(), _scene_camera()):
		found.append(warning[0].to_upper() + warning.substr(1))
	return found


func _recheck_warnings(seconds: float) -> void:
	_seconds_since_check += seconds
	if _seconds_since_check >= _SECONDS_BETWEEN_CHECKS:
		_seconds_since_check = 0.0
		var warnings := _get_configuration_warnings()
		if warnings != _listed_warnings:
			_listed_warnings = warnings
			update_configuration_warnings()


# By then everything that moves the camera has run. With no window, no frame is drawn.
func _frame_signal() -> Signal:
	var draws := DisplayServer.get_name() != "headless"
	return RenderingServer.frame_pre_draw if draws else get_tree().process_frame


func _before_frame() -> void:
	_more_views.clear()
	var viewer := _viewer()
	if not viewer and not _content:
		return
	_loaded().begin_frame(self, viewer.far if viewer else 0.0)
	if not viewer or viewer.projection == Camera3D.PROJECTION_ORTHOGONAL:
		_view = null
	else:
		if not _view:
			_view = _View.new(self, _content)
		_view.update(viewer, viewer.get_camera_transform(), viewer.far, layers, wait_after_jumps)
	_content.end_frame(self)
	if viewer and not _warned:
		_warned = true
		for warning in _Warnings.of(self, _known_names(), viewer):
			push_warning("trompe: " + warning)


# A painted wall calls this, after `_before_frame`, for a picture that it takes in this frame.
func _also_show(viewer: Camera3D, pose: Transform3D) -> void:
	if not _view or viewer != _viewer() or pose.origin == viewer.get_camera_transform().origin:
		return
	for view: _View in [_view] + _more_views:
		if view.extend_to(pose.origin):
			return
	_more_views.append(_View.new(self, _content))
	_more_views[-1].update(viewer, pose, viewer.far, _Lens.PICTURES_ONLY, true)


func _has_something_to_draw() -> bool:
	if not is_inside_tree() or not is_visible_in_tree():
		return false
	return sea_enabled or _loaded().bakes or _content.parts


func _viewer() -> Camera3D:
	if not _has_something_to_draw():
		return null
	var viewer := camera if is_instance_valid(camera) else get_viewport().get_camera_3d()
	return viewer if viewer and viewer.is_inside_tree() else null


func _is_lit() -> bool:
	return lit and _loaded().has_color


func _loaded() -> _Content:
	if not _content:
		_content = _Content.new(data, kit)
	return _content


func _parts() -> _Parts:
	if not _loaded().parts:
		_content.parts = _Parts.new(_content.names, _content.tilesets, _content.bakes)
	return _content.parts


# Null if parts may bring more.
func _known_names() -> RefCounted:
	return (
		_loaded().names
		if data and not (kit or _loaded().parts or data._source().facts.get("kit"))
		else null
	)


# The game's parts and removals outlive a change of `data` or `kit`.
func _reload() -> void:
	for each: _Data in [data, kit]:
		if each and not each.changed.is_connected(_reload):
			each.changed.connect(_reload)
	var old := _content
	_content = null
	_view = null
	_more_views.clear()
	if old and old.parts:
		_parts().take_over(old.parts)


# The scene that this node was saved in, and is baked from.
func _scene_root() -> Node:
	return owner if owner else self


# In the editor no camera is current.
func _scene_camera() -> Camera3D:
	if is_instance_valid(camera):
		return camera
	var cameras := _scene_root().find_children("*", "Camera3D").filter(
		func(each: Camera3D) -> bool: return each.get_viewport() == get_viewport()
	)
	var current := cameras.filter(func(each: Camera3D) -> bool: return each.current)
	return (current + cameras + [null])[0]


# Those that belong to a scene itself, and not to the scenes that it holds.
static func _all_in(root: Node) -> Array:
	return root.get_tree().get_nodes_in_group(_GROUP).filter(
		func(horizon: Node) -> bool: return horizon._scene_root() == root
	)

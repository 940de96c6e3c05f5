@tool
extends RefCounted
# Shows a horizon in the editor's 3D views as the game will: the level ends at the game's far plane.

const Horizon := preload("../horizon_3d.gd")
const View := preload("../horizon/view.gd")
const VIEWPORTS := 4
# Each of the editor's cameras sees a layer of its own, counted from this one.
const FIRST_EDITOR_LAYER := 27

# By camera.
var _views := {}


# Call it before each frame. A null horizon ends the preview.
func update(horizon: Horizon) -> void:
	var shown := horizon and horizon.is_inside_tree() and horizon._has_something_to_draw()
	shown = shown and horizon.data in horizon._loaded().bakes
	for index in VIEWPORTS:
		var viewport := EditorInterface.get_editor_viewport_3d(index)
		var camera := viewport.get_camera_3d()
		var usable: bool = (
			shown
			and viewport.get_parent().is_visible_in_tree()
			and camera.projection == Camera3D.PROJECTION_PERSPECTIVE
		)
		var view: View = _views.get(camera)
		if view and (not usable or view.content != horizon._loaded()):
			_views.erase(camera)
			view = null
			if camera.projection == Camera3D.PROJECTION_PERSPECTIVE:
				_set_far(camera, camera.far)
		if usable:
			if not view:
				_views[camera] = View.new(horizon, horizon._loaded())
			var far := horizon.data.get_distance()
			var layer := 1 << (FIRST_EDITOR_LAYER + index)
			_set_far(camera, far)
			horizon._loaded().begin_frame(horizon, far)
			_views[camera].update(camera, camera.get_camera_transform(), far, layer, true)
			horizon._loaded().end_frame(horizon)


# Behind the node's back, so that the editor's own setting stays.
static func _set_far(camera: Camera3D, far: float) -> void:
	RenderingServer.camera_set_perspective(camera.get_camera_rid(), camera.fov, camera.near, far)

extends RefCounted
# Takes a wall from the call for a painting to the frame in which it first wears it.

const CapturePass := preload("capture_pass.gd")
const Opening := preload("opening.gd")
const Painting := preload("painting.gd")
const Shape := preload("shape.gd")

# The PaintedWall3D.
var _wall: Node3D
# Where the painting that is asked for is from: a marker, a point, or null for the eye.
var _viewpoint: Variant
var _pass: CapturePass
# What to go back to if the frame turns out not to have been drawn.
var _before_pass: Painting


func _init(wall: Node3D) -> void:
	_wall = wall


func ask(viewpoint: Variant) -> void:
	_viewpoint = viewpoint
	# Connected last, so the horizons have been brought up to date when it is called.
	if not RenderingServer.frame_pre_draw.is_connected(_before_frame):
		RenderingServer.frame_pre_draw.connect(_before_frame, CONNECT_ONE_SHOT)


func call_off() -> void:
	if RenderingServer.frame_pre_draw.is_connected(_before_frame):
		RenderingServer.frame_pre_draw.disconnect(_before_frame)


# Why the wall cannot be painted now, or nothing.
func fault(viewer: Camera3D, shape: Shape) -> String:
	var name: String = _wall._root().name
	if shape.surfaces.is_empty():
		return "the wall '%s' has no MeshInstance3D, or root of a CSG tree, to paint" % name
	if not viewer or viewer.projection != Camera3D.PROJECTION_PERSPECTIVE:
		return "painting the wall '%s' takes a perspective Camera3D" % name
	if (
		typeof(_viewpoint) == TYPE_OBJECT
		and not (is_instance_valid(_viewpoint) and _viewpoint.is_inside_tree())
	):
		return "the marker of the wall '%s' is not in the scene" % name
	return ""


func put_on(painting: Painting) -> void:
	_wall._presence.wear(painting)
	_wall.opacity = 1.0
	_wall._update_material()
	if not RenderingServer.frame_post_draw.is_connected(_after_frame):
		RenderingServer.frame_post_draw.connect(_after_frame, CONNECT_ONE_SHOT)


# Puts the scene back as it was before the pictures. Gives whether they were drawn.
func finish_pass() -> bool:
	var drawn := not _pass or _pass.finish()
	if _pass and _wall._opening:
		_wall._opening.show_room(false)
	_pass = null
	return drawn


func _before_frame() -> void:
	if not _wall.is_inside_tree():
		return
	var viewer: Camera3D = _wall._viewer()
	var shape: Shape = _wall._shape()
	if fault(viewer, shape):
		_wall._refuse(FAILED, fault(viewer, shape))
		return
	finish_pass()
	_pass = CapturePass.new(viewer)
	var opening: Opening = _wall._opening
	if opening and is_instance_valid(opening.room):
		opening.show_room(true)
		_pass.foreground.keep_from_player(opening.room)
	for surface in shape.surfaces:
		_pass.foreground.leave_out(surface)
	for node: Variant in _wall.leave_out:
		if is_instance_valid(node):
			_pass.foreground.leave_out_all_under(node)
	var aimed: bool = _wall.framing == _wall.Framing.AIMED or _viewpoint is Vector3
	_before_pass = _wall._presence.painting
	put_on(_pass.shoot(shape, _pose(viewer), _wall._presence.lights(), aimed, _wall.exact_shadows))


func _after_frame() -> void:
	var drawn := finish_pass()
	var before := _before_pass
	_before_pass = null
	if not drawn and _wall.is_painted():
		_wall._presence.wear(before)
		ask(_viewpoint)
	elif _wall.is_painted() and not _wall._is_gliding():
		_wall.painted.emit()


func _pose(viewer: Camera3D) -> Transform3D:
	var eye := viewer.get_camera_transform()
	if _wall._is_gliding():
		return _wall._opening.pose_for(eye)
	if _viewpoint is Node3D:
		return Transform3D(
			Basis(_viewpoint.global_basis.get_rotation_quaternion()), _viewpoint.global_position
		)
	return Transform3D(eye.basis, _viewpoint) if _viewpoint is Vector3 else eye

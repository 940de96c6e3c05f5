class_name PaintedWall3D
extends Node3D
## A hidden wall that appears wearing a picture of what is behind it.
##
## The wall is every [MeshInstance3D] under this node, or under [member wall]. It stays hidden
## until [method paint], or until the player enters [member trigger].

## Emitted after the first frame in which the wall wears a new picture. What was behind it may go.
signal painted
## Emitted when a painted wall is cleared.
signal cleared

enum Framing {
	AUTO,  ## What is on the screen is painted on the screen's own pixels.
	AIMED,  ## Always aim a camera at the wall.
}

const _Coat := preload("wall/coat.gd")
const _Exposure := preload("wall/exposure.gd")
const _Foreground := preload("wall/foreground.gd")
const _Solidity := preload("wall/solidity.gd")

## A mesh elsewhere in the scene, or a node that holds meshes. Empty means this node.
## Set it before this node is ready.
@export var wall: Node3D
## The player's camera. Empty means the viewport's current one.
@export var camera: Camera3D
## How the picture is taken.
@export var framing := Framing.AUTO
## Nodes that are never in the picture.
@export var leave_out: Array[Node3D] = []
## Under a sun that casts shadows, keep them right to the pixel. The price: only whole objects in
## front of the wall are left out of the picture, and no part of one that also reaches behind it.
@export var exact_shadows := true
## From 1, the picture, to 0, the wall's own material. A new painting starts at 1.
@export_range(0.0, 1.0) var opacity := 1.0:
	set(value):
		opacity = clampf(value, 0.0, 1.0)
		if _coat:
			_coat.set_opacity(opacity)

@export_group("Collision")
## Collide while painted: with the wall's own shapes or, if it has none, with its triangles.
@export var solid := true
## For a wall with no shapes of its own.
@export_flags_3d_physics var collision_layer := 1

@export_group("Trigger")
## Paint when the player enters this area.
@export var trigger: Area3D:
	set(value):
		if is_instance_valid(trigger):
			trigger.body_entered.disconnect(_on_body_entered)
		trigger = value
		if trigger:
			trigger.body_entered.connect(_on_body_entered)
## Paint when the player comes this near to the wall. Zero is off.
@export_range(0.0, 100.0, 0.1, "or_greater", "suffix:m") var trigger_distance := 0.0
## Who sets off the triggers. Empty means the camera and the body that carries it, or any
## [CharacterBody3D] if none does.
@export var player: Node3D
## Fire only once. Otherwise a trigger is armed again each time that the player leaves.
@export var once := true

var _coat: _Coat
var _exposure: _Exposure
var _solidity: _Solidity
var _hidden: Array[MeshInstance3D] = []
var _spot := Vector3.ZERO
var _fired := false
var _was_near := false


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_READY:
			_solidity = _Solidity.new(_root())
			_set_present(false)
			set_process_internal(true)
		NOTIFICATION_INTERNAL_PROCESS:
			_watch_distance()
		NOTIFICATION_PREDELETE:
			_leave_as_found()


## Takes a new picture, and shows the wall wearing it, in the next frame drawn.
func paint() -> void:
	# Connected last, so the horizons have been brought up to date when it is called.
	if not RenderingServer.frame_pre_draw.is_connected(_expose):
		RenderingServer.frame_pre_draw.connect(_expose, CONNECT_ONE_SHOT)


## Hides the wall and drops its picture, at once.
func clear() -> void:
	if RenderingServer.frame_pre_draw.is_connected(_expose):
		RenderingServer.frame_pre_draw.disconnect(_expose)
	if _coat:
		_coat.take_off()
		_coat = null
		_set_present(false)
		cleared.emit()


## Whether the wall is showing.
func is_painted() -> bool:
	return _coat != null


## How far the eye is from where the picture lines up. Infinite while the wall is clear.
func get_distance_from_spot() -> float:
	if not _coat or not _viewer() or _meshes().is_empty():
		return INF
	return _viewer().get_camera_transform().origin.distance_to(_meshes()[0].to_global(_spot))


func _expose() -> void:
	if not is_inside_tree():
		return
	var viewer := _viewer()
	var meshes := _meshes()
	if meshes.is_empty():
		push_error("trompe: the wall '%s' has no MeshInstance3D to paint." % _root().name)
		return
	if not viewer or viewer.projection != Camera3D.PROJECTION_PERSPECTIVE:
		push_error("trompe: painting the wall '%s' takes a perspective Camera3D." % _root().name)
		return
	_finish_exposure()
	_exposure = _Exposure.new(viewer)
	for mesh in meshes:
		_exposure.foreground.leave_out(mesh)
	for node in leave_out:
		if is_instance_valid(node):
			_exposure.foreground.leave_out_all_under(node)
	var corners := _Foreground.corners_of(_box(meshes), meshes[0].global_transform)
	_exposure.shoot(corners, framing == Framing.AIMED, exact_shadows)
	if _coat:
		_coat.take_off()
	else:
		_set_present(true)
	_coat = _Coat.new(_exposure.pictures)
	for mesh in meshes:
		_coat.put_on(mesh)
	opacity = 1.0
	_spot = meshes[0].to_local(viewer.get_camera_transform().origin)
	if not RenderingServer.frame_post_draw.is_connected(_after_frame):
		RenderingServer.frame_post_draw.connect(_after_frame, CONNECT_ONE_SHOT)


func _after_frame() -> void:
	_finish_exposure()
	if _coat:
		painted.emit()


func _finish_exposure() -> void:
	if _exposure:
		_exposure.finish()
		_exposure = null


func _set_present(present: bool) -> void:
	if present:
		# It may have been hidden in the editor.
		_root().show()
		for mesh: Variant in _hidden if _hidden else _meshes():
			if is_instance_valid(mesh):
				mesh.show()
				mesh.force_update_transform()
		_hidden.clear()
	else:
		_hidden.assign(_meshes().filter(func(mesh: Node3D) -> bool: return mesh.visible))
		for mesh in _hidden:
			mesh.hide()
	_solidity.set_solid(present and solid, _meshes(), collision_layer)


func _leave_as_found() -> void:
	_finish_exposure()
	if _coat:
		_coat.take_off()
	if _solidity:
		_solidity.restore()
	for mesh: Variant in _hidden:
		if is_instance_valid(mesh):
			mesh.show()


func _on_body_entered(body: Node3D) -> void:
	if _is_player(body):
		_fire()


func _is_player(body: Node3D) -> bool:
	if is_instance_valid(player):
		return body == player or body.is_ancestor_of(player) or player.is_ancestor_of(body)
	var carrier: Node = _viewer()
	while carrier and not carrier is PhysicsBody3D:
		carrier = carrier.get_parent()
	return body == carrier if carrier else body is CharacterBody3D


func _watch_distance() -> void:
	if trigger_distance <= 0.0 or (once and _fired):
		return
	var who := player if is_instance_valid(player) else _viewer()
	var meshes := _meshes()
	if not who or meshes.is_empty():
		return
	var box := _box(meshes)
	var nearest := meshes[0].to_local(who.global_position).clamp(box.position, box.end)
	var near := who.global_position.distance_to(meshes[0].to_global(nearest)) <= trigger_distance
	if near and not _was_near:
		_fire()
	_was_near = near


func _fire() -> void:
	if not (once and _fired):
		_fired = true
		paint()


func _root() -> Node3D:
	return wall if is_instance_valid(wall) else self


func _viewer() -> Camera3D:
	if not is_inside_tree():
		return null
	return camera if is_instance_valid(camera) else get_viewport().get_camera_3d()


func _meshes() -> Array[MeshInstance3D]:
	var meshes: Array[MeshInstance3D] = []
	for node in [_root()] + _root().find_children("*", "MeshInstance3D", true, false):
		if node is MeshInstance3D and node.mesh:
			meshes.append(node)
	return meshes


# Around all the meshes, in the space of the first.
static func _box(meshes: Array[MeshInstance3D]) -> AABB:
	var to_first := meshes[0].global_transform.affine_inverse()
	var box := meshes[0].get_aabb()
	for mesh in meshes:
		box = box.merge(to_first * mesh.global_transform * mesh.get_aabb())
	return box

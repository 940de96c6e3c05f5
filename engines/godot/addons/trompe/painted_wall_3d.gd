class_name PaintedWall3D
extends Node3D
## A hidden wall that appears wearing a picture of what is behind it.
##
## The wall is every [MeshInstance3D] under this node, or under [member wall], or else every CSG
## shape. It stays hidden until [method paint], or until the player enters [member trigger].

## Emitted after the first frame in which the wall wears a new picture. What was behind it may go.
signal painted
## Emitted when a painted wall is cleared.
signal cleared
## Emitted when the eye comes within [member align_tolerance] of the spot, with the wall in view.
signal aligned
## Emitted when the eye leaves the spot or looks away, or the wall is cleared.
signal unaligned
## Emitted when the doorway has become real. See [method open_when_aligned].
signal opened

enum Framing {
	AUTO,  ## What is on the screen is painted on the screen's own pixels.
	AIMED,  ## Always aim a camera at the wall.
}

const _Opening := preload("wall/opening.gd")
const _Painter := preload("wall/painter.gd")
const _PaintingFile := preload("wall/painting_file.gd")
const _Presence := preload("wall/presence.gd")
const _Shape := preload("wall/shape.gd")
const _Triggers := preload("wall/triggers.gd")
const _WarmUp := preload("wall/warm_up.gd")
# In metres: about how well a walking player can hit a spot.
const _TOLERANCE := 0.25
# In tolerances: where hints begin, and where a player who was aligned has left.
const _HINTS_FROM := 20.0
const _LEAVES_AT := 1.2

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
## Multiplies the picture's light. It is kept from one painting to the next.
@export_range(0.0, 1.0, 0.01, "or_greater") var brightness := 1.0
## Darken the picture as the light on the wall falls below what it was at the painting.
@export var dim_with_lights := false
## Compile the shaders that a painting needs as the level loads, so that the first does not stall.
@export var warm_up := true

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

@export_group("Alignment")
## Emit [signal aligned] when the eye comes this near to the spot. Zero is off.
@export_range(0.0, 2.0, 0.01, "or_greater", "suffix:m") var align_tolerance := 0.0
## Where [method get_alignment] begins to rise. Zero is twenty times the tolerance.
@export_range(0.0, 50.0, 0.1, "or_greater", "suffix:m") var hint_distance := 0.0

var _presence: _Presence
var _painter := _Painter.new(self)
# Null once it is done.
var _warming := _WarmUp.new()
var _triggers := _Triggers.new(self)
var _opening: _Opening
var _aligned := false


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_READY:
			if not _presence:
				_presence = _Presence.new(self)
			set_process_internal(true)
		NOTIFICATION_ENTER_WORLD:
			RenderingServer.frame_pre_draw.connect(_update_material)
		NOTIFICATION_EXIT_WORLD:
			RenderingServer.frame_pre_draw.disconnect(_update_material)
		NOTIFICATION_INTERNAL_PROCESS:
			if _warming:
				_warm_up()
			_triggers.watch_distance()
			_watch_alignment()
			if _opening and _opening.progress >= 0.0:
				_glide(get_process_delta_time())
		NOTIFICATION_PREDELETE:
			_painter.finish_pass()
			if _opening:
				_opening.release()
			if _presence:
				_presence.leave_as_found()


## Takes a new picture, and shows the wall wearing it, in the next frame drawn.
func paint() -> void:
	paint_from(null)


## As [method paint], but as if the player's camera stood and looked as a [Node3D] does. A [Vector3]
## is a point in the world, from which the picture is aimed at the wall.
func paint_from(marker: Variant) -> void:
	if marker != null and not (marker is Node3D or marker is Vector3):
		push_error("trompe: paint_from() takes a Node3D or a Vector3.")
		return
	_painter.ask(marker)


## Hides the wall and drops its picture, at once.
func clear() -> void:
	_painter.call_off()
	if _opening:
		_opening.progress = -1.0
	if is_painted():
		_presence.wear(null)
		_set_aligned(false)
		cleared.emit()


## Whether the wall is showing.
func is_painted() -> bool:
	return _presence != null and _presence.painting != null


## How far the eye is from where the picture lines up. Infinite while the wall is clear.
func get_distance_from_spot() -> float:
	if not is_painted() or not _viewer() or _shape().surfaces.is_empty():
		return INF
	return _viewer().get_camera_transform().origin.distance_to(_spot())


## For hints: from 0, at [member hint_distance] or while the wall is clear, to 1 within the
## tolerance.
func get_alignment() -> float:
	var tolerance := align_tolerance if align_tolerance > 0.0 else _TOLERANCE
	var start := hint_distance if hint_distance > 0.0 else _HINTS_FROM * tolerance
	var distance := get_distance_from_spot()
	if start <= tolerance:
		return float(distance <= tolerance)
	return clampf((start - distance) / (start - tolerance), 0.0, 1.0)


## Whether the last of [signal aligned] and [signal unaligned] was the first.
func is_aligned() -> bool:
	return _aligned


## When the player lines up, the picture glides into true perspective for [param seconds], the wall
## is cleared, and [signal opened] is emitted. Until then [param room] is hidden and paused, but is
## in the pictures. If [member align_tolerance] is off, it becomes 0.25 m.
func open_when_aligned(room: Node3D = null, seconds := 0.25) -> void:
	if _opening:
		_opening.release()
	_opening = _Opening.new(room, seconds)
	if align_tolerance <= 0.0:
		align_tolerance = _TOLERANCE


## A copy of the picture in 8-bit sRGB, without tone mapping. Null while the wall is clear.
func get_picture() -> Image:
	return _presence.painting.pictures[0].image() if is_painted() else null


## Saves the painting and its projection as a PNG. Call it after [signal painted].
func save_painting(path: String) -> Error:
	if not is_painted():
		return _refuse(ERR_UNCONFIGURED, "the wall '%s' has no painting to save" % _root().name)
	var error := _PaintingFile.save(_presence.painting, path)
	return _refuse(error, "cannot write '%s': %s" % [path, error_string(error)]) if error else OK


## Wears a saved painting at once, and emits [signal painted] after the next frame. On an error,
## which is also logged, nothing changes.
func load_painting(path: String) -> Error:
	if not _presence or not is_inside_tree() or _shape().surfaces.is_empty():
		return _refuse(
			ERR_UNCONFIGURED, "the wall '%s' is not ready, or has no mesh" % _root().name
		)
	if not FileAccess.file_exists(path):
		return _refuse(ERR_FILE_NOT_FOUND, "there is no file '%s'" % path)
	var found: Variant = _PaintingFile.decode(FileAccess.get_file_as_bytes(path))
	if found is String:
		return _refuse(ERR_FILE_CORRUPT, "the painting '%s' %s" % [path, found])
	_painter.call_off()
	_painter.put_on(found)
	return OK


func _warm_up() -> void:
	if not warm_up or DisplayServer.get_name() == "headless":
		_warming = null
	elif _viewer() and (_painter.fault(_viewer(), _shape()) or _warming.step(_shape(), _viewer())):
		_warming = null


func _update_material() -> void:
	if is_painted() and _viewer():
		_presence.update(_viewer(), lerpf(brightness, 1.0, _opening.eased() if _opening else 0.0))


func _watch_alignment() -> void:
	var limit := align_tolerance * (_LEAVES_AT if _aligned else 1.0)
	if not _is_gliding():
		_set_aligned(
			limit > 0.0 and get_distance_from_spot() <= limit and _shape().is_on_screen(_viewer())
		)
	if _aligned and _opening:
		_opening.begin(_spot())


func _set_aligned(now: bool) -> void:
	if now != _aligned:
		_aligned = now
		(aligned if now else unaligned).emit()


func _glide(delta: float) -> void:
	if _opening.progress < 1.0:
		_opening.advance(delta)
		paint()
		return
	_opening.release()
	_opening = null
	clear()
	opened.emit()


func _is_gliding() -> bool:
	return _opening != null and _opening.progress >= 0.0


func _on_body_entered(body: Node3D) -> void:
	_triggers.on_body_entered(body)


func _spot() -> Vector3:
	return _shape().placement() * _presence.painting.spot


func _shape() -> _Shape:
	return _Shape.new(_root())


func _root() -> Node3D:
	return wall if is_instance_valid(wall) else self


func _viewer() -> Camera3D:
	if not is_inside_tree():
		return null
	return camera if is_instance_valid(camera) else get_viewport().get_camera_3d()


static func _refuse(error: Error, why: String) -> Error:
	push_error("trompe: %s." % why)
	return error

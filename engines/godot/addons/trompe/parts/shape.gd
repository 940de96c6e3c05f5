@tool
extends RefCounted
# A mesh that parts place: a kit's with its LODs, or one of the game's as it is.

static var _count := 0

var id := 0
# As Batch.add_run() takes them, finest first, and the distance from which each will do.
var lods: Array[Vector3i] = []
var distances := PackedFloat32Array([0.0])
var box: AABB
var is_blended := false
# Whether it may have one-sided or cut-out triangles.
var discards := false
# Of the game's own: its triangles and vertices, their count, and what its material adds.
var texels := PackedByteArray()
var own_triangles := 0
var color := Color.WHITE
var material := Vector2i.ZERO
# Takes it out of whatever lists it.
var on_free: Callable


func _init() -> void:
	_count += 1
	id = _count


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and on_free.is_valid():
		on_free.call()

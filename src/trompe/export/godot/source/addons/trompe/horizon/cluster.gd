extends RefCounted
# Pieces that lie in one direction from the eye, merged into one draw call.

const Silhouettes := preload("silhouettes.gd")
const TRIANGLES_PER_STEP := 1500

var triangles := 0
# Empty until the mesh is built.
var instance := RID()

var _baked: Silhouettes
var _pieces := PackedInt32Array()
var _details := PackedInt32Array()
var _box: AABB
# A long, thin cluster that runs across the axes is held far better by a box turned along it.
var _turn: Transform3D
var _turned_box: AABB
var _merged := 0
var _vertices := PackedVector3Array()
var _indices := PackedInt32Array()
var _mesh: ArrayMesh


func _init(baked: Silhouettes, bearing: float) -> void:
	_baked = baked
	_turn = Transform3D(Basis(Vector3.UP, -bearing), Vector3.ZERO)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and instance.is_valid():
		RenderingServer.free_rid(instance)


func add(piece: int, detail: int, box: AABB) -> void:
	_box = _box.merge(box) if triangles else box
	_turned_box = _turned_box.merge(_turn * box) if triangles else _turn * box
	_pieces.append(piece)
	_details.append(detail)
	triangles += _baked.triangle_count(detail)


# The planes face outward.
func reaches_into(planes: Array[Plane]) -> bool:
	var centre := _box.get_center()
	var half := _box.size / 2.0
	for plane in planes:
		if plane.distance_to(centre) > plane.normal.abs().dot(half):
			return false
	centre = _turned_box.get_center() * _turn
	half = _turned_box.size / 2.0
	for plane in planes:
		if plane.distance_to(centre) > (_turn.basis * plane.normal).abs().dot(half):
			return false
	return true


# One short step of the work, which ends with a hidden `instance`.
func build_some() -> void:
	if _merged == _pieces.size():
		_upload()
		return
	var enough := _indices.size() + 3 * TRIANGLES_PER_STEP
	while _merged < _pieces.size() and _indices.size() < enough:
		var detail := _details[_merged]
		var indices := _baked.indices_of(detail)
		var offset := _vertices.size()
		if offset:
			for corner in indices.size():
				indices[corner] += offset
		_indices.append_array(indices)
		_vertices.append_array(_baked.placement_of(_pieces[_merged]) * _baked.vertices_of(detail))
		_merged += 1


func _upload() -> void:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = _vertices
	arrays[Mesh.ARRAY_INDEX] = _indices
	_mesh = ArrayMesh.new()
	_mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	_vertices = PackedVector3Array()
	_indices = PackedInt32Array()
	instance = RenderingServer.instance_create()
	RenderingServer.instance_set_visible(instance, false)
	RenderingServer.instance_set_base(instance, _mesh.get_rid())
	RenderingServer.instance_geometry_set_cast_shadows_setting(
		instance, RenderingServer.SHADOW_CASTING_SETTING_OFF
	)
	RenderingServer.instance_geometry_set_flag(
		instance, RenderingServer.INSTANCE_FLAG_IGNORE_OCCLUSION_CULLING, true
	)
	RenderingServer.instance_geometry_set_flag(
		instance, RenderingServer.INSTANCE_FLAG_USE_BAKED_LIGHT, false
	)

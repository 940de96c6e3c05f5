extends Node3D
## Takes the place of your level, which the export does not hold, with the horizon's finest tiles.
## A game needs nothing like it, and should not copy its use of the add-on's insides.

const Columns := preload("res://addons/trompe/horizon/columns.gd")
const HorizonResource := preload("res://addons/trompe/horizon_data.gd")
const Source := preload("res://addons/trompe/horizon/source.gd")
const CLEARANCE := 16.0

var _boxes: Array[AABB] = []


func build(data: HorizonResource) -> void:
	var source := data._source()
	var plaster := ShaderMaterial.new()
	plaster.shader = preload("res://plaster.gdshader")
	var origin: Array = source.facts.origin
	var to_level := Source.Z_UP.translated_local(Vector3(origin[0], origin[1], origin[2]))
	var children: PackedInt32Array = source.arrays.tile_children.to_int32_array()
	var runs: PackedInt32Array = source.arrays.tile_instances.to_int32_array()
	var mesh_of: PackedInt32Array = source.arrays.instance_mesh.to_int32_array()
	var matrices: PackedFloat32Array = source.arrays.instance_matrix.to_float32_array()
	var vertices := source.inflate("vertices")
	var corners := source.inflate("triangles").to_int32_array()
	var meshes := {}
	for at in range(0, runs.size(), 2):
		for instance in range(runs[at], runs[at] + runs[at + 1]) if children[at + 1] == 0 else []:
			var mesh := source.mesh(mesh_of[instance])
			if mesh.z == 0:
				continue
			if mesh not in meshes:
				var points := source.vertices_of(mesh_of[instance], vertices)
				meshes[mesh] = _mesh(points, corners.slice(3 * mesh.y, 3 * (mesh.y + mesh.z)))
			var matrix := Source.transform_of(matrices.slice(12 * instance, 12 * instance + 12))
			_place(meshes[mesh], to_level * matrix, plaster)


## A point just above the roofs, with most of the level toward -Z.
func find_lookout() -> Vector3:
	if _boxes.is_empty():
		return Vector3.ZERO
	var place := Vector3(_share_along(0, 0.5), _share_along(1, 0.5), _share_along(2, 0.8))
	for box in _boxes:
		var gap := place - place.clamp(box.position, box.end)
		if Vector2(gap.x, gap.z).length() < CLEARANCE:
			place.y = maxf(place.y, box.end.y + 2.0)
	return place


func _place(mesh: Mesh, placement: Transform3D, material: Material) -> void:
	var node := MeshInstance3D.new()
	node.mesh = mesh
	node.material_override = material
	node.transform = placement
	add_child(node)
	_boxes.append(placement * mesh.get_aabb())


func _share_along(axis: int, share: float) -> float:
	var centres := _boxes.map(func(box: AABB) -> float: return box.get_center()[axis])
	centres.sort()
	return centres[int(share * centres.size())]


static func _mesh(points: PackedByteArray, corners: PackedInt32Array) -> ArrayMesh:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = Columns.widened(points).to_vector3_array()
	arrays[Mesh.ARRAY_INDEX] = corners
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	return mesh

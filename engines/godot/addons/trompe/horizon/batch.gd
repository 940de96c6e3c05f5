@tool
extends RefCounted
# What one draw call reads: runs of instances, and the list of meshlets that goes through them.
#
# A run is copies of one mesh. A meshlet is some triangles in a row, which may span several copies.
# The meshlets alone hold addresses, so batches are merged by little more than a copy.

const Batch := preload("batch.gd")
const Columns := preload("columns.gd")
const Texels := preload("texels.gd")
# As in pulling.gdshaderinc. Larger meshlets waste more triangles at a run's end.
const TRIANGLES := 8
const WIDTH := 1024
const SECTORS := 8

# (0, 0), (0, TRIANGLES), and so on.
static var _steps := PackedVector2Array([Vector2.ZERO])

var texels := PackedByteArray()
# A run's texel, and the first of its triangles.
var meshlets := PackedVector2Array()
# Whether it has one-sided or cut-out triangles.
var discards := false
# Of the runs that are added: the offset and the scale of their UVs on the tile's own page.
var page_place := PackedFloat32Array([0.0, 0.0, 1.0, 1.0])

# Meshlets again, by the sectors from which they can meet the sky.
var _by_sectors := {}


# `mesh` is its first vertex, first triangle and triangle count: in the horizon file or, below zero,
# in the texels that come just before the run. `sectors` has a byte for each instance, or none.
func add_run(mesh: Vector3i, instances: PackedByteArray, sectors := PackedByteArray()) -> void:
	@warning_ignore_start("integer_division")
	var run := texels.size() / Texels.BYTES
	var total := mesh.z * instances.size() / Texels.INSTANCE_BYTES
	var header := PackedFloat32Array([mesh.x, mesh.y, mesh.z, total])
	texels.append_array(header.to_byte_array())
	texels.append_array(page_place.to_byte_array())
	texels.append_array(instances)
	meshlets.append_array(_span(run, 0, total))
	var first := 0
	for end in range(1, sectors.size() + 1):
		if end == sectors.size() or sectors[end] != sectors[first]:
			var span := _span(run, first * mesh.z, (end - first) * mesh.z)
			_by_sectors.get_or_add(sectors[first], PackedVector2Array()).append_array(span)
			first = end


func append(other: Batch) -> void:
	var shift := Vector2(texels.size() / Texels.BYTES, 0.0)
	meshlets.append_array(Transform2D(0.0, shift) * other.meshlets)
	texels.append_array(other.texels)
	discards = discards or other.discards


# Moves the meshlets to the end of `texels`. Gives the first and the count of each sector's, and
# then of all. The batch is of no more use.
func finish() -> Array[Vector2i]:
	var whole := Vector2i(2 * texels.size() / Texels.BYTES, meshlets.size())
	var lists: Array[Vector2i] = []
	for sector in SECTORS if _by_sectors else 0:
		var first := meshlets.size()
		for sectors: int in _by_sectors:
			if sectors >> sector & 1:
				meshlets.append_array(_by_sectors[sectors])
		if meshlets.size() - first < whole.y:
			lists.append(Vector2i(whole.x + first, meshlets.size() - first))
		else:
			meshlets.resize(first)
			lists.append(whole)
	lists.append(whole)
	texels.append_array(Columns.bytes_of(meshlets))
	return lists


static func _span(run: int, first: int, triangles: int) -> PackedVector2Array:
	var count := (triangles + TRIANGLES - 1) / TRIANGLES
	while _steps.size() < count:
		_steps.append_array(Transform2D(0.0, Vector2(0.0, TRIANGLES * _steps.size())) * _steps)
	return Transform2D(0.0, Vector2(run, first)) * _steps.slice(0, count)

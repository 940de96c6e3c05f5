extends RefCounted
# The baked arrays, and the rule that picks what to draw from them. Positions count from `origin`.

const VERSION := 1
const BLOCKS := 17
const NO_CELL := -1
const NOT_DRAWN := -1
const SKIP := 255
# A choice holds while the eye stays in its cell and within this share of the baked distance.
const SLACK := 0.05

var distance := 0.0
var common_pieces := 0
var origin := Vector3.ZERO
# The share of the far plane by which silhouettes begin short of it.
var overlap := 0.0
var vertices: PackedVector3Array
var triangles: PackedInt32Array
var detail_ranges: PackedInt32Array
var detail_from: PackedFloat32Array
var piece_details: PackedInt32Array
var piece_matrix: PackedFloat32Array
var piece_scale: PackedFloat32Array
var piece_box: PackedVector3Array
var piece_gates: PackedInt32Array
var gate_box: PackedVector3Array
var gate_from: PackedFloat32Array
var cell_edges: Array[PackedFloat32Array] = []
var cell_starts: PackedInt32Array
var cell_steps: PackedByteArray


# Returns what is wrong with the bytes, if anything.
func read(bytes: PackedByteArray) -> String:
	if bytes.size() < 8 or bytes.slice(0, 4) != "TRMP".to_ascii_buffer():
		return "is empty or damaged"
	if bytes.decode_u32(4) != VERSION:
		return "has format %d, and this add-on reads %d" % [bytes.decode_u32(4), VERSION]
	var blocks: Array[PackedByteArray] = []
	var at := 8
	while at + 4 <= bytes.size():
		var length := bytes.decode_u32(at)
		blocks.append(bytes.slice(at + 4, at + 4 + length))
		at += 4 + length + posmod(-length, 4)
	if blocks.size() != BLOCKS or at != bytes.size():
		return "is cut short"

	var facts := blocks[0].to_float64_array()
	distance = facts[0]
	common_pieces = int(facts[1])
	origin = Vector3(facts[2], facts[3], facts[4])
	overlap = facts[5]
	vertices = _vectors(blocks[1])
	triangles = blocks[2].to_int32_array()
	detail_ranges = blocks[3].to_int32_array()
	detail_from = blocks[4].to_float32_array()
	piece_details = blocks[5].to_int32_array()
	piece_matrix = blocks[6].to_float32_array()
	piece_scale = blocks[7].to_float32_array()
	piece_box = _vectors(blocks[8])
	piece_gates = blocks[9].to_int32_array()
	gate_box = _vectors(blocks[10])
	gate_from = blocks[11].to_float32_array()
	for axis in 3:
		cell_edges.append(blocks[12 + axis].to_float32_array())
	cell_starts = blocks[15].to_int32_array()
	cell_steps = blocks[16]
	return ""


func cell_at(eye: Vector3) -> int:
	var cell := 0
	for axis in 3:
		var edges := cell_edges[axis]
		var index := edges.bsearch(eye[axis], false) - 1
		if index < 0 or index >= edges.size() - 1:
			return NO_CELL
		cell = cell * (edges.size() - 1) + index
	return cell


# What can meet the sky from a cell.
func pieces_of(cell: int) -> PackedInt32Array:
	if cell == NO_CELL:
		return PackedInt32Array(range(piece_scale.size()))
	var pieces := PackedInt32Array(range(common_pieces))
	var piece := 0
	for step in cell_steps.slice(cell_starts[cell], cell_starts[cell + 1]):
		piece += step
		if step != SKIP:
			pieces.append(piece)
	return pieces


# The detail to draw a piece with, or NOT_DRAWN.
func choose(piece: int, eye: Vector3, far: float, zoom: float) -> int:
	var slack := SLACK * distance
	var low := piece_box[2 * piece]
	var high := piece_box[2 * piece + 1]
	if (eye - low).max(high - eye).length() + slack <= far:
		return NOT_DRAWN
	if not _passed(piece_gates[2 * piece], eye, zoom):
		return NOT_DRAWN
	if _passed(piece_gates[2 * piece + 1], eye, zoom):
		return NOT_DRAWN
	var gap := maxf(eye.distance_to(eye.clamp(low, high)) - slack, 0.0)
	var reach := gap / zoom / piece_scale[piece]
	var first := piece_details[2 * piece]
	var detail := first
	for coarser in range(first + 1, first + piece_details[2 * piece + 1]):
		if detail_from[coarser] <= reach:
			detail += 1
	return detail if triangle_count(detail) > 0 else NOT_DRAWN


func box_of(piece: int) -> AABB:
	return AABB(piece_box[2 * piece], piece_box[2 * piece + 1] - piece_box[2 * piece])


func placement_of(piece: int) -> Transform3D:
	var m := piece_matrix.slice(12 * piece, 12 * piece + 12)
	return Transform3D(
		Vector3(m[0], m[4], m[8]),
		Vector3(m[1], m[5], m[9]),
		Vector3(m[2], m[6], m[10]),
		Vector3(m[3], m[7], m[11])
	)


func triangle_count(detail: int) -> int:
	return detail_ranges[4 * detail + 3]


func vertices_of(detail: int) -> PackedVector3Array:
	var first := detail_ranges[4 * detail]
	return vertices.slice(first, first + detail_ranges[4 * detail + 1])


func indices_of(detail: int) -> PackedInt32Array:
	var first := detail_ranges[4 * detail + 2]
	return triangles.slice(3 * first, 3 * (first + triangle_count(detail)))


func _passed(gate: int, eye: Vector3, zoom: float) -> bool:
	var gap := eye.distance_to(eye.clamp(gate_box[2 * gate], gate_box[2 * gate + 1]))
	return maxf(gap - SLACK * distance, 0.0) / zoom >= gate_from[gate]


# Godot 4.3 has no direct conversion, but reads a serialized array of vectors in one call.
static func _vectors(floats: PackedByteArray) -> PackedVector3Array:
	@warning_ignore("integer_division")
	var header := PackedInt32Array([TYPE_PACKED_VECTOR3_ARRAY, floats.size() / 12])
	return bytes_to_var(header.to_byte_array() + floats)

@tool
extends RefCounted
# Works on whole packed arrays at once. A loop in GDScript would take a hundred times as long.

# In bytes. An Image holds no more than 2²⁸ pixels.
const SLAB := 1 << 24


# Copies `width` bytes of each row, from one offset to another, in rows of other lengths.
static func copy(from: Image, start: int, width: int, to: Image, place: int) -> void:
	to.blit_rect(from, Rect2i(start, 0, width, from.get_height()), Vector2i(place, 0))


static func rows(bytes: PackedByteArray, stride: int) -> Image:
	@warning_ignore("integer_division")
	return Image.create_from_data(stride, bytes.size() / stride, false, Image.FORMAT_R8, bytes)


# Copies of `blank`, one for each row of the first field. A field is an array's bytes, which may be
# empty, its stride, and then the `start`, `width` and `place` of copy().
static func interleave(blank: PackedByteArray, fields: Array) -> PackedByteArray:
	@warning_ignore_start("integer_division")
	var count: int = fields[0][0].size() / fields[0][1]
	var all := PackedByteArray()
	for first in range(0, count, SLAB / blank.size()):
		var end := mini(first + SLAB / blank.size(), count)
		var slab := blank.duplicate()
		while slab.size() < (end - first) * blank.size():
			slab += slab.slice(0, (end - first) * blank.size() - slab.size())
		var to := rows(slab, blank.size())
		for field: Array in fields:
			if field[0]:
				var from := rows(field[0].slice(first * field[1], end * field[1]), field[1])
				copy(from, field[2], field[3], to, field[4])
		all.append_array(to.get_data())
	return all


# Of points that are three floats each.
static func bounds(points: PackedByteArray) -> AABB:
	var box := AABB()
	for axis in 3 if points else 0:
		var values := interleave([0, 0, 0, 0], [[points, 12, 4 * axis, 4, 0]]).to_float32_array()
		values.sort()
		box.position[axis] = values[0]
		box.size[axis] = values[-1] - values[0]
	return box


# In single precision, which a build of Godot may not use.
static func bytes_of(points: Variant) -> PackedByteArray:
	var bytes: PackedByteArray = points.to_byte_array()
	if OS.has_feature("double"):
		return PackedFloat32Array(Array(bytes.to_float64_array())).to_byte_array()
	return bytes


# The other way, for to_vector2_array() or to_vector3_array().
static func widened(floats: PackedByteArray) -> PackedByteArray:
	if OS.has_feature("double"):
		return PackedFloat64Array(Array(floats.to_float32_array())).to_byte_array()
	return floats

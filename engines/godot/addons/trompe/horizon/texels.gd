@tool
extends RefCounted
# The records that pulling.gdshaderinc reads, as texels of four floats.

const Columns := preload("columns.gd")
const BYTES := 16
const INSTANCE_BYTES := 4 * BYTES
# Three bytes travel in a float that has this high byte. A GPU may change the bits of other floats.
const WORD := 0x4B000000
const WHITE := WORD | 0xFFFFFF
const OPAQUE := WORD | 0xFF
const MINUS_ONE := -0x40800000


# From three 32-bit integers each.
static func triangles(corners: PackedByteArray) -> PackedByteArray:
	var fields := [[corners, 12, 0, 3, 0], [corners, 12, 4, 3, 4], [corners, 12, 8, 3, 8]]
	return Columns.interleave(_bytes([WORD, WORD, WORD, 0]), fields)


# From arrays that are named and laid out as a horizon file's. The third texel may be left out.
static func vertices(arrays: Dictionary, texels: int) -> PackedByteArray:
	var blank := _bytes([0, 0, 0, 0, MINUS_ONE, 0, WHITE, OPAQUE, 0, 0, 0, WORD])
	var fields := [
		[arrays.vertices, 12, 0, 12, 0],
		[arrays.get("vertex_name"), 4, 0, 4, 12],
		[arrays.get("vertex_uv"), 8, 0, 8, 16],
		[arrays.get("vertex_color"), 4, 0, 3, 24],
		[arrays.get("vertex_color"), 4, 3, 1, 28],
		[arrays.get("vertex_one_sided"), 1, 0, 1, 29],
		[arrays.get("vertex_normal"), 12, 0, 12, 32],
		[arrays.get("vertex_emission"), 4, 0, 3, 44],
	]
	return Columns.interleave(blank.slice(0, texels * BYTES), fields)


# All of a horizon file's.
static func instances(arrays: Dictionary) -> PackedByteArray:
	var fields := [
		[arrays.instance_matrix, 48, 0, 48, 0],
		[arrays.instance_name, 4, 0, 3, 48],
		[arrays.instance_color, 4, 0, 3, 52],
	]
	return Columns.interleave(instance(Transform3D.IDENTITY, 0, Color.WHITE), fields)


# `surface` is from material().
static func instance(
	matrix: Transform3D, name: int, color: Color, surface := Vector2i.ZERO
) -> PackedByteArray:
	var x := matrix.basis.x
	var y := matrix.basis.y
	var z := matrix.basis.z
	var w := matrix.origin
	var rows := PackedFloat32Array([x.x, y.x, z.x, w.x, x.y, y.y, z.y, w.y, x.z, y.z, z.z, w.z])
	var abgr := color.clamp().to_abgr32()
	var words := [WORD | name, WORD | abgr & 0xFFFFFF, WORD | abgr >> 24 | surface.x, surface.y]
	return rows.to_byte_array() + _bytes(words)


# Of a game's own mesh. `finish` is its roughness, specular and metallic. `glow`, from 1 to 255,
# multiplies its emission.
static func material(unlit: bool, finish: Color, glow: int) -> Vector2i:
	return Vector2i(int(unlit) << 8 | glow << 16, WORD | finish.clamp().to_abgr32() & 0xFFFFFF)


# It pads `texels` to whole rows.
static func texture(texels: PackedByteArray, width: int) -> ImageTexture:
	var height := maxi(ceili(texels.size() / float(width * BYTES)), 1)
	texels.resize(width * height * BYTES)
	var image := Image.create_from_data(width, height, false, Image.FORMAT_RGBAF, texels)
	return ImageTexture.create_from_image(image)


static func _bytes(words: PackedInt32Array) -> PackedByteArray:
	return words.to_byte_array()

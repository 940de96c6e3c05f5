@tool
extends RefCounted
# A horizon file, as trompe's docs/format.md describes it.

const Page := preload("page.gd")
const Texels := preload("texels.gd")
const VERSION := 3
const DAMAGED := "is empty or damaged. Bake or export it again."
const OLDER := (
	"has an older format. Open its scene with the plugin on, or run `trompe upgrade FILE` on the "
	+ "horizon file and export that again."
)
const TOO_LARGE := "has over 1 GB of meshes, which no texture holds. Bake it with a larger error."
# In texels: of the texture of meshes, as in pulling.gdshaderinc, and the most that Godot allows.
const WIDTH := 4096
const MOST_ROWS := 16384
# From the file's axes to Godot's.
const Z_UP := Transform3D(Vector3.RIGHT, Vector3.FORWARD, Vector3.UP, Vector3.ZERO)

# What is wrong with the file, if anything, as the end of a sentence. Its distance is then zero.
var fault := ""
var distance := 0.0
# Its `extras.trompe`.
var facts := {}
# Lists of node names, each from the outermost ancestor to the node.
var names := []
# Inflated, by name. Those of the meshes go once uniforms() has uploaded them.
var arrays := {}

var _file: PackedByteArray
var _views: Array
var _binary: int
var _ranges: PackedInt32Array
var _uniforms := {}


func _init(file: PackedByteArray) -> void:
	_file = file
	fault = _read()
	distance = 0.0 if fault else facts.distance


# The share of the far plane by which the horizon begins short of it.
static func overlap_of(error: float) -> float:
	return clampf(0.05 * error, 0.01, 0.4)


# Three rows of four floats.
static func transform_of(m: PackedFloat32Array) -> Transform3D:
	var axes := [0, 1, 2, 3].map(
		func(at: int) -> Vector3: return Vector3(m[at], m[at + 4], m[at + 8])
	)
	return Transform3D(axes[0], axes[1], axes[2], axes[3])


# Its first vertex, first triangle and triangle count.
func mesh(index: int) -> Vector3i:
	return Vector3i(_ranges[4 * index], _ranges[4 * index + 2], _ranges[4 * index + 3])


# A mesh's rows of the whole array `vertices`.
func vertices_of(index: int, vertices: PackedByteArray) -> PackedByteArray:
	var first := _ranges[4 * index]
	return vertices.slice(12 * first, 12 * (first + _ranges[4 * index + 1]))


# What its tiles or its kit give their shaders.
func uniforms() -> Dictionary:
	if _uniforms.is_empty():
		var texels := Texels.triangles(arrays.triangles)
		_uniforms[&"first_vertex"] = texels.size() >> 4
		_uniforms[&"vertex_texels"] = 3 if arrays.vertex_normal or arrays.vertex_emission else 2
		texels.append_array(Texels.vertices(arrays, _uniforms.vertex_texels))
		for key: String in arrays.keys():
			if key == "triangles" or key.begins_with("vert"):
				arrays.erase(key)
		_uniforms[&"meshes"] = Texels.texture(texels, WIDTH)
		_uniforms[&"shared_page"] = Page.texture_of(page(facts.shared_page).read())
		_uniforms[&"emission_scale"] = facts.emission_scale
	return _uniforms.duplicate()


# Yet to be read. It is empty for -1.
func page(index: int) -> Page:
	if index < 0:
		return Page.new(Vector2i.ZERO, [])
	var found: Dictionary = facts.pages[index]
	var streams: Array[PackedByteArray] = [_stream(found.color), _stream(found.emission)]
	return Page.new(page_size(index), streams.slice(0, 2 if streams[1] else 1))


func page_size(index: int) -> Vector2i:
	return Vector2i(facts.pages[index].width, facts.pages[index].height)


func inflate(array: String) -> PackedByteArray:
	var bytes := _stream(facts.arrays[array])
	return bytes.decompress(facts.sizes[array], FileAccess.COMPRESSION_DEFLATE) if bytes else bytes


# The bytes of a buffer view, which may be null.
func _stream(view: Variant) -> PackedByteArray:
	if view == null:
		return PackedByteArray()
	var start: int = _binary + _views[view].get("byteOffset", 0)
	return _file.slice(start, start + _views[view].byteLength)


func _read() -> String:
	if _file.size() < 28 or _file.size() < _file.decode_u32(8):
		return DAMAGED
	_binary = 28 + _file.decode_u32(12)
	var document: Variant = _parsed(_file.slice(20, _binary - 8))
	if not document is Dictionary or "trompe" not in document.get("extras", {}):
		return DAMAGED
	facts = document.extras.trompe
	if facts.version < VERSION:
		return OLDER
	if facts.version > VERSION:
		var numbers := [facts.version, VERSION]
		return "has format %d, and this add-on reads %d. Export the add-on again." % numbers
	_views = document.bufferViews
	if (facts.sizes.triangles + 3 * facts.sizes.vertices) / 12 > WIDTH * MOST_ROWS:
		return TOO_LARGE
	for key: String in facts.arrays:
		arrays[key] = inflate(key)
		if arrays[key].size() != facts.sizes[key]:
			return DAMAGED
	names = _parsed(arrays.names)
	_ranges = arrays.mesh_ranges.to_int32_array()
	return ""


static func _parsed(text: PackedByteArray) -> Variant:
	var parser := JSON.new()
	return parser.data if parser.parse(text.get_string_from_utf8()) == OK else null

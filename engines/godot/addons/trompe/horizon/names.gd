@tool
extends RefCounted
# Which nodes are tinted or hidden, as a texture that the vertex shader reads by each vertex's name.

# As many as tile.gdshaderinc has room for.
const MOST_TINTS := 32
const HIDDEN := 255
const WIDTH := 1024

# What the shaders need of it.
var uniforms := {"has_ranges": false}
# The index of all that has no name.
var nameless: int

var _paths: Array
var _indices_by_name := {}
var _hidden := {}
var _globs := []
var _free: Array[int] = []
# For each name, 0, HIDDEN, or its tint counted from 1.
var _slots := PackedByteArray()
var _texture := ImageTexture.new()
var _is_uploaded := false


# `ranges` holds a box and the end of a visibility range, by node path.
func _init(paths: Array, ranges: Dictionary, to_tiles: Transform3D) -> void:
	for index in paths.size():
		for name: String in paths[index]:
			_indices_by_name.get_or_add(name, []).append(index)
	_paths = paths.duplicate()
	nameless = add([])
	uniforms["names"] = _texture
	if ranges:
		var image := Image.create_empty(WIDTH, _rows(), false, Image.FORMAT_RGBAF)
		for index in paths.size():
			# Each instance of a node is one more node below it.
			var found: Array = ranges.get("/".join(paths[index].slice(0, -1)), [AABB(), 0.0])
			var centre: Vector3 = to_tiles * found[0].get_center()
			@warning_ignore("integer_division")
			image.set_pixel(
				index % WIDTH, index / WIDTH, Color(centre.x, centre.y, centre.z, found[1])
			)
		uniforms.merge({"has_ranges": true, "ranges": ImageTexture.create_from_image(image)}, true)


# Gives the index for a part's names.
func add(path: Array) -> int:
	var index: int = _free.pop_back() if _free else _paths.size()
	_paths.resize(maxi(_paths.size(), index + 1))
	_paths[index] = path
	if _slots.size() <= index:
		_slots.resize(WIDTH * _rows())
		_is_uploaded = false
	_is_uploaded = _is_uploaded and _slots[index] == _slot_of(path)
	_slots[index] = _slot_of(path)
	return index


func remove(index: int) -> void:
	if index != nameless:
		_paths[index] = []
		_free.append(index)


func is_baked(name: String) -> bool:
	return name in _indices_by_name


# Whether any node that the flat look counted on to cover others may be missing.
func hides_any() -> bool:
	return not _hidden.is_empty() or uniforms.has_ranges


func set_hidden(name: String, hidden: bool) -> void:
	if hidden:
		_hidden[name] = true
	else:
		_hidden.erase(name)
	for index: int in _indices_by_name[name]:
		var stays: bool = (
			hidden or _paths[index].any(func(each: String) -> bool: return each in _hidden)
		)
		_slots[index] = HIDDEN if stays else _slot_of(_paths[index])
	_is_uploaded = false


# Whether a glob matches a node or a part.
func matches(glob: String) -> bool:
	return glob == "*" or _paths.any(_is_named.bind(glob))


# Call it before each frame. A later tint wins.
func update(tints: Dictionary) -> void:
	var globs := tints.keys().slice(0, MOST_TINTS) if tints else []
	if globs != _globs:
		_globs = globs
		_repaint()
	if not _is_uploaded:
		_is_uploaded = true
		var image := Image.create_from_data(WIDTH, _rows(), false, Image.FORMAT_R8, _slots)
		if _texture.get_height() == _rows():
			_texture.update(image)
		else:
			_texture.set_image(image)


func _repaint() -> void:
	_slots.fill(0)
	for slot in _globs.size():
		var glob := str(_globs[slot])
		if glob == "*":
			_slots.fill(slot + 1)
		elif "*" in glob or "?" in glob:
			for name: String in _indices_by_name:
				if name.match(glob):
					_paint(name, slot + 1)
		elif is_baked(glob):
			_paint(glob, slot + 1)
	for name: String in _hidden:
		_paint(name, HIDDEN)
	for index in range(nameless, _paths.size()):
		_slots[index] = _slot_of(_paths[index])
	_is_uploaded = false


func _paint(name: String, slot: int) -> void:
	for index: int in _indices_by_name[name]:
		_slots[index] = slot


func _slot_of(path: Array) -> int:
	var slot := _globs.size()
	while slot > 0 and not _is_named(path, str(_globs[slot - 1])):
		slot -= 1
	return slot


func _rows() -> int:
	return ceili(_paths.size() / float(WIDTH))


static func _is_named(path: Array, glob: String) -> bool:
	return glob == "*" or path.any(func(name: String) -> bool: return name.match(glob))

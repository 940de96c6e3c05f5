@tool
extends RefCounted
# Makes a texture of a page's deflated texels, in steps that are each short enough for a frame.
# Its first layer is the colour, and its second the emission, if it has any.

# Of texels at a step: about a third of a millisecond's worth.
const BYTES_PER_STEP := 32768
# In microseconds: with this long to go, a layer is read in one step, which is quicker in all.
const AT_LEISURE := 20_000

var _size: Vector2i
var _streams: Array[PackedByteArray]
var _layers: Array[Image] = []
# Of the layer that is being read.
var _inflater: StreamPeerGZIP
var _next := 0
var _unused := PackedByteArray()
var _rows := 0
# It and its first two halvings. The shader samples no others.
var _levels: Array[PackedByteArray]


func _init(size: Vector2i, streams: Array[PackedByteArray]) -> void:
	_size = size
	_streams = streams


# Call it until it gives true.
func read_step(deadline: int) -> bool:
	if _streams.is_empty():
		return true
	var is_small := 4 * _size.x * _size.y <= BYTES_PER_STEP or _size.x % 4 or _size.y % 4
	if is_small or deadline - Time.get_ticks_usec() > AT_LEISURE:
		_read_whole()
	elif _inflater and _rows == _size.y:
		var quarter := _image(_size / 4, _levels[2], false)
		quarter.generate_mipmaps()
		_levels[0].append_array(_levels[1])
		_levels[0].append_array(quarter.get_data())
		_add_layer(_image(_size, _levels[0], true))
	else:
		_read_strip()
	return false


# All that is left of it, at once. It has no layers if it is damaged.
func read() -> Array[Image]:
	while _streams:
		_read_whole()
	return _layers


# Null for no layers.
static func texture_of(layers: Array[Image]) -> Texture2DArray:
	if layers.is_empty():
		return null
	var texture := Texture2DArray.new()
	texture.create_from_images(layers)
	return texture


func _read_whole() -> void:
	var texels := _streams[0].decompress(4 * _size.x * _size.y, FileAccess.COMPRESSION_DEFLATE)
	if texels.size() != 4 * _size.x * _size.y:
		_refuse()
		return
	var image := _image(_size, texels, false)
	image.generate_mipmaps()
	_add_layer(image)


func _read_strip() -> void:
	if not _inflater:
		_inflater = StreamPeerGZIP.new()
		_inflater.start_decompression(true, BYTES_PER_STEP)
		_next = 0
		_rows = 0
		_levels = [PackedByteArray(), PackedByteArray(), PackedByteArray()]
	var put := _inflater.put_partial_data(_streams[0].slice(_next, _next + BYTES_PER_STEP))
	var count := _inflater.get_available_bytes()
	if put[0] != OK or (put[1] == 0 and count == 0):
		_refuse()
		return
	_next += put[1]
	_unused.append_array(_inflater.get_partial_data(count)[1])
	var rows := mini(4 * floori(_unused.size() / (16.0 * _size.x)), _size.y - _rows)
	if rows:
		var strip := _image(Vector2i(_size.x, rows), _unused.slice(0, 4 * _size.x * rows), false)
		_unused = _unused.slice(4 * _size.x * rows)
		_rows += rows
		for level in _levels.size():
			if level:
				strip.shrink_x2()
			_levels[level].append_array(strip.get_data())


func _add_layer(image: Image) -> void:
	_layers.append(image)
	_streams.pop_front()
	_inflater = null
	_unused.clear()


func _refuse() -> void:
	push_error("trompe: a texture of the horizon is damaged. Bake or export it again.")
	_streams.clear()
	_layers.clear()


static func _image(size: Vector2i, texels: PackedByteArray, has_mipmaps: bool) -> Image:
	return Image.create_from_data(size.x, size.y, has_mipmaps, Image.FORMAT_RGBA8, texels)

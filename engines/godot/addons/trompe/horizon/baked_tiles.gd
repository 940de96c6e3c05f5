@tool
extends "tileset.gd"
# The tiles of a horizon file. As many as there is room for are built as it loads.

const Columns := preload("columns.gd")
const Page := preload("page.gd")
const Source := preload("source.gd")
const BLENDED := 1
const ONE_SIDED := 2
# In instances: a run is added in one step, which must be short enough for a frame.
const LONGEST_RUN := 256

# Whether tiles get the flat look's lists of meshlets.
var builds_sectors := false

var _source: Source
var _ranges: PackedInt32Array
var _pages: PackedInt32Array
var _meshes: PackedInt32Array
var _instances: PackedByteArray
# Of the tile that is being built: the instances that it still lacks, and its page.
var _next := 0
var _end := 0
var _page: Page


func _init(source: Source) -> void:
	_source = source
	uniforms = source.uniforms()
	var arrays := source.arrays
	_ranges = arrays.tile_instances.to_int32_array()
	_pages = arrays.tile_page.to_int32_array()
	_meshes = arrays.instance_mesh.to_int32_array()
	_instances = Texels.instances(arrays)
	var corners := Columns.widened(arrays.tile_box).to_vector3_array()
	var children: PackedInt32Array = arrays.tile_children.to_int32_array()
	for from in arrays.tile_from.to_float32_array() as PackedFloat32Array:
		var tile := Tile.new()
		tile.index = _ahead.size()
		tile.from = from
		tile.low = corners[2 * tile.index]
		tile.high = corners[2 * tile.index + 1]
		tile.blended = arrays.tile_flags[tile.index] & BLENDED
		tile.discards = arrays.tile_flags[tile.index] & ONE_SIDED
		_ahead.append(tile)
	var count := _ahead.size()
	for tile in _ahead:
		var first := children[2 * tile.index]
		tile.children = _ahead.slice(first, first + children[2 * tile.index + 1])
		count -= tile.children.size()
	roots = _ahead.slice(0, count)
	_ahead.reverse()


func count_triangles(tile: Tile) -> int:
	var first := _ranges[2 * tile.index]
	var count := 0
	for mesh in _meshes.slice(first, first + _ranges[2 * tile.index + 1]):
		count += _source.mesh(mesh).z
	return count


func _prepare() -> void:
	_next = _ranges[2 * _tile.index]
	_end = _next + _ranges[2 * _tile.index + 1]
	_page = _source.page(_pages[_tile.index])


func _gather(deadline: int) -> bool:
	if _next == _end:
		return _page.read_step(deadline)
	var first := _next
	var mesh := _meshes[first]
	var end := mini(_end, first + LONGEST_RUN)
	while _next < end and _meshes[_next] == mesh:
		_next += 1
	# A meshlet may draw a few triangles of the next sector's too, which would be blended twice.
	var has_sectors := builds_sectors and not _tile.blended
	_batch.add_run(
		_source.mesh(mesh),
		_instances.slice(Texels.INSTANCE_BYTES * first, Texels.INSTANCE_BYTES * _next),
		_source.arrays.instance_sectors.slice(first, _next) if has_sectors else PackedByteArray()
	)
	return false


func _finish(_more := {}, _bytes := 0) -> void:
	super({&"own_page": _page.upload()}, _page.size_in_bytes)
	_page = null

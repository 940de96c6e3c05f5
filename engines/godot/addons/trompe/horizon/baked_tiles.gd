@tool
extends "tileset.gd"
# The tiles of a horizon file. As many as there is room for are built as it loads.

const Columns := preload("columns.gd")
const Page := preload("page.gd")
const Pool := preload("pool.gd")
const Source := preload("source.gd")
const Texels := preload("texels.gd")
const BLENDED := 1
const ONE_SIDED := 2
# In instances: a run is added in one step, which must be short enough for a frame.
const LONGEST_RUN := 256
# Of all pages in the pool. They then fit into 4096 by 4096.
const POOLED_TEXELS := 6_000_000

# Of all leaves in the pool, which is the most that it can draw. A draw call costs a phone about as
# much as 20,000 triangles do, and the pool saves a dozen.
static var pooled_triangles := 40_000

# Whether tiles get the flat look's lists of meshlets.
var builds_sectors := false

var _source: Source
var _ranges: PackedInt32Array
var _pages: PackedInt32Array
var _meshes: PackedInt32Array
var _instances: PackedByteArray
var _pool: Pool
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
		_ahead.append(tile)
	var count := _ahead.size()
	for tile in _ahead:
		var first := children[2 * tile.index]
		tile.children = _ahead.slice(first, first + children[2 * tile.index + 1])
		count -= tile.children.size()
	roots = _ahead.slice(0, count)
	_fill_pool()
	_ahead.reverse()


func drawn_for(tiles: Array[Tile]) -> Array[Tile]:
	return _pool.merged(tiles)


func count_triangles(tile: Tile) -> int:
	var first := _ranges[2 * tile.index]
	var count := 0
	for mesh in _meshes.slice(first, first + _ranges[2 * tile.index + 1]):
		count += _source.mesh(mesh).z
	return count


# With as many whole trees as it has room for.
func _fill_pool() -> void:
	var members: Array[Tile] = []
	var pages := {}
	var triangles := 0
	for root in roots:
		var tree := root.tree()
		var more_pages := pages.duplicate()
		var more_triangles := triangles
		for tile in tree:
			if tile.children.is_empty() and more_triangles < pooled_triangles:
				more_triangles += count_triangles(tile)
			var page := _pages[tile.index]
			if page >= 0:
				more_pages[page] = _source.page_size(page).x * _source.page_size(page).y
		var texels: int = more_pages.values().reduce(func(a: int, b: int) -> int: return a + b, 0)
		var is_blended := tree.any(func(tile: Tile) -> bool: return tile.blended)
		if not is_blended and more_triangles < pooled_triangles and texels <= POOLED_TEXELS:
			members.append_array(tree)
			pages = more_pages
			triangles = more_triangles
	_pool = Pool.new(_source, pages.keys())
	for tile in members:
		_begin(tile)
		_batch.page_place = _pool.places.get(_pages[tile.index], _batch.page_place)
		while _next < _end:
			_add_run()
		_pool.batches[tile] = _batch
		tile.is_current = true
	_tile = null
	_ahead = _ahead.filter(func(tile: Tile) -> bool: return not tile.is_current)


func _prepare() -> void:
	_batch.discards = _source.arrays.tile_flags[_tile.index] & ONE_SIDED
	_next = _ranges[2 * _tile.index]
	_end = _next + _ranges[2 * _tile.index + 1]
	_page = _source.page(_pages[_tile.index])


func _gather(deadline: int) -> bool:
	if _next == _end:
		return _page.read_step(deadline)
	_add_run()
	return false


func _add_run() -> void:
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


func _finish(_own: Texture2DArray = null) -> void:
	super(Page.texture_of(_page.read()))
	_page = null

@tool
extends RefCounted
# Tiles so light that a view draws all that it has selected of them in one call, with no culling.
# Their pages are packed into one.

const Batch := preload("batch.gd")
const Source := preload("source.gd")
const Tile := preload("tile.gd")
# In texels. Pages lie on a grid, so that the two halvings that are sampled stay apart.
const GRID := 4

# By tile.
var batches := {}
# By a page's index: its Batch.page_place.
var places := {}

var _page: Texture2DArray
var _merged: Tile
var _merged_from := []


func _init(source: Source, pages: Array) -> void:
	if pages.is_empty():
		return
	var sizes := pages.map(source.page_size)
	var cells := sizes.map(
		func(size: Vector2) -> Vector2: return (size / GRID).ceil() + 2 * Vector2.ONE
	)
	var packed := Geometry2D.make_atlas(cells)
	var whole := Vector2(packed.size * GRID)
	var layers: Array[Image] = []
	for at in pages.size():
		var place := Rect2((packed.points[at] + Vector2.ONE) * GRID, sizes[at])
		var offset := place.position / whole
		var scale := place.size / whole
		places[pages[at]] = PackedFloat32Array([offset.x, offset.y, scale.x, scale.y])
		var read := source.page(pages[at]).read()
		for layer in read.size():
			if layer == layers.size():
				layers.append(
					Image.create_empty(int(whole.x), int(whole.y), true, Image.FORMAT_RGBA8)
				)
			_put(read[layer], layers[layer], place.position)
	for layer in layers:
		layer.generate_mipmaps()
	_page = Source.Page.texture_of(layers)


# The same tiles, with one in the place of all that are in the pool.
func merged(tiles: Array[Tile]) -> Array[Tile]:
	var pooled := tiles.filter(func(tile: Tile) -> bool: return tile in batches)
	if pooled.is_empty():
		return tiles
	if pooled != _merged_from:
		_merged_from = pooled
		var batch := Batch.new()
		for tile: Tile in pooled:
			batch.append(batches[tile])
		_merged = Tile.new()
		_merged.is_pool = true
		_merged.fill(batch, _page)
	var drawn := tiles.filter(func(tile: Tile) -> bool: return tile not in batches)
	drawn.append(_merged)
	return drawn


# With a copy of its rim all round it, which stands in for clamping.
static func _put(page: Image, whole: Image, corner: Vector2i) -> void:
	for x: Array in _spans(page.get_width()):
		for y: Array in _spans(page.get_height()):
			whole.blit_rect(page, Rect2i(x[0], y[0], x[1], y[1]), corner + Vector2i(x[2], y[2]))


# Each is from where, how long, and to where.
static func _spans(side: int) -> Array:
	return [[0, GRID, -GRID], [0, side, 0], [side - GRID, GRID, side]]

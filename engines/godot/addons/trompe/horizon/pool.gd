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
	var cells := sizes.map(func(size: Vector2) -> Vector2: return (size / GRID).ceil())
	var packed := Geometry2D.make_atlas(cells)
	var whole := Vector2(packed.size * GRID)
	var layers: Array[Image] = []
	for at in pages.size():
		var place := Rect2(packed.points[at] * GRID, sizes[at])
		var offset := place.position / whole
		var scale := place.size / whole
		places[pages[at]] = PackedFloat32Array([offset.x, offset.y, scale.x, scale.y])
		var read := source.page(pages[at]).read()
		for layer in read.size():
			if layer == layers.size():
				layers.append(
					Image.create_empty(int(whole.x), int(whole.y), true, Image.FORMAT_RGBA8)
				)
			layers[layer].blit_rect(read[layer], Rect2(Vector2.ZERO, place.size), place.position)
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

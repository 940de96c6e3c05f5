@tool
extends RefCounted
# A node in a tree of tiles: a coarser picture of all its children.

const Batch := preload("batch.gd")
const Texels := preload("texels.gd")
const Tile := preload("tile.gd")

var index := 0
var low := Vector3.ZERO
var high := Vector3.ZERO
# The distance from its box at which it is good enough.
var from := 0.0
var children: Array[Tile] = []
var blended := false
# Whether it stands for the tiles of a pool, and has no box.
var is_pool := false

# Whether it is built, and nothing in it has been edited since.
var is_current := false
# Once it is built: its textures, its lists of meshlets as Batch.finish() gives them, and whether
# it needs the shader that discards.
var uniforms := {}
var lists: Array[Vector2i] = []
var discards := false
var size_in_bytes := 0
# How many tiles had been built when a view last needed it.
var last_used := 0


# Uploads the batch. With no `page`, the tileset's is used.
func fill(batch: Batch, page: Texture2DArray) -> void:
	discards = batch.discards
	lists = batch.finish()
	uniforms = {&"batch": Texels.texture(batch.texels, Batch.WIDTH)}
	size_in_bytes = batch.texels.size()
	is_current = true
	if page:
		uniforms[&"own_page"] = page
		# Four bytes a texel, and a third more for mipmaps.
		size_in_bytes += int(16 / 3.0 * page.get_width() * page.get_height() * page.get_layers())


# It and all below it.
func tree() -> Array[Tile]:
	var found: Array[Tile] = [self]
	for tile in found:
		found.append_array(tile.children)
	return found

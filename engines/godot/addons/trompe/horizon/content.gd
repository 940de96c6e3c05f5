@tool
extends RefCounted
# All that one Horizon3D holds, whoever looks at it: a bake's tiles, and the game's parts.

const BakedTiles := preload("baked_tiles.gd")
const Data := preload("../horizon_data.gd")
const Look := preload("look.gd")
const Names := preload("names.gd")
const Parts := preload("../parts/parts.gd")
const Source := preload("source.gd")
const Tileset := preload("tileset.gd")
# In microseconds from the start of the horizon's frame: no new step of building starts after these.
const BUDGET := 700
const BUDGET_OF_PARTS := 1200
# In microseconds: the shortest time that is worth building for.
const LEAST := 150
# In microseconds: how long the first frame may read parts, and then build tiles.
const LOADING := 250_000

# Those of the node's `data` and `kit` that can be read, and whether all of them are lit.
var bakes: Array[Data] = []
var has_color := true
var tilesets: Array[Tileset] = []
var names: Names
# The share of the far plane by which the horizon begins short of it.
var overlap := Source.overlap_of(2.0)
# Null until the game gives one.
var parts: Parts

var _baked: BakedTiles
var _is_loading := true
var _began := 0
var _has_skipped := false
var _tiles_to_node := Transform3D.IDENTITY


# Either may be null.
func _init(data: Data, kit: Data) -> void:
	for each: Data in [data, kit]:
		if each and each.get_distance() > 0.0:
			bakes.append(each)
			has_color = has_color and each._source().facts.lit
	if data not in bakes:
		names = Names.new([], {}, Transform3D.IDENTITY)
		return
	var source := data._source()
	var origin: Array = source.facts.origin
	var to_level := Source.Z_UP.translated_local(Vector3(origin[0], origin[1], origin[2]))
	_tiles_to_node = data._level_to_node * to_level
	overlap = Source.overlap_of(source.facts.error)
	names = Names.new(source.names, data._ranges, to_level.affine_inverse())
	if source.arrays.tile_from:
		_baked = BakedTiles.new(source)
		_baked.uniforms["finish"] = data._typical_finish()
		if data._finishes:
			var rows := roundi(data._finishes.size() / 4.0 / Names.WIDTH)
			var image := Image.create_from_data(
				Names.WIDTH, rows, false, Image.FORMAT_RGBA8, data._finishes
			)
			_baked.uniforms["finishes"] = ImageTexture.create_from_image(image)
		tilesets.append(_baked)


# Call it before the views' updates in each frame. `far` is the camera's, or zero.
func begin_frame(horizon: Node3D, far: float) -> void:
	_began = Time.get_ticks_usec()
	if _baked:
		_baked.placement = horizon.global_transform * _tiles_to_node
		_baked.builds_sectors = Look.is_flat_for(horizon, horizon.lit and has_color)
	if parts:
		parts.place(horizon.global_transform, far)
		if _is_loading:
			parts.preload_until(_began + LOADING)
	_is_loading = false


# Call it after them. It builds in the time that they have left.
func end_frame(horizon: Node3D) -> void:
	var left := _began + (BUDGET_OF_PARTS if parts else BUDGET) - Time.get_ticks_usec()
	# However slow the machine, some work is done in every other frame.
	_has_skipped = left < LEAST and not _has_skipped
	if _baked and not _has_skipped:
		_baked.build(maxi(_began + BUDGET, Time.get_ticks_usec() + LEAST))
	if parts and not _has_skipped:
		parts.work(maxi(_began + BUDGET_OF_PARTS, Time.get_ticks_usec() + LEAST))
	names.update(horizon.tints)


func count_pending() -> int:
	var count := parts.count_pending() if parts else 0
	for tileset in tilesets:
		count += tileset.count_pending()
	return count

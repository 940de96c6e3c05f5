@tool
extends RefCounted
# The tiles that one eye draws and waits for, by the rule in trompe's docs/format.md.

const Selection := preload("selection.gd")
const Tile := preload("tile.gd")
const Tileset := preload("tileset.gd")
const HYSTERESIS := 1.05
# A tile that is out of view is built as if it were this many times as far off.
const OUT_OF_VIEW := 4.0

# In the tiles' frame. The view is a cone, of this half angle.
var eye: Vector3
var ahead: Vector3
var half_angle: float
var zoom: float

# The tileset's, at the time.
var revision: int
# To draw.
var tiles: Array[Tile] = []
# To build, the most urgent last.
var wanted: Array[Tile] = []
# Of those wanted: the ones that nothing stands in for, or that are drawn as before an edit.
var overdue: Array[Tile] = []
# All that it would draw if they were built, and their stand-ins.
var needed: Array[Tile] = []

var _refined := {}
var _refined_before := {}
var _drawn_before := {}
var _urgency := {}
var _stand_ins: bool


# `drawn` has the tiles on the screen for its keys.
func select(tileset: Tileset, before: Selection, drawn: Dictionary, stand_ins: bool) -> void:
	_refined_before = before._refined if before else {}
	_drawn_before = drawn
	revision = tileset.revision
	_stand_ins = stand_ins and tileset.builds_stand_ins
	for root in tileset.roots:
		_visit(root, INF)
		if tileset.builds_stand_ins and not root.is_current:
			_urgency[root] = -1.0
	for tile in tiles:
		if not tile.is_current:
			overdue.append(tile)
	for tile in overdue if not tileset.builds_stand_ins else []:
		_urgency[tile] = -1.0
	needed.append_array(tiles)
	wanted.assign(_urgency.keys())
	wanted.sort_custom(func(a: Tile, b: Tile) -> bool: return _urgency[a] > _urgency[b])
	_refined_before = {}
	_drawn_before = {}


# Gives whether what it adds to `tiles` covers the tile.
func _visit(tile: Tile, parent_from: float) -> bool:
	var distance := eye.distance_to(eye.clamp(tile.low, tile.high))
	if zoom > 1.0 and _is_in_view(tile):
		distance /= zoom
	if (
		distance >= tile.from * HYSTERESIS
		or tile.children.is_empty()
		or (distance >= tile.from and not _refined_before.has(tile))
	):
		needed.append(tile)
		if tile.is_current:
			tiles.append(tile)
			return true
		_ask_for(tile, distance, parent_from)
		if _keep(tile):
			return true
		overdue.append(tile)
		return false
	_refined[tile] = true
	var first := tiles.size()
	var first_overdue := overdue.size()
	var is_covered := true
	for child in tile.children:
		is_covered = _visit(child, tile.from) and is_covered
	if not is_covered and _can_draw(tile):
		tiles.resize(first)
		overdue.resize(first_overdue)
		tiles.append(tile)
		return true
	# An only child takes no longer to build than its parent would.
	if not is_covered and _stand_ins and tile.children.size() > 1:
		needed.append(tile)
		_ask_for(tile, distance, parent_from)
	return is_covered


# Until it is built: what it held before an edit, or the finer tiles that were drawn in its place.
func _keep(tile: Tile) -> bool:
	if _can_draw(tile):
		tiles.append(tile)
		return true
	if not _refined_before.has(tile):
		return false
	_refined[tile] = true
	var is_covered := true
	for child in tile.children:
		is_covered = _keep(child) and is_covered
	return is_covered


func _can_draw(tile: Tile) -> bool:
	return tile.is_current or _drawn_before.has(tile)


# First come those whose stand-in is the most wrong.
func _ask_for(tile: Tile, distance: float, parent_from: float) -> void:
	var share := (distance + tile.from) / parent_from
	_urgency[tile] = share if _is_in_view(tile) else share * OUT_OF_VIEW


func _is_in_view(tile: Tile) -> bool:
	var toward := (tile.low + tile.high) / 2.0 - eye
	var sine := tile.low.distance_to(tile.high) / 2.0 / toward.length()
	return not sine < 1.0 or ahead.angle_to(toward) - asin(sine) < half_angle

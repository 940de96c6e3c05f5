@tool
extends "../horizon/tileset.gd"
# A quadtree that merges parts into tiles. An edit rebuilds only the tiles on the screen that hold
# it.

const Merger := preload("merger.gd")
const Piece := preload("piece.gd")
# In far planes. Wider leaves would draw fine LODs too far out, and narrower ones take more draw
# calls. A leaf's LODs will do from one far plane, and that doubles with each level.
const LEAF_WIDTH := 1.4
# The roots are 2 to this power leaves wide.
const TOP := 5
# A tile that would be larger is left to its children: an edit uploads it again, in one frame.
const MOST_BYTES := 4 << 20


class Cell:
	extends Tile
	# Across, across, and its level above the leaves.
	var place: Vector3i
	# Of a leaf: its pieces by their part's key, and all those as a Batch for each level.
	var pieces := {}
	var merged := {}


var _far: float
var _is_blended: bool
var _cells := {}
# By key: the leaves that hold a part.
var _leaves_of := {}
# The leaves that were edited since tidy().
var _edited := {}
# Those that the tile that is being built still lacks.
var _leaves: Array[Cell] = []
# The leaf that is being merged. That goes on if an edit of another interrupts the tile.
var _leaf: Cell
var _merger: Merger


func _init(far: float, is_blended: bool) -> void:
	_far = far
	_is_blended = is_blended
	builds_stand_ins = false
	upload_time = 500


# The leaf that a point is in.
static func place_of(point: Vector3, far: float) -> Vector3i:
	var middle := point / (LEAF_WIDTH * far)
	return Vector3i(floori(middle.x), floori(middle.y), 0)


# Replaces a key's pieces, which are listed by place_of(). Call interrupt() before the next build.
func put(key: Variant, pieces: Dictionary) -> void:
	var old: Array = _leaves_of.get(key, [])
	for leaf: Cell in old:
		leaf.pieces.erase(key)
	var leaves := {}
	for place: Vector3i in pieces:
		var leaf := _cell(place)
		leaf.pieces[key] = pieces[place]
		for piece: Piece in pieces[place]:
			leaf.low = leaf.low.min(piece.box.position)
			leaf.high = leaf.high.max(piece.box.end)
		leaves[leaf] = true
	_leaves_of[key] = leaves.keys()
	if leaves.is_empty():
		_leaves_of.erase(key)
	for leaf: Cell in old + leaves.keys():
		_edited[leaf] = true
		leaf.merged.clear()
		_merger = null if leaf == _leaf else _merger
		var cell := leaf
		while cell:
			cell.is_current = false
			cell.low = cell.low.min(leaf.low)
			cell.high = cell.high.max(leaf.high)
			cell = _cells.get(_above(cell.place))


func shows_edits() -> bool:
	for selection: RefCounted in _selections.values():
		if selection.overdue or selection.revision != revision:
			return false
	return true


# Once the edits are shown: drops empty cells, and fits the others' boxes to what is left.
func tidy() -> void:
	for cell: Cell in _edited:
		if cell.pieces:
			continue
		interrupt()
		while cell:
			var parent: Cell = _cells.get(_above(cell.place))
			cell.low = Vector3.INF
			cell.high = -Vector3.INF
			for child in cell.children:
				cell.low = cell.low.min(child.low)
				cell.high = cell.high.max(child.high)
			if cell.children.is_empty():
				(parent.children if parent else roots).erase(cell)
				_cells.erase(cell.place)
				_release(cell)
			cell = parent
	_edited.clear()


func _cell(place: Vector3i) -> Cell:
	if place not in _cells:
		var cell := Cell.new()
		cell.place = place
		cell.low = Vector3.INF
		cell.high = -Vector3.INF
		cell.from = _far * (1 << place.z)
		cell.blended = _is_blended
		_cells[place] = cell
		(roots if place.z == TOP else _cell(_above(place)).children).append(cell)
	return _cells[place]


func _prepare() -> void:
	for cell: Cell in _tile.tree():
		if cell.pieces:
			_leaves.append(cell)


# A leaf keeps its pieces merged, so a large tile is rebuilt at little more than the cost of a copy.
func _gather(_deadline: int) -> bool:
	if _merger:
		if _merger.step():
			_leaf.merged[_merger.level] = _merger.batch
			_leaf.merged.erase(_merger.level + 2)
			_leaf.merged.erase(_merger.level - 2)
			_merger = null
		return false
	if _leaves.is_empty():
		return true
	var merged: Batch = _leaves[-1].merged.get(_tile.place.z)
	if not merged:
		_leaf = _leaves[-1]
		_merger = Merger.new(_leaf.pieces.values(), _tile.place.z, _tile.from)
	elif _tile.children and _batch.texels.size() + merged.texels.size() > MOST_BYTES:
		_tile.from = INF
		interrupt()
	else:
		_batch.append(merged)
		_leaves.pop_back()
	return false


# Nothing more is built until the views have selected again.
func interrupt() -> void:
	_tile = null
	_leaves.clear()
	_wanted.clear()
	revision += 1


static func _above(place: Vector3i) -> Vector3i:
	return Vector3i(place.x >> 1, place.y >> 1, place.z + 1)

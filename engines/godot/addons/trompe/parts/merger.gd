@tool
extends RefCounted
# Makes a Batch of pieces, in steps that are each short enough for a frame.

const Batch := preload("../horizon/batch.gd")
const Piece := preload("piece.gd")
const Shape := preload("shape.gd")
# Each is about a tenth of a millisecond's worth.
const PIECES_PER_STEP := 64
const RUNS_PER_STEP := 8
const BYTES_PER_STEP := 100_000

var batch := Batch.new()
var level: int

var _distance: float
var _pieces: Array[Piece] = []
# By a shape's id and a LOD: that shape, and the instances.
var _runs := {}


# Each piece in `lists` gets the coarsest LOD that will do from `distance`.
func _init(lists: Array, p_level: int, distance: float) -> void:
	level = p_level
	_distance = distance
	for pieces: Array in lists:
		_pieces.append_array(pieces)


# Call it until it gives true.
func step() -> bool:
	if _pieces:
		for piece: Piece in _pieces.slice(-PIECES_PER_STEP):
			var shape := piece.shape
			var lod := maxi(shape.distances.bsearch(_distance / piece.stretch, false) - 1, 0)
			var key := Vector2i(shape.id, lod)
			if _runs.has(key):
				_runs[key][1].append_array(piece.instances)
			else:
				_runs[key] = [shape, piece.instances.duplicate()]
		_pieces.resize(maxi(_pieces.size() - PIECES_PER_STEP, 0))
		return false
	var most := batch.texels.size() + BYTES_PER_STEP
	var done := []
	for key: Vector2i in _runs:
		var shape: Shape = _runs[key][0]
		batch.texels.append_array(shape.texels)
		batch.discards = batch.discards or shape.discards
		batch.add_run(shape.lods[key.y], _runs[key][1])
		done.append(key)
		if done.size() == RUNS_PER_STEP or batch.texels.size() > most:
			break
	for key: Vector2i in done:
		_runs.erase(key)
	return _runs.is_empty()

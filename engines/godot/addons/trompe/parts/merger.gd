@tool
extends RefCounted
# Makes a Batch of pieces, in steps that are each short enough for a frame.

const Batch := preload("../horizon/batch.gd")
const Piece := preload("piece.gd")
const Shape := preload("shape.gd")
# About a tenth of a millisecond's worth.
const PIECES_PER_STEP := 64

var batch := Batch.new()
var level: int

var _distance: float
var _pieces: Array[Piece] = []
# By shape: the instances of each of its LODs.
var _runs := {}


# Each piece in `lists` gets the coarsest LOD that will do from `distance`.
func _init(lists: Array, p_level: int, distance: float) -> void:
	level = p_level
	_distance = distance
	for pieces: Array in lists:
		_pieces.append_array(pieces)


# Call it until it gives true.
func step() -> bool:
	for count in mini(PIECES_PER_STEP, _pieces.size()):
		var piece: Piece = _pieces.pop_back()
		var shape := piece.shape
		if not _runs.has(shape):
			_runs[shape] = shape.lods.map(func(_lod: Vector3i) -> Variant: return PackedByteArray())
		var lod := maxi(shape.distances.bsearch(_distance / piece.stretch, false) - 1, 0)
		_runs[shape][lod].append_array(piece.instances)
	if _pieces:
		return false
	for shape: Shape in _runs:
		batch.texels.append_array(shape.texels)
		batch.discards = batch.discards or shape.discards
		for lod in shape.lods.size():
			if _runs[shape][lod]:
				batch.add_run(shape.lods[lod], _runs[shape][lod])
		_runs.erase(shape)
		break
	return _runs.is_empty()

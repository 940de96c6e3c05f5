@tool
extends RefCounted
# The models of a baked kit.

const Columns := preload("../horizon/columns.gd")
const Shape := preload("shape.gd")
const Source := preload("../horizon/source.gd")
# Of a model's size: how far its bounds may be from those of a mesh that it stands for.
const TOLERANCE := 0.15

# By name: a list of shapes, each with its matrix in the tiles' frame.
var models := {}

var _source: Source
# While it is read.
var _vertices: PackedByteArray
var _discards: bool
var _shapes := {}


# `source` may be null.
func _init(source: Source) -> void:
	_source = source
	if not source:
		return
	_vertices = source.inflate("vertices")
	_discards = source.inflate("vertex_one_sided").has(255)
	for name: String in source.facts.kit.models:
		models[name] = source.facts.kit.models[name].map(_placed)
	_vertices.clear()
	# Godot changes some characters of a node's name as it imports it.
	for name: String in models.keys():
		models.get_or_add(name.validate_node_name(), models[name])


# The first of these models that has about these bounds, in Godot's axes. Or else null.
func model_like(names: Array, box: AABB) -> Variant:
	var wanted := Source.Z_UP.inverse() * box
	for name: String in names:
		var pieces: Array = models.get(name, [])
		if pieces:
			var found: AABB = pieces[0][1] * pieces[0][0].box
			for piece: Array in pieces:
				found = found.merge(piece[1] * piece[0].box)
			var gap := maxf(
				found.position.distance_to(wanted.position), found.end.distance_to(wanted.end)
			)
			if gap <= TOLERANCE * wanted.size.length():
				return pieces
	return null


func _placed(piece: Dictionary) -> Array:
	if piece.shape not in _shapes:
		var facts: Dictionary = _source.facts.kit.shapes[piece.shape]
		var shape := Shape.new()
		shape.lods.assign(facts.meshes.map(_source.mesh))
		shape.distances = PackedFloat32Array(facts.distances)
		shape.box = Columns.bounds(_source.vertices_of(facts.meshes[0], _vertices))
		shape.discards = _discards
		_shapes[piece.shape] = shape
	return [_shapes[piece.shape], Source.transform_of(piece.matrix)]

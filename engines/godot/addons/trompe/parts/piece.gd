@tool
extends RefCounted
# A part's copies of one shape that lie in one leaf and share a LOD, in the tiles' frame.

const Shape := preload("shape.gd")
const Texels := preload("../horizon/texels.gd")

var shape: Shape
var instances := PackedByteArray()
# The most that any of them is stretched.
var stretch := 0.0
var box: AABB


func add(matrix: Transform3D, name: int, color: Color, p_stretch: float, p_box: AABB) -> void:
	box = box.merge(p_box) if instances else p_box
	stretch = maxf(stretch, p_stretch)
	color = shape.color * Color(color, 1.0)
	instances.append_array(Texels.instance(matrix, name, color, shape.material))

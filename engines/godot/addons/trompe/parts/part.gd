@tool
extends RefCounted
# What a game gave to set_part(): noted at once, and then read a placement at a time.

const Drawable := preload("../scene/drawable.gd")
const Geometry := preload("../scene/geometry.gd")
const Kit := preload("kit.gd")
const Lens := preload("../lens.gd")
const OwnShapes := preload("own_shapes.gd")
const PartTiles := preload("part_tiles.gd")
const Piece := preload("piece.gd")
const Shape := preload("shape.gd")
const Source := preload("../horizon/source.gd")
const MOST_PLACEMENTS := 4096
# Of meshes that are not in the kit. They have no LODs, so each is drawn however far off it is.
const MOST_TRIANGLES := 20_000
# As a logarithm: copies whose sizes differ by less than a quarter may share the larger one's LOD.
const LIKE_IN_SIZE := 0.22
# In far planes: what lies this near to a placement goes into its leaf, so that an edit touches few.
const TOGETHER := 0.75
const USAGE := (
	"it must be a Node3D, a Mesh, a model's name, or an array of [name, transform] "
	+ "or [name, transform, color]"
)

# For tints.
var names := []
# Once it is begun.
var name_index := -1
# The opaque ones and the blended ones, as PartTiles.put() takes them.
var pieces := [{}, {}]
var own_triangles := 0
# Why it cannot be drawn, if so.
var fault := ""

# Each is a model's name or a Drawable, a transform in the horizon's frame, and perhaps a colour.
var _placements := []
var _placement: Transform3D
var _to_horizon: Transform3D
var _next := 0
var _far: float
# While it is read: its pieces by shape, leaf and size.
var _alike := {}
# The placement that chose the latest leaf.
var _anchor := Vector3.INF
var _leaf: Vector3i


func _init(given: Variant, placement: Transform3D, horizon: Node3D) -> void:
	_placement = placement
	if typeof(given) == TYPE_OBJECT and not is_instance_valid(given):
		fault = "it has been freed"
	elif given is String or given is StringName:
		names.append(String(given))
		_placements = [[given, Transform3D.IDENTITY]]
	elif given is Array:
		_placements = given.duplicate(true) if given.size() <= MOST_PLACEMENTS else given
	elif given is Mesh:
		_placements = [[Drawable.new(null, given), Transform3D.IDENTITY]]
	elif given is Node3D:
		names.append(String(given.name))
		var is_placed: bool = given.is_inside_tree() and horizon.is_inside_tree()
		_to_horizon = horizon.global_transform.affine_inverse() if is_placed else Transform3D()
		_note(given, given.transform)
	else:
		fault = USAGE
	if _placements.size() > MOST_PLACEMENTS:
		fault = "it places more than %d meshes. Split it into several parts" % MOST_PLACEMENTS


func rewind() -> void:
	_next = 0
	_anchor = Vector3.INF
	name_index = -1
	pieces = [{}, {}]
	_alike.clear()
	own_triangles = 0


# Gives whether it is read to its end.
func read(kit: Kit, shapes: OwnShapes, far: float, deadline: int) -> bool:
	_far = far
	var to_tiles := Source.Z_UP.inverse() * _placement
	while not fault and _next < _placements.size():
		if Time.get_ticks_usec() >= deadline:
			return false
		var next: Variant = _placements[_next]
		_next += 1
		if not _is_placement(next):
			fault = USAGE
			break
		var matrix: Transform3D = to_tiles * next[1] * Source.Z_UP
		var color: Color = next[2] if next.size() > 2 else Color.WHITE
		if not matrix.is_finite():
			fault = "a transform in it is not finite"
		elif next[0] is Drawable:
			_read_mesh(next[0], matrix, color, kit, shapes)
		elif next[0] in kit.models:
			_place(kit.models[next[0]], matrix, color)
		else:
			fault = "no model in the horizon's kit is named '%s'" % next[0]
	_alike.clear()
	return true


# `placement` is for a node that is not in the tree.
func _note(node: Node, placement: Transform3D) -> void:
	if node is Node3D and node.is_inside_tree():
		placement = _to_horizon * node.global_transform
	if (
		Geometry.draws(node)
		and Geometry.is_readable(node)
		and not Geometry.casts_shadows_only(node)
	):
		for drawable in Geometry.drawables_of(node):
			var tinted := drawable.instance_colors and drawable.materials.any(_uses_vertex_colors)
			drawable.node = null
			for index in mini(drawable.instances.size(), MOST_PLACEMENTS + 1):
				var color := drawable.instance_colors[index] if tinted else Color.WHITE
				_placements.append([drawable, placement * drawable.instances[index], color])
	for child in node.get_children(true):
		if (
			_placements.size() > MOST_PLACEMENTS
			or child is Viewport
			or child.is_in_group(&"trompe_ignore")
		):
			continue
		if not child is Node3D:
			_note(child, Transform3D.IDENTITY)
		elif child.visible:
			_note(child, child.transform if child.top_level else placement * child.transform)


func _read_mesh(
	drawable: Drawable, matrix: Transform3D, color: Color, kit: Kit, shapes: OwnShapes
) -> void:
	var mesh := drawable.mesh
	var model: Variant = kit.model_like(drawable.model_names, mesh.get_aabb())
	if model != null:
		_place(model, matrix, color)
		return
	for surface in mini(drawable.materials.size(), mesh.get_surface_count()):
		var material := drawable.materials[surface]
		var count := OwnShapes.count_triangles(mesh, surface)
		var shape := shapes.shape_of(mesh, surface, material) if count <= MOST_TRIANGLES else null
		own_triangles += shape.own_triangles if shape else count * int(count > MOST_TRIANGLES)
		if own_triangles > MOST_TRIANGLES:
			fault = (
				"it has over %d triangles that are not in the kit. " % MOST_TRIANGLES
				+ "Give a coarser copy, or bake its meshes as a kit"
			)
		elif shape and not shape.box.is_finite():
			fault = "a vertex in it is not finite"
		elif shape and shape.own_triangles:
			_place([[shape, Transform3D.IDENTITY]], matrix, color)


func _place(model: Array, matrix: Transform3D, color: Color) -> void:
	for placed: Array in model:
		var shape: Shape = placed[0]
		var placement: Transform3D = matrix * placed[1]
		var box := placement * shape.box
		var stretch := Lens.unit_of(placement)
		if not box.get_center().distance_to(_anchor) < TOGETHER * _far:
			_anchor = box.get_center()
			_leaf = PartTiles.place_of(_anchor, _far)
		var size := roundi(log(maxf(stretch, 1e-9)) / LIKE_IN_SIZE)
		var key := Vector4i(_leaf.x, _leaf.y, size, shape.id)
		var piece: Piece = _alike.get(key)
		if not piece:
			piece = Piece.new()
			piece.shape = shape
			_alike[key] = piece
			pieces[int(shape.is_blended)].get_or_add(_leaf, []).append(piece)
		piece.add(placement, name_index, color, stretch, box)


static func _uses_vertex_colors(material: Material) -> bool:
	return material is ShaderMaterial or (material and material.vertex_color_use_as_albedo)


static func _is_placement(item: Variant) -> bool:
	if not item is Array or item.size() < 2 or item.size() > 3 or not item[1] is Transform3D:
		return false
	var is_named: bool = item[0] is String or item[0] is StringName or item[0] is Drawable
	return is_named and (item.size() == 2 or item[2] is Color)

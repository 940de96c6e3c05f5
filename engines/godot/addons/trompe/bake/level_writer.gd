@tool
extends RefCounted
# Writes drawables as a GLB in the scene's own axes, with each mesh once.
#
# Godot's glTF export misplaces GridMap and MultiMesh instances, and knows nothing of what is left
# out.

const Appearance := preload("appearance.gd")
const Drawable := preload("../scene/drawable.gd")
const Finishes := preload("finishes.gd")
const Geometry := preload("../scene/geometry.gd")
const Glb := preload("glb.gd")
const MaterialWriter := preload("material_writer.gd")
# The node above all that must be baked, for `trompe bake --keep`.
const KEPT := "trompe_keep"
# Each colour of a MultiMesh's instances makes a mesh of its own. If it has more than the first of
# these, they are rounded to the second many steps a channel.
const MOST_EXACT_TINTS := 64
const TINT_STEPS := 16.0

var count := 0
# Node paths, by warning.
var warnings := {}
# For HorizonData.
var ranges := {}
var finishes := Finishes.new()

var _lit: bool
var _is_kit: bool
var _glb := Glb.new()
var _materials := MaterialWriter.new(_glb)
var _appearances := {}
var _surfaces := {}
var _meshes := {}
var _branches := {}
var _roots := []


func _init(lit: bool, is_kit := false) -> void:
	_lit = lit
	_is_kit = is_kit


func add(drawable: Drawable) -> void:
	var appearances: Array[Appearance] = []
	for material in drawable.materials:
		if material not in _appearances:
			_appearances[material] = Appearance.new(material, _lit)
		appearances.append(_appearances[material])
	if _lit:
		finishes.add(drawable, "/".join(_names_of(drawable)))
	if _is_kit:
		_add_model(drawable, _mesh(drawable.mesh, appearances, Color.WHITE))
		return
	var billboard := appearances.any(func(each: Appearance) -> bool: return each.billboard)
	var tinted := appearances.any(func(each: Appearance) -> bool: return each.vertex_colors)
	var tints := _tints_of(drawable) if tinted else PackedColorArray()
	var leaves := []
	var mesh := _mesh(drawable.mesh, appearances, Color.WHITE) if tints.is_empty() else -1
	for index in drawable.instances.size():
		if tints:
			mesh = _mesh(drawable.mesh, appearances, tints[index])
		var placement := drawable.node_transform * drawable.instances[index]
		if mesh >= 0 and placement.is_finite():
			for turned: Transform3D in _crossed(placement) if billboard else [placement]:
				leaves.append({"mesh": mesh, "matrix": _matrix(turned)})
	_attach(drawable, leaves)
	for appearance in appearances:
		for warning in appearance.warnings:
			warnings.get_or_add(warning, []).append("/".join(drawable.names))


func save(path: String) -> Error:
	_glb.document["scene"] = _glb.add("scenes", {"nodes": _roots})
	return _glb.save(path)


# Once under each of its names.
func _add_model(drawable: Drawable, mesh: int) -> void:
	var matrix := _matrix(drawable.node_transform * drawable.instances[0])
	for name in drawable.model_names:
		if name and mesh >= 0 and name not in _branches:
			_branches[name] = true
			_roots.append(_glb.add("nodes", {"name": name, "mesh": mesh, "matrix": matrix}))
			count += 1


func _attach(drawable: Drawable, leaves: Array) -> void:
	if leaves.is_empty():
		return
	count += leaves.size()
	var names := _names_of(drawable)
	var branch := _branch(names)
	if drawable.range_end > 0.0 and not drawable.kept:
		ranges["/".join(names)] = [drawable.box(), drawable.range_end]
	for leaf: Dictionary in leaves:
		leaf["name"] = names[-1]
		branch.append(_glb.add("nodes", leaf))


# The children of the node at a path. These nodes carry names only, and leaves the whole transform.
func _branch(names: PackedStringArray) -> Array:
	if names.is_empty():
		return _roots
	if names not in _branches:
		_branches[names] = []
		var node := _glb.add("nodes", {"name": names[-1], "children": _branches[names]})
		_branch(names.slice(0, -1)).append(node)
	return _branches[names]


# -1 if it has no triangles.
func _mesh(mesh: Mesh, appearances: Array[Appearance], tint: Color) -> int:
	var key := [mesh, appearances, tint]
	if key not in _meshes:
		var primitives := []
		for surface in appearances.size():
			var appearance := appearances[surface]
			var primitive := _surface(mesh, surface, appearance)
			if primitive:
				var own_tint := tint if appearance.vertex_colors else Color.WHITE
				if appearance.vertex_colors_are_srgb:
					own_tint = own_tint.srgb_to_linear()
				primitives.append(
					primitive.merged({"material": _materials.index_of(appearance, own_tint)})
				)
		_meshes[key] = _glb.add("meshes", {"primitives": primitives}) if primitives else -1
	return _meshes[key]


func _surface(mesh: Mesh, surface: int, appearance: Appearance) -> Dictionary:
	var textured: bool = appearance.texture != null or appearance.emission_texture != null
	var inside_out := appearance.cull_mode == BaseMaterial3D.CULL_FRONT
	var srgb := appearance.vertex_colors_are_srgb
	var key := [mesh, surface, textured, inside_out, appearance.vertex_colors, srgb]
	if key in _surfaces:
		return _surfaces[key]
	var arrays := mesh.surface_get_arrays(surface)
	var indices := Geometry.triangles_of(mesh, surface, arrays)
	if indices.is_empty():
		return _surfaces.get_or_add(key, {})
	# Godot's front faces wind clockwise, and glTF's the other way.
	if not inside_out:
		indices.reverse()
	var vertices: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
	var attributes := {"POSITION": _glb.add_accessor(vertices, "VEC3", _bounds(mesh))}
	if _lit and arrays[Mesh.ARRAY_NORMAL]:
		attributes["NORMAL"] = _glb.add_accessor(arrays[Mesh.ARRAY_NORMAL], "VEC3")
	if textured:
		var uvs: PackedVector2Array = arrays[Mesh.ARRAY_TEX_UV] if arrays[Mesh.ARRAY_TEX_UV] else []
		for missing in vertices.size() - uvs.size():
			uvs.append(Vector2.ZERO)
		attributes["TEXCOORD_0"] = _glb.add_accessor(uvs, "VEC2")
	if appearance.vertex_colors and arrays[Mesh.ARRAY_COLOR]:
		var colors: PackedColorArray = arrays[Mesh.ARRAY_COLOR].duplicate()
		for index in colors.size() if srgb else 0:
			colors[index] = colors[index].srgb_to_linear()
		attributes["COLOR_0"] = _glb.add_accessor(colors, "VEC4")
	_surfaces[key] = {"attributes": attributes, "indices": _glb.add_accessor(indices, "SCALAR")}
	return _surfaces[key]


static func _names_of(drawable: Drawable) -> PackedStringArray:
	return PackedStringArray([KEPT] if drawable.kept else []) + drawable.names


static func _bounds(mesh: Mesh) -> Dictionary:
	var low := mesh.get_aabb().position
	var high := mesh.get_aabb().end
	if not (low.is_finite() and high.is_finite()):
		return {}
	return {"min": [low.x, low.y, low.z], "max": [high.x, high.y, high.z]}


static func _tints_of(drawable: Drawable) -> PackedColorArray:
	var distinct := {}
	for color in drawable.instance_colors:
		distinct[color] = true
	if distinct.size() <= MOST_EXACT_TINTS:
		return drawable.instance_colors
	var rounded := PackedColorArray()
	for exact in drawable.instance_colors:
		var color := exact.linear_to_srgb()
		for channel in 4:
			color[channel] = snappedf(color[channel], 1.0 / TINT_STEPS)
		rounded.append(color.srgb_to_linear())
	return rounded


# A billboard faces every eye. Three upright copies are within 14% of its width from any side.
static func _crossed(placement: Transform3D) -> Array:
	var scale := Basis.from_scale(placement.basis.get_scale().abs())
	return [0.0, PI / 3.0, -PI / 3.0].map(
		func(turn: float) -> Transform3D:
			return Transform3D(Basis(Vector3.UP, turn) * scale, placement.origin)
	)


static func _matrix(placement: Transform3D) -> Array:
	var x := placement.basis.x
	var y := placement.basis.y
	var z := placement.basis.z
	var at := placement.origin
	return [x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, at.x, at.y, at.z, 1]

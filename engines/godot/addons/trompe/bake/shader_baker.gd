@tool
extends RefCounted
# Replaces the surfaces whose look only a shader knows with plain ones that Godot has rendered.

const Drawable := preload("../scene/drawable.gd")
const Geometry := preload("../scene/geometry.gd")
const Images := preload("images.gd")
const Offscreen := preload("offscreen.gd")
const ShaderCode := preload("shader_code.gd")
const SurfaceRenderer := preload("surface_renderer.gd")
const TimeSlice := preload("time_slice.gd")
const TRIPLANAR := preload("shaders/triplanar.gdshader")
# Where a shader depends on the place, about this many copies of a mesh are rendered. The others
# look as the nearest of those does, unless they are wider than the second, in far planes.
const MOST_COPIES := 48
const LARGE := 0.25
# Out of 255: copies whose colours differ by less on average share one mesh.
const ALIKE := 2.0

# Why the scene cannot be baked, if so.
var fault := ""

var _far: float
var _lit: bool
var _renderer: SurfaceRenderer
var _codes := {}
var _shaders := {}
# By a mesh, its materials and its instance uniforms: how many copies there are, how many have been
# met, and the rendered meshes by their places.
var _totals := {}
var _met := {}
var _rendered := {}


func _init(drawables: Array[Drawable], far: float, lit: bool) -> void:
	_far = far
	_lit = lit
	for drawable in drawables:
		if drawable.materials.any(_shader_for):
			var key := _key_of(drawable)
			_totals[key] = _totals.get(key, 0) + drawable.instances.size()


# Await it. Gives what stands for the drawable.
func plain(drawable: Drawable, slice: TimeSlice) -> Array[Drawable]:
	if not drawable.materials.any(_shader_for):
		return [drawable]
	var key := _key_of(drawable)
	var by_mesh := {}
	for index in drawable.instances.size():
		if fault or not await slice.go_on():
			return []
		var placement := drawable.node_transform * drawable.instances[index]
		if placement.is_finite() and placement.basis.determinant() != 0.0:
			var mesh := _mesh_at(drawable, key, placement)
			if mesh not in by_mesh:
				by_mesh[mesh] = drawable.with_mesh(mesh)
			by_mesh[mesh].instances.append(drawable.instances[index])
			by_mesh[mesh].instance_colors.append_array(
				drawable.instance_colors.slice(index, index + 1)
			)
	return Array(by_mesh.values(), TYPE_OBJECT, &"RefCounted", Drawable)


func _mesh_at(drawable: Drawable, key: Array, placement: Transform3D) -> Mesh:
	var rendered: Dictionary = _rendered.get_or_add(key, {})
	_met[key] = _met.get(key, -1) + 1
	var varies := drawable.materials.any(_depends_on_place)
	var is_large := (placement * drawable.mesh.get_aabb()).get_longest_axis_size() > LARGE * _far
	var is_due: bool = _met[key] % ceili(_totals[key] / float(MOST_COPIES)) == 0
	var nearest := Vector3.INF
	for place: Vector3 in rendered:
		if place.distance_to(placement.origin) < nearest.distance_to(placement.origin):
			nearest = place
	if rendered and not (varies and (is_large or is_due)):
		return rendered[nearest]
	var mesh := _render(drawable, key[2], placement)
	if rendered and _are_alike(mesh, rendered[nearest]):
		mesh = rendered[nearest]
	rendered[placement.origin] = mesh
	return mesh


func _render(drawable: Drawable, uniforms: Dictionary, placement: Transform3D) -> ArrayMesh:
	var mesh := ArrayMesh.new()
	for surface in drawable.materials.size():
		var material := drawable.materials[surface]
		var arrays := drawable.mesh.surface_get_arrays(surface)
		var triangles := Geometry.triangles_of(drawable.mesh, surface, arrays)
		if triangles.is_empty():
			continue
		var stored := RenderingServer.mesh_get_surface(drawable.mesh.get_rid(), surface)
		var parts := []
		if not _shader_for(material):
			arrays[Mesh.ARRAY_INDEX] = triangles
			parts = [[arrays, material]]
		elif _begin(material, uniforms, "/".join(drawable.names)):
			parts = _renderer.render(arrays, stored.format, triangles, placement)
		for part: Array in parts:
			part[0].resize(Mesh.ARRAY_MAX)
			for slot in range(Mesh.ARRAY_CUSTOM0, Mesh.ARRAY_INDEX):
				part[0][slot] = null
			mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, part[0])
			mesh.surface_set_material(mesh.get_surface_count() - 1, part[1])
	return mesh


func _begin(material: Material, uniforms: Dictionary, path: String) -> bool:
	var name := material.resource_name if material.resource_name else material.resource_path
	var subject := "The material '%s' of '%s' has a shader, and " % [name, path]
	if not Offscreen.is_possible():
		fault = subject + Offscreen.NO_RENDERER
		return false
	_renderer = _renderer if _renderer else SurfaceRenderer.new(_far, _lit)
	_renderer.begin(_code_of(material), _shader_for(material), uniforms)
	if not _renderer.is_ready():
		fault = (
			subject + "that cannot be compiled for a bake. Give the node another material while "
		)
		fault += "you bake, or put it in the group trompe_ignore."
	return not fault


# The ShaderMaterial to render, or null if the material can be read as it is.
func _shader_for(material: Material) -> ShaderMaterial:
	if material not in _shaders:
		_shaders[material] = null
		if material is ShaderMaterial and material.shader:
			var code: ShaderCode = _codes.get(material.shader)
			code = (
				code
				if code
				else _codes.get_or_add(material.shader, ShaderCode.new(material.shader))
			)
			if not code.is_additive and (_lit or code.moves_vertices or code.has_alpha):
				_shaders[material] = material
		elif _lit and _is_triplanar(material) and Offscreen.is_possible():
			_codes.get_or_add(TRIPLANAR, ShaderCode.new(TRIPLANAR))
			_shaders[material] = ShaderMaterial.new()
			_shaders[material].shader = TRIPLANAR
			for uniform: Dictionary in TRIPLANAR.get_shader_uniform_list():
				_shaders[material].set_shader_parameter(uniform.name, material.get(uniform.name))
	return _shaders[material]


func _code_of(material: Material) -> ShaderCode:
	return _codes[_shader_for(material).shader]


func _depends_on_place(material: Material) -> bool:
	if not _shader_for(material):
		return false
	return (
		material.uv1_world_triplanar
		if material is BaseMaterial3D
		else _code_of(material).depends_on_place
	)


static func _key_of(drawable: Drawable) -> Array:
	var uniforms := {}
	for property in drawable.node.get_property_list() if is_instance_valid(drawable.node) else []:
		if property.name.begins_with("instance_shader_parameters/"):
			uniforms[property.name] = drawable.node.get(property.name)
	return [drawable.mesh, drawable.materials, uniforms]


static func _is_triplanar(material: Material) -> bool:
	return (
		material is BaseMaterial3D
		and material.uv1_triplanar
		and material.albedo_texture
		and material.transparency == BaseMaterial3D.TRANSPARENCY_DISABLED
		and material.shading_mode != BaseMaterial3D.SHADING_MODE_UNSHADED
		and material.cull_mode == BaseMaterial3D.CULL_BACK
		and not material.emission_texture
	)


func _are_alike(first: Mesh, second: Mesh) -> bool:
	if first.get_surface_count() != second.get_surface_count():
		return false
	for surface in first.get_surface_count():
		var shapes := [first, second].map(
			func(mesh: Mesh) -> Variant: return mesh.surface_get_arrays(surface)[Mesh.ARRAY_VERTEX]
		)
		if shapes[0] != shapes[1]:
			return false
		var one := first.surface_get_material(surface)
		var other := second.surface_get_material(surface)
		for slot: StringName in [&"albedo_texture", &"emission_texture"] if one != other else []:
			if not _look_alike(one.get(slot), other.get(slot)):
				return false
	return true


static func _look_alike(first: Texture2D, second: Texture2D) -> bool:
	if not first or not second:
		return first == second
	var image := second.get_image()
	image.resize(first.get_width(), first.get_height())
	return first.get_image().compute_image_metrics(image, false).root_mean_squared < ALIKE

@tool
extends RefCounted
# Reads the game's own meshes as they are, and keeps small copies of their textures on one page.

const Columns := preload("../horizon/columns.gd")
const Geometry := preload("../scene/geometry.gd")
const Lens := preload("../lens.gd")
const Shape := preload("shape.gd")
const Source := preload("../horizon/source.gd")
const Texels := preload("../horizon/texels.gd")
# In texels. The page holds 64 textures, and any more give only their mean colour.
const SLOT := 128
const SLOTS_ACROSS := 8
# In texels round a slot: they keep its second mipmap from its neighbour's.
const MARGIN := 4
# Roughness, specular and metallic: a shader's, and that of Godot's default material.
const MATT := Color(1.0, 0.5, 0.0)
const DEFAULT_FINISH := Color(0.8, 0.5, 0.2)
# What a game may change of a material between one part and the next, beside its colour.
const LOOK: Array[StringName] = [
	&"albedo_texture",
	&"uv1_offset",
	&"transparency",
	&"roughness",
	&"emission_enabled",
	&"emission",
	&"emission_energy_multiplier"
]

# What the shaders need of it.
var uniforms := {"own_page": Texture2DArray.new(), "has_cutouts": true}

# By a mesh's instance ID, and then by its surface and how that looks: weak references to shapes.
var _shapes := {}
# By a texture's instance ID and whether its alpha counts: its place on the page, and its mean
# colour.
var _textures := {}
var _page: Image
var _slots_used := 0


static func count_triangles(mesh: Mesh, surface: int) -> int:
	var corners := 0
	if mesh is ArrayMesh:
		corners = mesh.surface_get_array_index_len(surface)
		corners = corners if corners > 0 else mesh.surface_get_array_len(surface)
	@warning_ignore("integer_division")
	return corners / 3


# The colour that multiplies all of a surface.
static func _color_of(material: Material) -> Color:
	if material is BaseMaterial3D:
		return material.albedo_color
	for uniform: StringName in (
		[&"albedo", &"albedo_color", &"color"] if material is ShaderMaterial else []
	):
		if material.get_shader_parameter(uniform) is Color:
			return material.get_shader_parameter(uniform)
	if material:
		return Color.WHITE
	return Color(0.6, 0.6, 0.6) if Lens.is_opengl() else Color(0.6, 0.6, 0.6).linear_to_srgb()


func shape_of(mesh: Mesh, surface: int, material: Material) -> Shape:
	var id := mesh.get_instance_id()
	var known: Dictionary = _shapes.get_or_add(id, {})
	# A material does not signal its changes.
	var key := [surface, _color_of(material), material.get_instance_id() if material else 0]
	for property: StringName in LOOK if material is BaseMaterial3D else []:
		key.append(material.get(property))
	var shape: Shape = known[key].get_ref() if key in known else null
	if not shape:
		shape = _read(mesh, surface, material)
		known[key] = weakref(shape)
		var forget := _forget.bind(id)
		shape.on_free = forget
		if not mesh.changed.is_connected(forget):
			mesh.changed.connect(forget, CONNECT_ONE_SHOT)
	return shape


func _forget(mesh: int) -> void:
	_shapes.erase(mesh)


func _read(mesh: Mesh, surface: int, material: Material) -> Shape:
	var arrays := mesh.surface_get_arrays(surface)
	var corners := Geometry.triangles_of(mesh, surface, arrays)
	if corners.is_empty():
		return Shape.new()
	var count: int = arrays[Mesh.ARRAY_VERTEX].size()
	# As in a horizon file.
	var columns := {"vertices": Columns.bytes_of(arrays[Mesh.ARRAY_VERTEX] * Source.Z_UP)}
	if arrays[Mesh.ARRAY_NORMAL]:
		columns["vertex_normal"] = Columns.bytes_of(arrays[Mesh.ARRAY_NORMAL] * Source.Z_UP)
	var standard := material as BaseMaterial3D
	var uses_colors := material and (not standard or standard.vertex_color_use_as_albedo)
	if uses_colors and arrays[Mesh.ARRAY_COLOR]:
		var are_srgb := standard and standard.vertex_color_is_srgb
		columns["vertex_color"] = _packed(arrays[Mesh.ARRAY_COLOR], are_srgb)
	var shape := Shape.new()
	shape.color = Color(_color_of(material), 1.0)
	shape.material = Texels.material(false, MATT if material else DEFAULT_FINISH, 1)
	if standard:
		_dress(shape, columns, standard, arrays)
	shape.texels = Texels.triangles(corners.to_byte_array())
	shape.own_triangles = shape.texels.size() >> 4
	shape.texels.append_array(Texels.vertices(columns, 3))
	shape.lods = [Vector3i(-3 * count, -3 * count - shape.own_triangles, shape.own_triangles)]
	shape.box = Source.Z_UP.inverse() * mesh.get_aabb()
	return shape


func _dress(shape: Shape, columns: Dictionary, material: BaseMaterial3D, arrays: Array) -> void:
	var count: int = arrays[Mesh.ARRAY_VERTEX].size()
	var see_through := material.transparency != BaseMaterial3D.TRANSPARENCY_DISABLED
	shape.color.a = material.albedo_color.a if see_through else 1.0
	shape.is_blended = material.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA
	var glow := 1
	if material.emission_enabled and not material.emission_texture:
		# Compatibility takes the product for sRGB.
		var energy := material.emission_energy_multiplier ** (2.2 if Lens.is_opengl() else 1.0)
		var light := material.emission.srgb_to_linear() * energy
		glow = clampi(ceili(maxf(light.r, maxf(light.g, light.b))), 1, 255)
		columns["vertex_emission"] = _filled((light / glow).linear_to_srgb(), count)
	var is_unlit := material.shading_mode == BaseMaterial3D.SHADING_MODE_UNSHADED
	# With a texture, these factors are mostly 1, and a metal with nothing to reflect is black.
	var metallic := 0.0 if material.metallic_texture else material.metallic
	var finish := Color(material.roughness, material.metallic_specular, metallic)
	shape.material = Texels.material(is_unlit, finish, glow)
	if not material.albedo_texture:
		return
	var found := _texture(material.albedo_texture, see_through)
	var uvs: Variant = arrays[Mesh.ARRAY_TEX_UV]
	var tiling := Transform2D(0.0, _xy(material.uv1_scale), 0.0, _xy(material.uv1_offset))
	var placed: PackedVector2Array = tiling * uvs if uvs and not material.uv1_triplanar else []
	if found.place and placed and _is_within_one_copy(placed):
		columns["vertex_uv"] = Columns.bytes_of(found.place * placed)
		shape.discards = see_through and material.albedo_color.a > 0.5 and found.has_holes
		# Leaves are often blended, and are nearly solid from afar.
		shape.is_blended = shape.is_blended and not shape.discards
	elif "vertex_color" not in columns:
		columns["vertex_color"] = _filled(Color(found.mean, 1.0), count)


func _texture(texture: Texture2D, keeps_alpha: bool) -> Dictionary:
	var key := [texture.get_instance_id(), keeps_alpha]
	if key in _textures:
		return _textures[key]
	_textures[key] = {"place": null, "mean": Color.WHITE, "has_holes": false}
	var image := texture.get_image()
	image = image.duplicate() if image else null
	if not image or image.is_empty() or (image.is_compressed() and image.decompress() != OK):
		return _textures[key]
	while mini(image.get_width(), image.get_height()) >= 2 * SLOT:
		image.shrink_x2()
	image.clear_mipmaps()
	image.convert(Image.FORMAT_RGBA8 if keeps_alpha else Image.FORMAT_RGB8)
	image.convert(Image.FORMAT_RGBA8)
	image.resize(SLOT, SLOT)
	_textures[key].has_holes = image.detect_alpha() != Image.ALPHA_NONE
	if _slots_used < SLOTS_ACROSS * SLOTS_ACROSS:
		_textures[key].place = _put_on_page(image)
	while image.get_width() > 1:
		image.shrink_x2()
	_textures[key].mean = image.get_pixel(0, 0)
	return _textures[key]


# Gives the transform from its UVs to those of a horizon file.
func _put_on_page(image: Image) -> Transform2D:
	var pitch := SLOT + 2 * MARGIN
	var side := pitch * SLOTS_ACROSS
	if not _page:
		_page = Image.create_empty(side, side, true, Image.FORMAT_RGBA8)
	@warning_ignore("integer_division")
	var corner := Vector2i(_slots_used % SLOTS_ACROSS, _slots_used / SLOTS_ACROSS) * pitch
	_slots_used += 1
	var stretched: Image = image.duplicate()
	stretched.resize(pitch, pitch)
	_page.blit_rect(stretched, Rect2i(0, 0, pitch, pitch), corner)
	corner += Vector2i.ONE * MARGIN
	_page.blit_rect(image, Rect2i(0, 0, SLOT, SLOT), corner)
	_page.generate_mipmaps()
	uniforms.own_page.create_from_images([_page])
	return Transform2D(
		0.0, Vector2.ONE * SLOT / side, 0.0, Vector2(corner) / side + Vector2(2.0, 0.0)
	)


static func _is_within_one_copy(uvs: PackedVector2Array) -> bool:
	var numbers := Columns.bytes_of(uvs).to_float32_array()
	numbers.sort()
	return numbers[0] > -0.01 and numbers[-1] < 1.01


static func _packed(colors: PackedColorArray, are_srgb: bool) -> PackedByteArray:
	var image := Image.create_from_data(
		1, colors.size(), false, Image.FORMAT_RGBAF, colors.to_byte_array()
	)
	image.convert(Image.FORMAT_RGBA8)
	# Compatibility takes them for sRGB either way.
	if not are_srgb and not Lens.is_opengl():
		image.linear_to_srgb()
	return image.get_data()


static func _filled(color: Color, count: int) -> PackedByteArray:
	var values := PackedInt32Array()
	values.resize(count)
	values.fill(color.clamp().to_abgr32())
	return values.to_byte_array()


static func _xy(vector: Vector3) -> Vector2:
	return Vector2(vector.x, vector.y)

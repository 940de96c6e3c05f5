extends RefCounted
# A level with each way in which a Godot scene gives a surface its colour.

var _random := RandomNumberGenerator.new()
var _root: Node3D


func _init(root: Node3D) -> void:
	_root = root
	_random.seed = 2
	_add_fields()
	_add_woods()
	var materials := [
		_plain(Color.BROWN), _plain(Color.WHEAT), _striped(), _lamp(), _unshaded(), null
	]
	for index in 48:
		var size := Vector3(_random.randf_range(20, 40), _random.randf_range(25, 80), 25)
		var house := _add(BoxMesh.new(), materials[index % materials.size()], _somewhere())
		house.mesh.size = size
		house.rotation.y = _random.randf()
	var dome := SphereMesh.new()
	dome.radial_segments = 32
	dome.rings = 16
	for index in 6:
		_add(dome, _plain(Color.CADET_BLUE), _somewhere()).scale *= 70.0


# Vertex colours.
func _add_fields() -> void:
	var plane := PlaneMesh.new()
	plane.size = Vector2(1000, 1000)
	plane.subdivide_width = 9
	plane.subdivide_depth = 9
	var arrays := plane.get_mesh_arrays()
	var colors := PackedColorArray()
	for vertex in arrays[Mesh.ARRAY_VERTEX].size():
		colors.append(Color(_random.randf_range(0.1, 0.4), _random.randf_range(0.2, 0.4), 0.1))
	arrays[Mesh.ARRAY_COLOR] = colors
	var mesh := ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	var material := _plain(Color.WHITE)
	material.vertex_color_use_as_albedo = true
	material.vertex_color_is_srgb = true
	_add(mesh, material, Vector3.ZERO)


# A colour for each instance. Compatibility takes it for sRGB, and the others for linear.
func _add_woods() -> void:
	var woods := MultiMeshInstance3D.new()
	woods.material_override = _plain(Color.WHITE)
	woods.material_override.vertex_color_use_as_albedo = true
	woods.multimesh = MultiMesh.new()
	woods.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	woods.multimesh.use_colors = true
	woods.multimesh.mesh = PrismMesh.new()
	woods.multimesh.instance_count = 40
	for index in 40:
		var turned := Basis(Vector3.UP, index) * 30.0
		woods.multimesh.set_instance_transform(
			index, Transform3D(turned, _somewhere() + 15.0 * Vector3.UP)
		)
		woods.multimesh.set_instance_color(index, [Color.FOREST_GREEN, Color.CHOCOLATE][index % 2])
	_root.add_child(woods)


func _somewhere() -> Vector3:
	return Vector3(0, 0, _random.randf_range(140, 450)).rotated(Vector3.UP, _random.randf() * TAU)


func _add(mesh: Mesh, material: Material, place: Vector3) -> MeshInstance3D:
	var node := MeshInstance3D.new()
	node.mesh = mesh
	node.material_override = material
	node.position = place
	_root.add_child(node)
	return node


func _plain(color: Color) -> StandardMaterial3D:
	var material := StandardMaterial3D.new()
	material.albedo_color = color
	return material


func _striped() -> StandardMaterial3D:
	var image := Image.create_empty(16, 16, true, Image.FORMAT_RGB8)
	image.fill(Color.STEEL_BLUE)
	image.fill_rect(Rect2i(0, 0, 16, 8), Color.CADET_BLUE)
	image.generate_mipmaps()
	var material := _plain(Color.WHITE)
	material.albedo_texture = ImageTexture.create_from_image(image)
	material.uv1_scale *= 60.0
	return material


func _lamp() -> StandardMaterial3D:
	var material := _plain(Color.DIM_GRAY)
	material.emission_enabled = true
	material.emission = Color(0.6, 0.4, 0.1)
	material.emission_energy_multiplier = 2.0
	return material


func _unshaded() -> StandardMaterial3D:
	var material := _plain(Color.SEA_GREEN)
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	return material

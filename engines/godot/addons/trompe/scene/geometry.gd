@tool
extends RefCounted
# What each kind of node draws.

const Drawable := preload("drawable.gd")


# GridMap and CSG are modules, which a build of Godot may lack, so they are told by name.
static func draws(node: Node) -> bool:
	if node.is_class("CSGShape3D"):
		return node.is_root_shape()
	return node is GeometryInstance3D or node.is_class("GridMap")


static func is_readable(node: Node) -> bool:
	return (
		node is MeshInstance3D
		or node is MultiMeshInstance3D
		or node is Sprite3D
		or node.is_class("CSGShape3D")
		or node.is_class("GridMap")
	)


static func casts_shadows_only(node: Node) -> bool:
	var shadows_only := GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
	return node is GeometryInstance3D and node.cast_shadow == shadows_only


# With no renderer, Godot drops the instances that a script sets one by one.
static func is_lost(node: Node) -> bool:
	var multimesh: MultiMesh = node.multimesh if node is MultiMeshInstance3D else null
	return multimesh and multimesh.instance_count > 0 and multimesh.buffer.is_empty()


static func drawables_of(node: Node3D) -> Array[Drawable]:
	var found: Array[Drawable] = []
	if node is MeshInstance3D:
		if node.mesh:
			found.append(Drawable.new(node, node.mesh))
	elif node is MultiMeshInstance3D:
		if node.multimesh and node.multimesh.mesh:
			found.append(_of_multimesh(node))
	elif node is Sprite3D:
		if node.texture:
			found.append(Drawable.new(node, _sprite_quad(node)))
	elif node.is_class("GridMap"):
		if node.mesh_library:
			found = _of_grid_map(node)
	elif node.get_meshes():
		found.append(Drawable.new(node, node.get_meshes()[1]))
	return found.filter(func(each: Drawable) -> bool: return each.instances and each.materials)


# Their corners, from a surface's arrays. Empty for points and lines.
static func triangles_of(mesh: Mesh, surface: int, arrays: Array) -> PackedInt32Array:
	var indices := PackedInt32Array()
	if arrays.is_empty() or not arrays[Mesh.ARRAY_VERTEX] is PackedVector3Array:
		return indices
	var listed: Variant = arrays[Mesh.ARRAY_INDEX]
	var corners := PackedInt32Array(listed if listed else range(arrays[Mesh.ARRAY_VERTEX].size()))
	# Asking the server reads the whole surface back once more.
	var primitive: int = (
		mesh.surface_get_primitive_type(surface)
		if mesh is ArrayMesh
		else RenderingServer.mesh_get_surface(mesh.get_rid(), surface).get("primitive", -1)
	)
	match primitive:
		RenderingServer.PRIMITIVE_TRIANGLES:
			indices = corners.slice(0, corners.size() - corners.size() % 3)
		RenderingServer.PRIMITIVE_TRIANGLE_STRIP:
			for at in corners.size() - 2:
				indices.append_array(
					[corners[at + at % 2], corners[at + 1 - at % 2], corners[at + 2]]
				)
	return indices


static func _of_multimesh(node: MultiMeshInstance3D) -> Drawable:
	var multimesh := node.multimesh
	var drawable := Drawable.new(node, multimesh.mesh)
	drawable.instances.clear()
	if multimesh.transform_format != MultiMesh.TRANSFORM_3D:
		return drawable
	# Unlike get_instance_transform(), the buffer is there with no renderer too.
	var m := multimesh.buffer
	var stride := 12 + 4 * int(multimesh.use_colors) + 4 * int(multimesh.use_custom_data)
	var count := multimesh.visible_instance_count
	for at in range(0, m.size() if count < 0 else mini(count * stride, m.size()), stride):
		var basis := Basis(
			Vector3(m[at], m[at + 4], m[at + 8]),
			Vector3(m[at + 1], m[at + 5], m[at + 9]),
			Vector3(m[at + 2], m[at + 6], m[at + 10])
		)
		# Games hide an instance by scaling it to nothing.
		if basis.x or basis.y or basis.z:
			drawable.instances.append(Transform3D(basis, Vector3(m[at + 3], m[at + 7], m[at + 11])))
			if multimesh.use_colors:
				drawable.instance_colors.append(
					Color(m[at + 12], m[at + 13], m[at + 14], m[at + 15])
				)
	return drawable


static func _of_grid_map(map: Node3D) -> Array[Drawable]:
	var library: MeshLibrary = map.mesh_library
	var shadows_only := RenderingServer.SHADOW_CASTING_SETTING_SHADOWS_ONLY
	var found: Array[Drawable] = []
	for item in library.get_item_list():
		if (
			not library.get_item_mesh(item)
			or library.get_item_mesh_cast_shadow(item) == shadows_only
		):
			continue
		var drawable := Drawable.new(map, library.get_item_mesh(item))
		drawable.names = [library.get_item_name(item)]
		drawable.model_names.append(library.get_item_name(item))
		drawable.instances.clear()
		var cells: Array = map.get_used_cells_by_item(item)
		cells.sort()
		for cell: Vector3i in cells:
			var basis: Basis = map.get_cell_item_basis(cell) * map.cell_scale
			var placed := Transform3D(basis, map.map_to_local(cell))
			drawable.instances.append(placed * library.get_item_mesh_transform(item))
		found.append(drawable)
	return found


static func _sprite_quad(sprite: Sprite3D) -> QuadMesh:
	var whole := sprite.texture.get_size()
	var region := sprite.region_rect if sprite.region_enabled else Rect2(Vector2.ZERO, whole)
	var size := region.size / Vector2(sprite.hframes, sprite.vframes)
	var flip := Vector2(int(sprite.flip_h), int(sprite.flip_v))
	var start := (region.position + size * (Vector2(sprite.frame_coords) + flip)) / whole
	var span := size * (Vector2.ONE - 2.0 * flip) / whole

	var material := StandardMaterial3D.new()
	material.albedo_texture = sprite.texture
	material.albedo_color = sprite.modulate
	material.uv1_offset = Vector3(start.x, start.y, 0.0)
	material.uv1_scale = Vector3(span.x, span.y, 1.0)
	material.billboard_mode = sprite.billboard
	material.billboard_keep_scale = true
	material.cull_mode = BaseMaterial3D.CULL_DISABLED
	if sprite.transparent:
		material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
	if not sprite.shaded:
		material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED

	var quad := QuadMesh.new()
	var centre := (
		(sprite.offset + (Vector2.ZERO if sprite.centered else size / 2.0)) * sprite.pixel_size
	)
	quad.orientation = sprite.axis as int as PlaneMesh.Orientation
	quad.size = size * sprite.pixel_size
	quad.center_offset = [
		Vector3(0.0, centre.y, -centre.x),
		Vector3(centre.x, 0.0, -centre.y),
		Vector3(centre.x, centre.y, 0.0),
	][sprite.axis]
	quad.material = material
	return quad

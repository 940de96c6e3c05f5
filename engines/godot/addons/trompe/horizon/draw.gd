@tool
extends RefCounted
# One draw call: a mesh in a world, with a material of its own and no node.

# The horizon's place among the transparent things, from the first that is drawn.
enum Order { SKY_MESH = Material.RENDER_PRIORITY_MIN, MARK, CLEAR, SEA, TILE, BLENDED, RESET }

const Batch := preload("batch.gd")
const NO_VERTICES := (
	RenderingServer.ARRAY_FLAG_USES_EMPTY_VERTEX_ARRAY
	| RenderingServer.ARRAY_FLAG_FORMAT_CURRENT_VERSION
)

var instance := RenderingServer.instance_create()
var material := ShaderMaterial.new()
# Those of the tile that it draws, as that was when it was given.
var lists: Array[Vector2i]

# A Mesh to keep alive, or else the RID of its own.
var _mesh: Variant
var _list := Vector2i.ZERO


# With no mesh it draws a tile: see set_meshlets().
func _init(mesh: Mesh, order: Order, scenario: RID) -> void:
	_mesh = mesh if mesh else RenderingServer.mesh_create()
	RenderingServer.instance_set_base(instance, mesh.get_rid() if mesh else _mesh)
	material.render_priority = order
	RenderingServer.instance_set_scenario(instance, scenario)
	var off := RenderingServer.SHADOW_CASTING_SETTING_OFF
	RenderingServer.instance_geometry_set_cast_shadows_setting(instance, off)
	var unculled := RenderingServer.INSTANCE_FLAG_IGNORE_OCCLUSION_CULLING
	RenderingServer.instance_geometry_set_flag(instance, unculled, true)
	var baked_light := RenderingServer.INSTANCE_FLAG_USE_BAKED_LIGHT
	RenderingServer.instance_geometry_set_flag(instance, baked_light, false)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		RenderingServer.free_rid(instance)
		if _mesh is RID:
			RenderingServer.free_rid(_mesh)


# The first, and the count. The shader finds its own vertices, so the mesh is only their number.
func set_meshlets(list: Vector2i) -> void:
	if list == _list:
		return
	_list = list
	material.set_shader_parameter(&"first_meshlet", list.x)
	RenderingServer.mesh_clear(_mesh)
	var surface := {
		"primitive": RenderingServer.PRIMITIVE_TRIANGLES,
		"format": NO_VERTICES,
		"vertex_data": PackedByteArray(),
		"vertex_count": 3 * Batch.TRIANGLES * list.y,
		"aabb": AABB(),
	}
	RenderingServer.mesh_add_surface(_mesh, surface)


# The shader checks them too, for a draw that is not culled.
func set_layers(layers: int) -> void:
	RenderingServer.instance_set_layer_mask(instance, layers)
	material.set_shader_parameter(&"layers", layers)


func set_shader(shader: Shader) -> void:
	if material.shader != shader:
		material.shader = shader
		RenderingServer.instance_geometry_set_material_override(instance, material.get_rid())


func set_uniforms(uniforms: Dictionary) -> void:
	for uniform: StringName in uniforms:
		material.set_shader_parameter(uniform, uniforms[uniform])

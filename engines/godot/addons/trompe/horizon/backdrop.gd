@tool
extends RefCounted
# All that a view draws beside its tiles: the sea, and what gives tiles a depth range of their own.
#
# Godot's depth buffer has no room behind the far plane, and a script cannot clear it in mid-frame.
# So one quad marks the sky's pixels in the stencil, the tiles are drawn only there, and another
# quad puts those pixels back at the far plane before the game's glass and smoke are drawn.

const Draw := preload("draw.gd")
const Look := preload("look.gd")
const Shaders := preload("../shaders.gd")
const MASK := preload("shaders/mask.gdshaderinc")

var _scenario: RID
var _draws: Array[Draw] = []
var _sky: MeshInstance3D
var _sky_draw: Draw
var _sky_material: Material
var _screen := QuadMesh.new()


# `sea` is the sea's colour, or null. `sky` may be null.
func _init(look: Look, sea: Variant, sky: MeshInstance3D, scenario: RID) -> void:
	_scenario = scenario
	_screen.size = Vector2(2.0, 2.0)
	if "MASKED" in look.defines:
		_add(_screen, Draw.Order.MARK, Shaders.variant(MASK, []))
		_add(_screen, Draw.Order.RESET, Shaders.variant(MASK, ["CLEAR"]))
	if sky:
		_sky = sky
		_sky_draw = _add(sky.mesh, Draw.Order.MARK, Shaders.variant(MASK, ["SKY_MESH"]))
		_add(_screen, Draw.Order.CLEAR, Shaders.variant(MASK, ["CLEAR"]))
		# If it is transparent, it would be drawn over the horizon.
		_sky_material = sky.get_active_material(0)
		if _sky_material:
			RenderingServer.material_set_render_priority(
				_sky_material.get_rid(), Draw.Order.SKY_MESH
			)
	if sea != null:
		var plane := PlaneMesh.new()
		plane.subdivide_width = 11
		plane.subdivide_depth = 11
		if sea.a < 1.0:
			_add(plane, Draw.Order.BLENDED, look.shader(["SEA", "BLENDED"]))
		else:
			_add(plane, Draw.Order.SEA, look.shader(["SEA"]))


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE and _sky_material:
		RenderingServer.material_set_render_priority(
			_sky_material.get_rid(), _sky_material.render_priority
		)


func restyle(look: Look, layers: int) -> void:
	for draw in _draws:
		draw.set_uniforms(look.uniforms)
		draw.set_layers(layers)
	set_reach(look.uniforms.reach)


func set_reach(reach: Vector4) -> void:
	var box := AABB(Vector3(reach.x, reach.y, reach.z), Vector3.ZERO).grow(2.0 * reach.w)
	for draw in _draws:
		draw.material.set_shader_parameter(&"reach", reach)
		if draw != _sky_draw:
			RenderingServer.instance_set_custom_aabb(draw.instance, box)


# Call it before each frame.
func follow_sky() -> void:
	if _sky_draw:
		RenderingServer.instance_set_transform(
			_sky_draw.instance, _sky.get_global_transform_interpolated()
		)


func _add(mesh: Mesh, order: Draw.Order, shader: Shader) -> Draw:
	var draw := Draw.new(mesh, order, _scenario)
	draw.set_shader(shader)
	_draws.append(draw)
	return draw

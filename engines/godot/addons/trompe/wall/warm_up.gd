extends RefCounted
# Has Godot compile, as a level loads, the shaders that a wall's first painting would wait for.
#
# In one frame it takes a tiny picture to each side of the wall. In the next it draws the wall's
# own materials out of sight, and a painting that covers none of the wall.

const Framing := preload("framing.gd")
const Lens := preload("../lens.gd")
const Lights := preload("../lights.gd")
const ProjectedMaterial := preload("projected_material.gd")
const Shape := preload("shape.gd")
const Snapshot := preload("snapshot.gd")
const SIZE := Vector2i(32, 32)
# The tangent of half the field of view: 160 degrees.
const WIDE := 5.7
# In frames. Mobile and Forward+ first draw with a general shader, and compile special ones in the
# background. Some drivers finish those only when they are first used, so it draws again.
const REPEATS: Array[int] = [20, 60, 120]
const OUT_OF_SIGHT := Transform3D(Basis.IDENTITY, Vector3(0.0, -1e5, 0.0))

# Walls take their pictures one in each frame.
static var _last_frame := -1

var _frames := 0
var _due: Array[int] = [0]
var _has_shadows := false
var _snapshots: Array[Snapshot] = []
var _overlay: ShaderMaterial
var _instances: Array[RID] = []


func _init() -> void:
	_due.append_array([] if Lens.is_opengl() else REPEATS)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		for instance in _instances:
			RenderingServer.free_rid(instance)


# Call it in each frame until it gives true.
func step(shape: Shape, player: Camera3D) -> bool:
	_frames += 1
	if _instances:
		_instances.map(RenderingServer.free_rid)
		_instances.clear()
		_snapshots.clear()
		_overlay = null
	elif _snapshots:
		for snapshot in _snapshots:
			snapshot.release_camera()
		_draw_wall(shape, player)
	elif _due and _frames > _due[0] and _last_frame != Engine.get_process_frames():
		_last_frame = Engine.get_process_frames()
		_due.pop_front()
		_take_pictures(shape, player)
	return _due.is_empty() and _snapshots.is_empty()


func _take_pictures(shape: Shape, player: Camera3D) -> void:
	_has_shadows = Lights.new(player.get_tree(), player.get_world_3d()).has_shadows()
	var size := shape.surfaces[0].get_aabb().size
	var across := shape.placement().basis[size.min_axis_index()].normalized()
	for way: Vector3 in [across, -across] if across else []:
		var turn := Basis.looking_at(way, Vector3.BACK if absf(way.y) > 0.7 else Vector3.UP)
		var shot := Framing.Shot.new(Transform3D(turn, shape.centre()), WIDE, SIZE)
		_snapshots.append(Snapshot.new(shot, player, player.near, player.cull_mask, _has_shadows))


func _draw_wall(shape: Shape, player: Camera3D) -> void:
	var kinds := ["OPAQUE", "FADING"] + (["ADDED"] if _has_shadows and Lens.is_opengl() else [])
	for kind: String in kinds:
		var material := ShaderMaterial.new()
		material.shader = ProjectedMaterial.shader(kind)
		material.next_pass = _overlay
		material.set_shader_parameter(&"projector", Projection.ZERO)
		# Some drivers compile a shader again for each format of texture.
		RenderingServer.material_set_param(material.get_rid(), &"picture", _snapshots[0].texture())
		_overlay = material
	for surface in shape.surfaces:
		_instances.append(RenderingServer.instance_create())
		if surface.get_base().is_valid():
			_copy(surface, _instances[-1], _overlay)
			RenderingServer.instance_set_scenario(_instances[-1], player.get_world_3d().scenario)


# Its box stays where the wall is: a shader has a variant for each kind of lamp that reaches it.
static func _copy(surface: GeometryInstance3D, instance: RID, overlay: Material) -> void:
	RenderingServer.instance_set_base(instance, surface.get_base())
	RenderingServer.instance_geometry_set_material_overlay(instance, overlay.get_rid())
	if surface.material_override:
		var own := surface.material_override.get_rid()
		RenderingServer.instance_geometry_set_material_override(instance, own)
	for index: int in surface.mesh.get_surface_count() if surface is MeshInstance3D else 0:
		var own: Material = surface.get_surface_override_material(index)
		if own:
			RenderingServer.instance_set_surface_override_material(instance, index, own.get_rid())
	var off := RenderingServer.SHADOW_CASTING_SETTING_OFF
	RenderingServer.instance_geometry_set_cast_shadows_setting(instance, off)
	RenderingServer.instance_set_transform(instance, OUT_OF_SIGHT)
	var box := OUT_OF_SIGHT.inverse() * surface.global_transform * surface.get_aabb()
	RenderingServer.instance_set_custom_aabb(instance, box)
	RenderingServer.instance_set_layer_mask(instance, surface.layers)
	RenderingServer.instance_set_ignore_culling(instance, true)

extends RefCounted
# Pictures worn by meshes, over their own materials.

const Picture := preload("picture.gd")
const OPAQUE := preload("coat.gdshader")
const FADING := preload("fading_coat.gdshader")

var pictures: Array[Picture]

var _passes: Array[ShaderMaterial] = []
# By mesh: its own overlay and shadow setting.
var _as_found := {}


func _init(p_pictures: Array[Picture]) -> void:
	pictures = p_pictures


func put_on(mesh: GeometryInstance3D) -> void:
	var placement := mesh.global_transform
	var chain: ShaderMaterial = null
	var sharper := Projection.ZERO
	for picture in pictures:
		var projector := picture.shot.projector() * Projection(placement)
		var material := ShaderMaterial.new()
		material.shader = OPAQUE
		# While it fades, it must be drawn before transparent things in front of it.
		material.render_priority = -1
		material.next_pass = chain
		material.set_shader_parameter(&"projector", projector)
		material.set_shader_parameter(&"sharper_projector", sharper)
		material.set_shader_parameter(&"spot", placement.affine_inverse() * picture.shot.pose.origin)
		for uniform: StringName in picture.tone_curve:
			material.set_shader_parameter(uniform, picture.tone_curve[uniform])
		RenderingServer.material_set_param(material.get_rid(), &"picture", picture.texture)
		if picture.shot.on_players_pixels:
			sharper = projector
		chain = material
		_passes.append(material)
	_as_found[mesh] = [mesh.material_overlay, mesh.cast_shadow]
	mesh.material_overlay = chain
	# A new shadow would give the wall away.
	mesh.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF


func take_off() -> void:
	for mesh: Variant in _as_found:
		if is_instance_valid(mesh):
			mesh.material_overlay = _as_found[mesh][0]
			mesh.cast_shadow = _as_found[mesh][1]
	_as_found.clear()
	_passes.clear()


func set_opacity(opacity: float) -> void:
	var fading := opacity < 1.0
	for material in _passes:
		if (material.shader == FADING) != fading:
			material.shader = FADING if fading else OPAQUE
		material.set_shader_parameter(&"opacity", opacity)

@tool
extends RefCounted
# What the horizon and the wall both need to know about a camera.

# A render layer that the inspector does not list, and that only a wall's pictures see.
const PICTURES_ONLY := 1 << 29
const DEBANDING := &"rendering/anti_aliasing/quality/use_debanding"


static func environment_of(camera: Camera3D) -> Environment:
	var world := camera.get_world_3d()
	if camera.environment:
		return camera.environment
	return world.environment if world.environment else world.fallback_environment


# The frustum's four sides, facing outward.
static func sides_of(pose: Transform3D, projection: Projection) -> Array[Plane]:
	var sides: Array[Plane] = []
	for row in 2:
		for way: float in [-1.0, 1.0]:
			var outward := Vector4.ZERO
			for column in 4:
				outward[column] = way * projection[column][row] - projection[column].w
			sides.append(pose * Plane(outward.x, outward.y, outward.z, -outward.w).normalized())
	return sides


static func is_opengl() -> bool:
	return RenderingServer.get_rendering_device() == null


# Whether it draws light in ten bits a channel, from 0 to 2.
static func has_ten_bits(viewport: Viewport) -> bool:
	return RenderingServer.get_current_rendering_method() == "mobile" and not viewport.use_hdr_2d


# Whether each material's shader dithers those ten bits, as it may since Godot 4.6.
static func debands_materials(viewport: Viewport) -> bool:
	return (
		has_ten_bits(viewport)
		and RenderingServer.has_method(&"material_set_use_debanding")
		and ProjectSettings.get_setting_with_override(DEBANDING)
	)


# The size at which a viewport draws 3D.
static func pixels_of(viewport: Viewport) -> Vector2i:
	var size := viewport.get_visible_rect().size
	var window := viewport as Window
	if not window:
		size = (viewport as SubViewport).size
	elif window.content_scale_mode != Window.CONTENT_SCALE_MODE_VIEWPORT:
		size = (size * window.get_final_transform().get_scale()).round()
	return Vector2i(size * viewport.scaling_3d_scale).maxi(1)


# Sets those that have changed: each one that is set has the editor draw another frame.
static func set_uniforms(material: ShaderMaterial, uniforms: Dictionary) -> void:
	for uniform: StringName in uniforms:
		if material.get_shader_parameter(uniform) != uniforms[uniform]:
			material.set_shader_parameter(uniform, uniforms[uniform])


# A colour from the inspector, in linear light.
static func light_of(color: Color, energy := 1.0) -> Vector3:
	var linear := color.srgb_to_linear()
	return Vector3(linear.r, linear.g, linear.b) * energy


# The far plane's z / w.
static func clip_far() -> float:
	return -1.0 if is_opengl() else 0.0


# The most that it stretches.
static func unit_of(placement: Transform3D) -> float:
	var scales := placement.basis.get_scale().abs()
	return scales[scales.max_axis_index()]


# The colour of the sky at eye level, if it can be told, or else null.
static func skyline_of(environment: Environment) -> Variant:
	if not environment or environment.background_mode == Environment.BG_CLEAR_COLOR:
		var energy := environment.background_energy_multiplier if environment else 1.0
		return light_of(RenderingServer.get_default_clear_color(), energy)
	if environment.background_mode == Environment.BG_COLOR:
		return light_of(environment.background_color, environment.background_energy_multiplier)
	var sky := environment.sky.sky_material as ProceduralSkyMaterial if environment.sky else null
	if environment.background_mode == Environment.BG_SKY and sky:
		var energy := environment.background_energy_multiplier * sky.energy_multiplier
		return light_of(sky.sky_horizon_color, energy * sky.sky_energy_multiplier)
	return null

@tool
extends RefCounted
# An Environment's fog as numbers, for fog.gdshaderinc.

const Lens := preload("lens.gd")
const NONE := Vector4(0.0, 0.0, 1.0, 0.0)
# As many as fog.gdshaderinc has room for.
const SCATTERING_SUNS := 2


# Of `lights`, the suns that shine scatter in the fog.
static func uniforms(environment: Environment, far: float, lights: Array) -> Dictionary:
	var toward := PackedVector3Array()
	var scattered := PackedVector3Array()
	for sun: Light3D in lights:
		var shines: bool = sun.get(&"sky_mode") != DirectionalLight3D.SKY_MODE_SKY_ONLY
		if sun is DirectionalLight3D and shines and environment.fog_enabled:
			var energy := PI * sun.light_energy * environment.fog_sun_scatter
			toward.append(sun.global_basis.z.normalized())
			scattered.append(Lens.light_of(sun.light_color, energy))
	# It fills with zeros.
	toward.resize(SCATTERING_SUNS)
	scattered.resize(SCATTERING_SUNS)
	return {
		&"fog_by_distance": by_distance(environment, far),
		&"fog_by_height": by_height(environment),
		&"fog_color": color_of(environment),
		&"toward_suns": toward,
		&"scattered_by_suns": scattered,
	}


# Density, begin, end and curve. A curve of zero is exponential fog.
static func by_distance(environment: Environment, far: float) -> Vector4:
	if not environment or not environment.fog_enabled:
		return NONE
	if environment.fog_mode != Environment.FOG_MODE_DEPTH:
		return Vector4(environment.fog_density, 0.0, 1.0, 0.0)
	var end := environment.fog_depth_end if environment.fog_depth_end > 0.0 else far
	var begin := minf(environment.fog_depth_begin, end - 0.001)
	return Vector4(environment.fog_density, begin, end, maxf(environment.fog_depth_curve, 1e-6))


# Height and density.
static func by_height(environment: Environment) -> Vector2:
	if not environment or not environment.fog_enabled:
		return Vector2.ZERO
	return Vector2(environment.fog_height, environment.fog_height_density)


# Linear.
static func color_of(environment: Environment) -> Vector3:
	if not environment:
		return Vector3.ZERO
	return Lens.light_of(environment.fog_light_color, environment.fog_light_energy)


static func amount_at(fog: Vector4, distance: float) -> float:
	if fog.w == 0.0:
		return 1.0 - exp(-fog.x * distance)
	return fog.x * pow(smoothstep(fog.y, fog.z, distance), fog.w)

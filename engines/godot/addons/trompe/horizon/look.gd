@tool
extends RefCounted
# A horizon's settings for one camera, as shaders and their uniforms.

const Fog := preload("../fog.gd")
const Lens := preload("../lens.gd")
const Lights := preload("../lights.gd")
const Names := preload("names.gd")
const Shaders := preload("../shaders.gd")
const TILE := preload("shaders/tile.gdshaderinc")

# The switches of tile.gdshaderinc that all tiles have.
var defines: Array[String] = []
var uniforms := {}
# Whether one colour covers all, so that only what meets the sky can be seen.
var is_flat := true

var _settings := []
var _lights: Lights


static func is_flat_for(horizon: Node3D, lit: bool) -> bool:
	return not (lit or horizon.haze > 0.0 or horizon.tints)


# Gives whether anything has changed. `more` holds uniforms, and `lit` whether there is colour to
# draw.
func update(horizon: Node3D, camera: Camera3D, lit: bool, masked: bool, more: Dictionary) -> bool:
	var environment := Lens.environment_of(camera)
	var own_color: bool = not environment or (horizon.override_color and not lit)
	var color := Lens.light_of(horizon.color) if own_color else Fog.color_of(environment)
	is_flat = is_flat_for(horizon, lit)
	var own_fog: bool = horizon.haze > 0.0 or (not lit and (own_color or not is_flat))
	var fog := _fog(horizon, environment, own_color, more.far) if own_fog else {}
	var settings := [lit, masked, is_flat, color, fog, more, horizon.tints]
	if settings == _settings:
		return false
	_settings = settings.duplicate(true)
	var switches := {
		"MASKED": masked or not is_flat,
		"LIT": lit,
		"LAMBERT": lit and horizon._loaded().bakes.any(_is_lambert),
		"OWN_FOG": own_fog
	}
	defines.assign(switches.keys().filter(func(key: String) -> bool: return switches[key]))
	uniforms = {&"fog_color": color, &"clip_far": Lens.clip_far(), &"tints": _tints(horizon.tints)}
	uniforms.merge(fog)
	uniforms.merge(more)
	return true


# With these switches too. Where there is no mask, every tile discards.
func shader(more: Array) -> Shader:
	return Shaders.variant(TILE, defines + (more if more or "MASKED" in defines else ["DISCARDS"]))


func _fog(horizon: Node3D, environment: Environment, own_color: bool, far: float) -> Dictionary:
	var scatters := not own_color and environment.fog_sun_scatter > 0.0
	if scatters and not _lights:
		_lights = Lights.new(horizon.get_tree(), horizon.get_world_3d())
	var found := Fog.uniforms(
		null if own_color else environment, far, _lights.shining() if scatters else []
	)
	var skyline: Variant = Lens.skyline_of(environment)
	var own: bool = skyline == null or horizon.override_haze_color
	found[&"haze_color"] = Lens.light_of(horizon.haze_color) if own else skyline
	found[&"haze"] = horizon.haze
	return found


static func _is_lambert(data: Resource) -> bool:
	return data._is_lambert


static func _tints(tints: Dictionary) -> PackedFloat32Array:
	var numbers := PackedFloat32Array([0.0, 0.0, 0.0, 0.0])
	for color: Variant in tints.values().slice(0, Names.MOST_TINTS):
		var linear: Color = color.srgb_to_linear() if color is Color else Color.TRANSPARENT
		numbers.append_array([linear.r, linear.g, linear.b, linear.a])
	return numbers

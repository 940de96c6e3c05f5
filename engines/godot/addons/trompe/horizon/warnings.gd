@tool
extends RefCounted
# Says why a set-up cannot look right, and what would fix it.

const Fog := preload("../fog.gd")
const Lens := preload("../lens.gd")
const Names := preload("names.gd")
# The share of a surface's own colour that may be left at the far plane.
const VISIBLE_SEAM := 0.03


# `names` is null if parts may bring more. `camera` may be null.
static func of(horizon: Node3D, names: Names, camera: Camera3D) -> PackedStringArray:
	var found := [on_tints(horizon.tints, names)]
	var lit: bool = horizon._is_lit()
	if horizon.lit and not lit:
		found.append("the horizon has no colour. Bake it again with Lit on, or with --lit.")
	if camera and camera.projection == Camera3D.PROJECTION_ORTHOGONAL:
		found.append("an orthogonal camera has no horizon. Use a perspective one.")
	elif camera:
		var environment := Lens.environment_of(camera)
		if not lit and not horizon.override_color:
			found.append(_on_fog(environment, camera.far))
		var far := camera.far / Lens.unit_of(horizon.global_transform)
		for data: Resource in horizon._loaded().bakes:
			found.append(_on_distance(data.get_distance(), far / Lens.unit_of(data._level_to_node)))
		var needs_sky: bool = horizon.haze > 0.0 and not horizon.override_haze_color
		if needs_sky and Lens.skyline_of(environment) == null:
			found.append(
				"haze cannot tell this sky's colour. Turn on Override Haze Color, and set it."
			)
	return PackedStringArray(found.filter(func(warning: String) -> bool: return warning != ""))


static func _on_fog(environment: Environment, far: float) -> String:
	var fix := "Set Fog > Mode to Depth, Density to 1 and Depth End to %s, " % (0.95 * far)
	fix += "or turn on Lit and bake again."
	if not environment or not environment.fog_enabled:
		if environment and environment.volumetric_fog_enabled:
			return ""
		return "the Environment has no fog, so the level ends in a seam. Enable it. " + fix
	var thickness := Fog.amount_at(Fog.by_distance(environment, far), far)
	if thickness < 1.0 - VISIBLE_SEAM:
		var facts := [100.0 * thickness, far, fix]
		return "the fog is only %d%% thick at the far plane, %s, which leaves a seam. %s" % facts
	if environment.fog_sky_affect > 0.95:
		return "the fog covers the sky too, so the horizon cannot be seen. Set Fog > Sky Affect to 0."
	return ""


static func _on_distance(baked_distance: float, far: float) -> String:
	if far >= 0.8 * baked_distance and far <= 4.0 * baked_distance:
		return ""
	return (
		"the horizon was baked for a far plane of %s, not %s. " % [baked_distance, far]
		+ "Set the camera's Far to that, or bake again (by hand, with --distance %s)." % far
	)


static func on_tints(tints: Dictionary, names: Names) -> String:
	if tints.size() > Names.MOST_TINTS:
		return "only the first %d tints are drawn." % Names.MOST_TINTS
	for glob: Variant in tints:
		if not (glob is String or glob is StringName) or not tints[glob] is Color:
			return "each of Tints must have a node's name for its key, and a Color for its value."
		if names and not names.matches(glob):
			return "no node in the horizon is named '%s', so that tint shows nowhere." % glob
	return ""

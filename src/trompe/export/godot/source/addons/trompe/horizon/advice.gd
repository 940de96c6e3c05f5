extends RefCounted
# Says why a set-up cannot look right, and what would fix it.

# The share of a surface's own colour that may be left at the far plane.
const VISIBLE_SEAM := 0.03


static func on_fog(environment: Environment, far: float) -> String:
	var fix := "Set Fog > Mode to Depth, Density to 1 and Depth End to %s." % (0.95 * far)
	if not environment or not environment.fog_enabled:
		if environment and environment.volumetric_fog_enabled:
			return ""
		return "the Environment has no fog, so the level ends in a seam. Enable it. " + fix
	var thickness := 1.0 - exp(-environment.fog_density * far)
	if environment.fog_mode == Environment.FOG_MODE_DEPTH:
		var end := environment.fog_depth_end if environment.fog_depth_end > 0.0 else far
		var share := smoothstep(environment.fog_depth_begin, end, far)
		thickness = pow(share, environment.fog_depth_curve) * environment.fog_density
	if thickness < 1.0 - VISIBLE_SEAM:
		var facts := [100.0 * thickness, far, fix]
		return "the fog is only %d%% thick at the far plane, %s, which leaves a seam. %s" % facts
	if environment.fog_sky_affect > 0.95:
		return "the fog covers the sky too, so the horizon cannot be seen. Set Fog > Sky Affect to 0."
	return ""


static func on_distance(baked_distance: float, far: float) -> String:
	if far >= 0.8 * baked_distance and far <= 4.0 * baked_distance:
		return ""
	return (
		"the horizon was baked for a far plane of %s, not %s. " % [baked_distance, far]
		+ "Set the camera's Far to that, or bake with --distance %s." % far
	)

extends RefCounted
# A painting, projected onto a wall's surfaces over their own materials.

const Lens := preload("../lens.gd")
const Painting := preload("painting.gd")
const Shaders := preload("../shaders.gd")
const Shape := preload("shape.gd")
const ToneCurve := preload("tone_curve.gd")
const PROJECTED := preload("shaders/projected.gdshaderinc")
# A tone curve can be undone only for dark colours, so a finished picture is the sum of this many.
const FINISHED_PASSES := 3
# The first pass's priority: all must be drawn before transparent things in front of the wall.
const FIRST := -2

var painting: Painting

var _passes: Array[ShaderMaterial] = []
# By surface: its own overlay and shadow setting.
var _as_found := {}


func _init(p_painting: Painting, shape: Shape) -> void:
	painting = p_painting
	for surface in shape.surfaces:
		_as_found[surface] = [surface.material_overlay, surface.cast_shadow]
		surface.material_overlay = _passes_for(shape.placement_of(surface))
		# A new shadow would give the wall away.
		surface.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF


# `kind` is OPAQUE, FADING or ADDED.
static func shader(kind: String) -> Shader:
	return Shaders.variant(PROJECTED, [kind])


func take_off() -> void:
	for surface: Variant in _as_found:
		if is_instance_valid(surface):
			surface.material_overlay = _as_found[surface][0]
			surface.cast_shadow = _as_found[surface][1]
	_as_found.clear()
	_passes.clear()


func update(opacity: float, uniforms: Dictionary) -> void:
	var first := shader("FADING" if opacity < 1.0 else "OPAQUE")
	for material in _passes:
		if material.render_priority == FIRST and material.shader != first:
			material.shader = first
		Lens.set_uniforms(material, uniforms.merged({&"opacity": opacity}))


# Those of each picture. `placement` is from the surface's space to the wall's.
func _passes_for(placement: Transform3D) -> ShaderMaterial:
	var chain: ShaderMaterial = null
	var sharper := Projection.ZERO
	var axes := Projection(placement)
	for picture in painting.pictures:
		var uniforms := {
			&"projector": picture.projector * axes,
			&"sharper_projector": sharper,
			&"spot": placement.affine_inverse() * painting.spot,
			&"then_by_distance": painting.fog_by_distance,
			&"then_by_height": painting.fog_by_height,
			&"then_heights": painting.heights * axes,
			&"is_sharp": picture.sharp,
			&"is_srgb": picture.is_srgb,
			&"headroom": picture.headroom,
		}
		uniforms.merge(ToneCurve.uniforms(picture.tone))
		var count := FINISHED_PASSES if uniforms[&"is_finished"] and Lens.is_opengl() else 1
		for index in count:
			var material := ShaderMaterial.new()
			material.shader = shader("ADDED" if index else "OPAQUE")
			material.render_priority = FIRST + signi(index)
			material.next_pass = chain
			uniforms[&"share"] = Vector2(index, index + 1) / count
			Lens.set_uniforms(material, uniforms)
			RenderingServer.material_set_param(material.get_rid(), &"picture", picture.texture)
			chain = material
			_passes.append(material)
		if picture.sharp:
			sharper = uniforms[&"projector"]
	return chain

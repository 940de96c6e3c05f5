@tool
extends RefCounted
# The few things about a material that a bake uses. Colours are sRGB, as in the inspector.

enum Alpha { OPAQUE, MASK, BLEND }

const ShaderCode := preload("shader_code.gd")

var name := ""
var color := Color.WHITE
var texture: Texture2D
# Whether the texture has no UVs to go by, so that only its average counts.
var projected := false
var uv_scale := Vector2.ONE
var uv_offset := Vector2.ZERO
var vertex_colors := false
var vertex_colors_are_srgb := false
var alpha := Alpha.OPAQUE
var alpha_cutoff := 0.5
var cull_mode := BaseMaterial3D.CULL_BACK
var billboard := false
var unshaded := false
var emission := Color.BLACK
var emission_energy := 1.0
var emission_texture: Texture2D
# What could not be read.
var warnings: Array[String] = []


func _init(material: Material, lit: bool) -> void:
	if not material:
		# Godot's default material.
		color = Color(0.6, 0.6, 0.6)
		color = color if _shaders_give_srgb() else color.linear_to_srgb()
		return
	name = material.resource_name
	if material is BaseMaterial3D:
		_read_standard(material)
	elif material is ShaderMaterial and material.shader:
		_read_shader(ShaderCode.new(material.shader))
	if not lit:
		_drop_color()


func _read_standard(material: BaseMaterial3D) -> void:
	color = material.albedo_color
	texture = material.albedo_texture
	projected = material.uv1_triplanar
	uv_scale = Vector2(material.uv1_scale.x, material.uv1_scale.y)
	uv_offset = Vector2(material.uv1_offset.x, material.uv1_offset.y)
	vertex_colors = material.vertex_color_use_as_albedo
	vertex_colors_are_srgb = material.vertex_color_is_srgb or _shaders_give_srgb()
	cull_mode = material.cull_mode
	billboard = material.billboard_mode != BaseMaterial3D.BILLBOARD_DISABLED
	unshaded = material.shading_mode == BaseMaterial3D.SHADING_MODE_UNSHADED
	if material.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR:
		alpha = Alpha.MASK
		alpha_cutoff = material.alpha_scissor_threshold
	elif material.transparency != BaseMaterial3D.TRANSPARENCY_DISABLED:
		alpha = Alpha.BLEND
	# A glow or a stain adds no outline.
	if (
		material.blend_mode
		not in [BaseMaterial3D.BLEND_MODE_MIX, BaseMaterial3D.BLEND_MODE_PREMULT_ALPHA]
	):
		alpha = Alpha.BLEND
		color.a = 0.0
	if material.emission_enabled:
		emission_energy = (
			material.emission_energy_multiplier ** (2.2 if _shaders_give_srgb() else 1.0)
		)
		emission_energy = material.get_meta(&"emission_strength", emission_energy)
		emission_texture = material.emission_texture
		var adds := material.emission_operator == BaseMaterial3D.EMISSION_OP_ADD
		# A missing texture is black.
		emission = material.emission if adds != (emission_texture != null) else Color.BLACK
		emission = Color.WHITE if adds and emission_texture else emission


# What shader_baker.gd has no need to render: a glow, or a solid shape in a bake with no colour.
func _read_shader(code: ShaderCode) -> void:
	cull_mode = code.cull_mode
	billboard = code.is_billboard
	if code.is_additive:
		alpha = Alpha.BLEND
		color.a = 0.0


func _drop_color() -> void:
	color = Color(Color.WHITE, color.a)
	unshaded = false
	emission = Color.BLACK
	emission_energy = 1.0
	emission_texture = null
	if alpha == Alpha.OPAQUE:
		texture = null
		vertex_colors = false


# Compatibility takes a shader's results for sRGB. The setting holds in a headless bake too.
static func _shaders_give_srgb() -> bool:
	return ProjectSettings.get_setting("rendering/renderer/rendering_method") == "gl_compatibility"

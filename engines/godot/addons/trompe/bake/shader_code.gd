@tool
extends RefCounted
# What a spatial shader does, as far as its text tells, and a copy of it that draws into a texture.

enum Output { ALBEDO, EMISSION, ALPHA, DISPLACEMENT, FINISH }

const Shaders := preload("../shaders.gd")
const BAKING := preload("shaders/baking.gdshaderinc")
const MOST_INCLUDE_DEPTH := 25

var unshaded: bool
var is_burley: bool
var has_finish: bool
var is_additive: bool
var is_billboard: bool
var cull_mode := BaseMaterial3D.CULL_BACK
var moves_vertices: bool
var emits: bool
var has_alpha: bool
var is_blended: bool
var uses_colors: bool
# Whether two copies of a mesh may look different.
var depends_on_place: bool
# Whether its colour is best kept by the mesh's own UVs.
var follows_uvs: bool

var _code: String
var _baking: Shader


func _init(shader: Shader) -> void:
	_code = _expanded(shader.code, shader.resource_path.get_base_dir(), 0)
	unshaded = _has(r"render_mode[^;]*\bunshaded\b")
	is_burley = _has(r"\bdiffuse_burley\b")
	has_finish = _has(r"\b(ROUGHNESS|SPECULAR|METALLIC)\b")
	is_additive = _has(r"render_mode[^;]*\bblend_(add|sub|mul)\b")
	is_billboard = _has(r"\bMODELVIEW_MATRIX\s*=[^=]")
	if _has(r"render_mode[^;]*\bcull_(disabled|front)\b"):
		var both := _has(r"\bcull_disabled\b")
		cull_mode = BaseMaterial3D.CULL_DISABLED if both else BaseMaterial3D.CULL_FRONT
	moves_vertices = _has(r"\bVERTEX(\.\w+)?\s*[-+*/]?=[^=]") and not is_billboard
	emits = _has(r"\bEMISSION\b") and not unshaded
	has_alpha = _has(r"\bALPHA\b|\bdiscard\b")
	is_blended = _has(r"\bALPHA\b") and not _has(r"\bALPHA_SCISSOR_THRESHOLD\b")
	uses_colors = _has(r"\bCOLOR\b")
	depends_on_place = _has(
		r"\b(MODEL_(NORMAL_)?MATRIX|NODE_POSITION_WORLD|INV_VIEW_MATRIX|world_vertex_coords)\b"
	)
	var is_plain := not depends_on_place and not _has(r"\b(varying|COLOR|UV2)\b|[^\w]NORMAL\b")
	follows_uvs = _has(r"\bUV\b") and (is_plain or (has_alpha and not is_blended))


# See shaders/baking.gdshaderinc.
func for_baking() -> Shader:
	if _baking:
		return _baking
	var modes := "unshaded, cull_back"
	var to_model := "VERTEX"
	if _has(r"\bworld_vertex_coords\b"):
		modes += ", world_vertex_coords"
		to_model = "(inverse(MODEL_MATRIX) * vec4(VERTEX, 1.0)).xyz"
	elif _has(r"\bskip_vertex_transform\b"):
		to_model = "(inverse(MODELVIEW_MATRIX) * vec4(VERTEX, 1.0)).xyz"
	var before := to_model if "world" in modes else "VERTEX"
	var alpha := "ALPHA" if _has(r"\bALPHA\b") else "1.0"
	if _has(r"\bALPHA_SCISSOR_THRESHOLD\b"):
		alpha = "step(ALPHA_SCISSOR_THRESHOLD, ALPHA)"
	var code := _replaced(_code, r"\b(shader_type|render_mode|stencil_mode)\b[^;]*;", "")
	code = _replaced(code, r"\bTIME\b", "0.0")
	code = _wrapped(
		code,
		"vertex",
		"vec3 trompe_before = %s; vec2 trompe_uv = UV;" % before,
		(
			"trompe_moved = trompe_coded(%s - trompe_before, OUTPUT_IS_SRGB);" % to_model
			+ "POSITION = trompe_place(%s, trompe_uv, VERTEX_ID, OUTPUT_IS_SRGB);" % to_model
			+ "POINT_SIZE = 1.0;".repeat(int(moves_vertices))
		)
	)
	code = _wrapped(
		code,
		"fragment",
		"if (trompe_output != 3)",
		(
			"vec3 trompe_finish = vec3(ROUGHNESS, SPECULAR, METALLIC);"
			+ "ALBEDO = trompe_color(ALBEDO, EMISSION, %s, trompe_finish, OUTPUT_IS_SRGB);" % alpha
			+ "ALPHA = 1.0;".repeat(int(alpha != "1.0"))
		)
	)
	code = "shader_type spatial;\nrender_mode %s;\n%s\n%s" % [modes, BAKING.code, code]
	_baking = Shaders.of_code(code)
	return _baking


func _has(pattern: String) -> bool:
	return RegEx.create_from_string(pattern).search(_code) != null


static func _replaced(code: String, pattern: String, replacement: String) -> String:
	return RegEx.create_from_string(pattern).sub(code, replacement, true)


# With its includes, and without comments.
static func _expanded(code: String, folder: String, depth: int) -> String:
	code = _replaced(code, r'(?s)("[^"\n]*")|//[^\n]*|/\*.*?\*/', "$1")
	for found in RegEx.create_from_string(r'#\s*include\s*"([^"]+)"').search_all(code):
		var path := found.get_string(1)
		path = path if path.is_absolute_path() else folder.path_join(path).simplify_path()
		var text := ""
		if depth < MOST_INCLUDE_DEPTH and ResourceLoader.exists(path):
			var include: ShaderInclude = load(path)
			text = _expanded(include.code, include.resource_path.get_base_dir(), depth + 1)
		code = code.replace(found.get_string(), text)
	return code


# Puts statements round a function's body. Godot allows no early return from these functions.
static func _wrapped(code: String, function: String, before: String, after: String) -> String:
	var pattern := RegEx.create_from_string(
		r"void\s+%s\s*\(\s*\)\s*(\{(?:[^{}]++|(?1))*\})" % function
	)
	if not pattern.search(code):
		code += "\nvoid %s() {}\n" % function
	return pattern.sub(code, "void %s() {\n%s\n$1\n%s\n}" % [function, before, after], true)

@tool
extends RefCounted
# Makes the add-on's shaders as they are first needed.

const Lens := preload("lens.gd")

# Software drivers and phones take long to compile a shader, so all nodes share each one.
static var _variants := {}


# An include file as a spatial shader, with each of `switches` defined.
static func variant(include: ShaderInclude, switches: Array) -> Shader:
	var key := [include, switches]
	if key not in _variants:
		var defines := switches.map(func(switch: String) -> String: return "#define %s\n" % switch)
		var code := 'shader_type spatial;\n%s#include "%s"\n'
		_variants[key] = of_code(code % ["".join(defines), include.resource_path])
	return _variants[key]


# Mobile waits for a new shader while it holds a lock that pipeline compilations need. If those are
# queued first, they take every worker, and the game freezes (Godot's issue 123060). The queue keeps
# its order, so once an empty task has passed through it, the shader has a worker.
static func of_code(code: String) -> Shader:
	var shader := Shader.new()
	shader.code = code
	if not Lens.is_opengl():
		shader.get_rid()
		WorkerThreadPool.wait_for_task_completion(WorkerThreadPool.add_task(_do_nothing, true))
	return shader


static func _do_nothing() -> void:
	pass

@tool
extends RefCounted
# One bake of one Horizon3D: reads the scene, runs trompe on it, and saves the result beside the
# scene.

signal progressed(stage: String, share: float)

const Check := preload("check.gd")
const Data := preload("../horizon_data.gd")
const FarPlane := preload("far_plane.gd")
const Finishes := preload("finishes.gd")
const Fingerprint := preload("fingerprint.gd")
const Horizon := preload("../horizon_3d.gd")
const LevelWriter := preload("level_writer.gd")
const Offscreen := preload("offscreen.gd")
const Process := preload("process.gd")
const SceneReader := preload("scene_reader.gd")
const ShaderBaker := preload("shader_baker.gd")
const Terrains := preload("terrains.gd")
const TimeSlice := preload("time_slice.gd")
const MISSED := "The horizon does not match the scene."
const CANCELLED := "The bake was cancelled."
# What argparse exits with when it meets a flag that it does not know.
const BAD_USAGE := 2

# What `trompe bake --json` printed, and "path", where the resource was saved.
var summary := {}
# Node paths, by reason.
var left_out := {}
# Node paths, by warning. One of trompe's own has none.
var warnings := {}
# The scene whose camera gave the far plane, if that is another.
var far_from := ""
# Null if the result has not been held against the true picture.
var check: Check

var _horizon: Horizon
var _far: float
var _finishes: Finishes
var _complaint := "it said nothing"
var _slice := TimeSlice.new()
var _process := Process.new()
var _folder := ProjectSettings.globalize_path("res://.godot/trompe/%d" % OS.get_process_id())
var _level := _folder.path_join("level.glb")
var _output := _folder.path_join("level.horizon.glb")


func _init(horizon: Horizon) -> void:
	_horizon = horizon


# Whether the scene has changed since the horizon's data was baked from it.
static func is_stale(horizon: Horizon, slice: TimeSlice) -> bool:
	var scene := horizon._scene_root().scene_file_path
	var data := horizon.kit if horizon.bake_kit else horizon.data
	if not data or data._fault() or not data._was_baked_from(scene):
		return false
	var baked := data._fingerprint
	var far := FarPlane.in_scene(horizon)
	far = far if far > 0.0 else data.get_distance()
	var reader := SceneReader.new(horizon, far)
	await reader.read(slice)
	if slice.cancelled or not is_instance_valid(horizon) or not horizon.is_inside_tree():
		return false
	return await Fingerprint.of(horizon, reader, far, slice) not in [baked, ""]


# Await it. Gives why the bake failed, or nothing. The horizon's data changes only on success,
# or when the check alone fails.
func run() -> String:
	var fault := await _run()
	if DirAccess.dir_exists_absolute(_folder):
		for file in DirAccess.get_files_at(_folder):
			DirAccess.remove_absolute(_folder.path_join(file))
		DirAccess.remove_absolute(_folder)
	return fault


# Await it. Holds the horizon as it is against the true picture, and gives what is wrong, or
# nothing.
func check_only() -> String:
	if _horizon.bake_kit or not Offscreen.is_possible():
		return ""
	var data := _horizon.data
	if not data or data._fault():
		return "The horizon " + (data._fault() if data else "has not been baked.")
	progressed.emit("Checking the horizon", 0.0)
	check = Check.new()
	await check.run(_horizon, _slice)
	return CANCELLED if _is_called_off() else "" if check.passed else MISSED


func cancel() -> void:
	_slice.cancelled = true
	_process.kill()


func _run() -> String:
	var program := Process.find()
	if not program:
		return Process.not_found()
	if not _horizon._scene_root().scene_file_path:
		return "Save the scene first. Its horizon is saved beside it."
	_far = FarPlane.in_scene(_horizon)
	if _far == 0.0:
		var found := FarPlane.in_project()
		_far = found[0]
		far_from = found[1]
	if _far == INF:
		return FarPlane.NOT_FOUND

	var data := Data.new()
	var fault := await _write_level(data)
	if not fault:
		fault = await _bake_level(program)
	if not fault:
		data._file = FileAccess.get_file_as_bytes(_output)
		data._skies = left_out.get("sky", [])
		fault = "The result " + data._fault() if data._fault() else _save(data)
	return fault if fault else await check_only()


func _write_level(data: Data) -> String:
	progressed.emit("Reading the scene", 0.0)
	# CSG shapes are meshed at the end of the frame in which they change.
	await Engine.get_main_loop().process_frame
	if _is_called_off():
		return CANCELLED
	var reader := SceneReader.new(_horizon, _far)
	await reader.read(_slice)
	left_out = reader.left_out
	if reader.fault or _is_called_off():
		return reader.fault if reader.fault else CANCELLED
	data._scene = _horizon._scene_root().scene_file_path
	data._level_to_node = _horizon.global_transform.affine_inverse()
	data._fingerprint = await Fingerprint.of(_horizon, reader, _far, _slice)
	var writer := LevelWriter.new(_horizon.lit, _horizon.bake_kit)
	var fault := await _add_all(reader, writer)
	warnings = writer.warnings
	data._ranges = writer.ranges
	_finishes = writer.finishes
	if fault or writer.count == 0:
		return fault if fault else "The scene has no mesh to bake."
	DirAccess.make_dir_recursive_absolute(_folder)
	var error := writer.save(_level)
	return "Cannot write %s: %s." % [_level, error_string(error)] if error else ""


func _add_all(reader: SceneReader, writer: LevelWriter) -> String:
	var lit := _horizon.lit
	for terrain in reader.terrains:
		if lit and not Offscreen.is_possible():
			return "The terrain '%s' has a shader, and %s" % [terrain.name, Offscreen.NO_RENDERER]
		var ground := await Terrains.ground_of(terrain, _far, lit, _slice)
		if _is_called_off():
			return CANCELLED
		if ground:
			ground.names = reader.names_of(terrain)
			writer.add(ground)
	var shaders := ShaderBaker.new(reader.drawables, _far, lit)
	for index in reader.drawables.size():
		progressed.emit("Reading the scene", float(index) / reader.drawables.size())
		for drawable in await shaders.plain(reader.drawables[index], _slice):
			writer.add(drawable)
		if shaders.fault or not await _slice.go_on():
			return shaders.fault if shaders.fault else CANCELLED
	return ""


func _bake_level(program: String) -> String:
	if _is_called_off():
		return CANCELLED
	_process.wrote.connect(_take_in)
	await _process.run(program, _arguments())
	_process.wrote.disconnect(_take_in)
	if _is_called_off():
		return CANCELLED
	if _process.status == 0 and summary:
		return ""
	var advice := " Is it older than this add-on?" if _process.status == BAD_USAGE else ""
	var last := _complaint.replace(_level, "the scene").trim_suffix(".")
	return "%s failed: %s.%s" % [program, last, advice]


func _arguments() -> PackedStringArray:
	var arguments := ["bake", _level, "--out", _output, "--json", "--progress", "json"]
	arguments.append_array(["--distance", _far, "--error", _horizon.bake_error])
	if _horizon.get_tree().has_group(SceneReader.KEEP):
		arguments.append_array(["--keep", LevelWriter.KEPT])
	if _horizon.lit:
		arguments.append("--lit")
	if _horizon.bake_kit:
		arguments.append("--kit")
	return PackedStringArray(arguments)


func _take_in(line: String) -> void:
	if _is_called_off():
		_process.kill()
	var parser := JSON.new()
	if parser.parse(line) != OK or not parser.data is Dictionary:
		_complaint = line
		return
	var message: Dictionary = parser.data
	if "stage" in message:
		progressed.emit(message.stage, message.done / maxf(message.total, 1.0))
	elif "output" in message:
		summary = message
		for entry: Dictionary in summary.get("left_out", []):
			left_out.get_or_add(entry.reason, []).append(entry.name)
		for warning: String in summary.get("warnings", []):
			warnings[warning.replace(_level, "the scene")] = []
	elif "error" in message:
		_complaint = message.error


func _save(data: Data) -> String:
	data._finish = _finishes.mean()
	data._finishes = _finishes.by_name([] if _horizon.bake_kit else data._source().names)
	data._is_lambert = _finishes.is_mostly_lambert()
	var path := _destination(data._scene)
	var error := ResourceSaver.save(data, path)
	if error:
		return "Cannot write %s: %s." % [path, error_string(error)]
	summary["path"] = path
	# Other nodes and scenes may hold the old one.
	var saved: Data = load(path) if ResourceLoader.has_cached(path) else data
	saved._become(data)
	saved.take_over_path(path)
	_horizon.set(&"kit" if _horizon.bake_kit else &"data", saved)
	return ""


# Where the last bake of this scene is, or else a name beside the scene that no other file has.
func _destination(scene: String) -> String:
	var old := _horizon.kit if _horizon.bake_kit else _horizon.data
	var ending := ".kit.res" if _horizon.bake_kit else ".horizon.res"
	if old and old._was_baked_from(scene) and old.resource_path and "::" not in old.resource_path:
		return old.resource_path
	var taken := []
	for node in _horizon._scene_root().find_children("*", "Node3D", true, false):
		for data: Data in [node.data, node.kit] if node is Horizon else []:
			taken.append(data.resource_path if data else "")
	var path := scene.get_basename() + ending
	var number := 1
	while FileAccess.file_exists(path) and (path in taken or not _is_a_bake_of(scene, path)):
		number += 1
		path = "%s.%d%s" % [scene.get_basename(), number, ending]
	return path


func _is_called_off() -> bool:
	return _slice.cancelled or not is_instance_valid(_horizon) or not _horizon.is_inside_tree()


static func _is_a_bake_of(scene: String, path: String) -> bool:
	var found := load(path) as Data
	return found and found._scene == scene

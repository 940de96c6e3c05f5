# gdlint: disable=max-public-methods
extends RefCounted
# What the tests' snippets of GDScript inherit. Nodes last from one snippet to the next.

const Horizon := preload("res://addons/trompe/horizon_3d.gd")
const HorizonResource := preload("res://addons/trompe/horizon_data.gd")
const Wall := preload("res://addons/trompe/painted_wall_3d.gd")

var scene: Node3D
var camera: Camera3D:
	get:
		return scene.get_node_or_null("camera")
var horizon: Horizon:
	get:
		return scene.get_node_or_null("horizon")
var wall: Wall:
	get:
		return scene.get_node_or_null("wall")
var door: MeshInstance3D:
	get:
		return scene.get_node_or_null("wall/door")
var scenery: Node3D:
	get:
		return scene.get_node_or_null("scenery")
var environment: Environment:
	get:
		return scene.get_world_3d().environment
var screen: Viewport:
	get:
		return scene.get_viewport()


func _init(p_scene: Node3D) -> void:
	scene = p_scene


func frames(count := 1) -> void:
	for frame in count:
		await RenderingServer.frame_post_draw


func ticks(count: int) -> void:
	for tick in count:
		await scene.get_tree().physics_frame
	await frames()


# Until all that the horizon wants is on the screen.
func settle() -> void:
	await frames()
	var was_shown := scenery and scenery.visible
	if was_shown and horizon.get("pending"):
		scenery.hide()  # A software driver is slow to draw it.
	while horizon.get("pending"):  # An older add-on has none.
		await frames()
	if was_shown:
		scenery.show()


# Draws one frame.
func shot(viewport := screen) -> Dictionary:
	await frames()
	return pixels_of(viewport.get_texture().get_image())


func pixels_of(image: Image) -> Dictionary:
	image.convert(Image.FORMAT_RGB8)
	return {"rgb": Marshalls.raw_to_base64(image.get_data()), "width": image.get_width()}


func drawn(what: Viewport.RenderInfo) -> int:
	return screen.get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, what)


func add(node: Node, name := "", parent: Node = scene) -> Node:
	if name:
		node.name = name
	parent.add_child(node)
	return node


func look(eye: Vector3, heading: float, pitch := 0.0) -> void:
	camera.position = eye
	camera.rotation_degrees = Vector3(pitch, heading, 0)


func reset(far: float, sky: Color, fog: Color) -> void:
	for node in scene.get_children():
		node.free()
	screen.msaa_3d = Viewport.MSAA_DISABLED
	screen.scaling_3d_scale = 1.0
	deband(false)
	screen.anisotropic_filtering_level = Viewport.ANISOTROPY_4X
	screen.content_scale_mode = Window.CONTENT_SCALE_MODE_DISABLED
	scene.get_world_3d().environment = Environment.new()
	environment.background_mode = Environment.BG_COLOR
	environment.background_color = sky
	environment.fog_enabled = true
	environment.fog_mode = Environment.FOG_MODE_DEPTH
	environment.fog_light_color = fog
	environment.fog_density = 1.0
	environment.fog_depth_begin = 0.1 * far
	environment.fog_depth_end = 0.9 * far
	environment.fog_sky_affect = 0.0
	add(Camera3D.new(), "camera")
	camera.fov = 60.0
	camera.near = far / 500.0
	camera.far = far
	await frames(2)  # Godot takes a frame to change its background.


# As the project setting does at the start.
func deband(on: bool) -> void:
	ProjectSettings.set_setting("rendering/anti_aliasing/quality/use_debanding", on)
	screen.use_debanding = on
	if RenderingServer.has_method(&"material_set_use_debanding"):
		RenderingServer.call(&"material_set_use_debanding", on)


# A saved level, with its nodes moved up to where the other functions look for them.
func open(path: String) -> void:
	var level: Node = load(path).instantiate()
	for node in level.get_children():
		node.owner = null
		level.remove_child(node)
		add(node, {"Camera3D": "camera", "Horizon3D": "horizon"}.get(String(node.name), ""))
	level.free()
	await frames(2)


func add_horizon(path: String) -> void:
	add(Horizon.new(), "horizon").data = load(path)


# As the Bake button does. Gives why it failed, and the report.
func bake(lit := false) -> Array:
	scene.scene_file_path = "res://level%d.tscn" % Time.get_ticks_usec()
	if not horizon:
		add(Horizon.new(), "horizon")
	horizon.owner = scene
	horizon.camera = camera
	horizon.lit = lit
	# A packed game has neither script.
	var job: RefCounted = load("res://addons/trompe/bake/job.gd").new(horizon)
	var fault: String = await job.run()
	return [fault, load("res://addons/trompe/bake/report.gd").of(job, fault)]


func shaded(code: String) -> ShaderMaterial:
	var material := ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = "shader_type spatial;\n" + code
	return material


func daylight(far := 100.0) -> void:
	await reset(far, Color(0.3, 0.5, 0.9), Color(0.6, 0.65, 0.7))
	environment.fog_mode = Environment.FOG_MODE_EXPONENTIAL
	environment.fog_density = 0.1 / far
	environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	environment.ambient_light_color = Color(0.4, 0.4, 0.5)
	add(DirectionalLight3D.new(), "sun").rotation_degrees = Vector3(-50, 40, 0)
	add(Node3D.new(), "scenery")


# `path` holds a serialized array of vertices, then one of indices.
func add_level(path: String, color: Color) -> void:
	var file := FileAccess.open(path, FileAccess.READ)
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = file.get_var()
	arrays[Mesh.ARRAY_INDEX] = file.get_var()
	var level: MeshInstance3D = add(MeshInstance3D.new(), "scenery")
	level.mesh = ArrayMesh.new()
	level.mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	level.material_override = flat(color)


func flat(color: Color) -> StandardMaterial3D:
	var material := StandardMaterial3D.new()
	material.albedo_color = color
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.cull_mode = BaseMaterial3D.CULL_DISABLED
	scene.get_meta("kept").append(material)
	return material


func box(parent: Node, centre: Vector3, size: Vector3, color: Color, name := "") -> MeshInstance3D:
	var node := MeshInstance3D.new()
	node.mesh = BoxMesh.new()
	node.mesh.size = size
	node.position = centre
	node.material_override = StandardMaterial3D.new()
	node.material_override.albedo_color = color
	scene.get_meta("kept").append(node.material_override)
	return add(node, name, parent)


func add_wall(placement: Transform3D, size: Vector3) -> void:
	var painted := Wall.new()
	painted.transform = placement
	var mesh := box(painted, Vector3.ZERO, size, Color.MAGENTA, "door")
	mesh.material_override = flat(Color.MAGENTA)
	mesh.material_override.disable_fog = true
	add(painted, "wall")


# A doorway at the origin, seen from +Z, with a lit yard behind it.
func add_yard() -> void:
	var sun: DirectionalLight3D = add(DirectionalLight3D.new(), "sun")
	sun.rotation_degrees = Vector3(-50, 40, 0)
	environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	environment.ambient_light_color = Color(0.4, 0.4, 0.5)
	box(scene, Vector3(0, -0.5, 0), Vector3(300, 1, 300), Color(0.35, 0.4, 0.3))
	for side in [-1, 1]:
		box(scene, Vector3(4 * side, 2, 0), Vector3(4, 4, 0.4), Color(0.6, 0.5, 0.4))
	add(Node3D.new(), "scenery")
	var random := RandomNumberGenerator.new()
	random.seed = 1
	for index in 40:
		var size := Vector3(random.randf_range(1, 3), random.randf_range(1, 7), 2)
		var place := Vector3(random.randf_range(-25, 25), size.y / 2, random.randf_range(-50, -5))
		var color := Color.from_hsv(0.6 * random.randf(), 0.5, random.randf_range(0.3, 0.9))
		box(scenery, place, size, color).rotation.y = random.randf()
	add_wall(Transform3D(Basis.IDENTITY, Vector3(0, 2, 0)), Vector3(4, 4, 0.1))
	look(Vector3(0.7, 1.7, 5), 0)


# Whether the yard's doorway stops what comes from +Z, or with a `side` of -1, from behind.
func is_blocked(side: int) -> bool:
	var ray := PhysicsRayQueryParameters3D.create(Vector3(0, 2, side), Vector3(0, 2, -side))
	return not scene.get_world_3d().direct_space_state.intersect_ray(ray).is_empty()


# The open doorway, the bare wall, and the painted wall without the scenery.
# The player is turned by `turn` degrees while it is painted.
func wall_shots(turn := 0.0) -> Array:
	var doorway := await shot()
	camera.rotation_degrees.y += turn
	wall.paint()
	await wall.painted
	camera.rotation_degrees.y -= turn
	var behind := [scenery, horizon].filter(func(node: Node) -> bool: return node != null)
	for node: Node3D in behind:
		node.hide()
	var painted := await shot()
	wall.clear()
	for node: Node3D in behind:
		node.show()
	door.show()
	camera.environment = Environment.new()
	var marked := await shot()
	camera.environment = null
	door.hide()
	await frames()
	return [doorway, marked, painted]

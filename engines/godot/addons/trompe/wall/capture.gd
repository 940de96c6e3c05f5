extends RefCounted
# An offscreen view that draws as the player's camera does, but stops before tone mapping. What the
# player's camera does to the finished frame, it will do to whatever shows this picture.

const Lens := preload("../lens.gd")
const Properties := preload("properties.gd")
# Mobile's buffer holds half the light. Halving a float is exact, so every renderer that has linear
# viewports goes the same way.
const HEADROOM := 2.0
# Mobile draws light in ten bits, which blending rounds and debanding dithers. Only a viewport
# without HDR does the same, and shares the screen's pipelines, but its texture has eight. A
# Reinhard curve with this white keeps every dark step, where one is several levels of the screen,
# and bright ones to about a level.
const TEN_BITS_WHITE := 4.0
const _OF_THE_FINISHED_FRAME := ["tonemap_", "glow_", "adjustment_"]
const _OF_THE_QUALITY := [
	"msaa_3d", "anisotropic_", "positional_shadow_", "texture_mip", "mesh_lod"
]

var viewport: RID
var camera := RenderingServer.camera_create()
var environment := Environment.new()
var headroom := 1.0 if Lens.is_opengl() else HEADROOM
# After a shot: TEN_BITS_WHITE if its texture holds that curve, or else zero.
var white := 0.0
# See tone_curve.gd. Set it before a shot.
var tone: Vector4

# Never in the tree. Some of a viewport's settings can be reached only through a node.
var _node := SubViewport.new()
var _compositor := RenderingServer.compositor_create()
var _attributes: CameraAttributes
var _copied: Array[StringName]
var _copied_attributes: Array[StringName]
var _tone_mapping := Properties.of(&"Environment", ["tonemap_"])


func _init(scenario: RID, parent_viewport: RID) -> void:
	viewport = _node.get_viewport_rid()
	var unwanted := Properties.of(&"Environment", _OF_THE_FINISHED_FRAME)
	_copied = Properties.of(&"Environment", [""]).filter(
		func(property: StringName) -> bool: return property not in unwanted
	)
	RenderingServer.viewport_set_scenario(viewport, scenario)
	RenderingServer.viewport_attach_camera(viewport, camera)
	# A viewport is drawn before its parent, so its picture can be shown in the same frame.
	RenderingServer.viewport_set_parent_viewport(viewport, parent_viewport)
	RenderingServer.viewport_set_active(viewport, true)
	RenderingServer.camera_set_compositor(camera, _compositor)
	RenderingServer.camera_set_environment(camera, environment.get_rid())


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		for rid: RID in [camera, _compositor]:
			RenderingServer.free_rid(rid)
		_node.free()


# Has the coming frame draw it. `fov` is vertical, in degrees.
func shoot(
	player: Camera3D, pose: Transform3D, fov: float, depths: Vector2, size: Vector2i
) -> void:
	white = TEN_BITS_WHITE if Lens.has_ten_bits(player.get_viewport()) else 0.0
	RenderingServer.viewport_set_use_hdr_2d(viewport, white == 0.0)
	RenderingServer.viewport_set_size(viewport, size.x, size.y)
	RenderingServer.viewport_set_update_mode(viewport, RenderingServer.VIEWPORT_UPDATE_ONCE)
	RenderingServer.camera_set_perspective(camera, fov, depths.x, depths.y)
	RenderingServer.camera_set_transform(camera, pose)
	_match_environment(Lens.environment_of(player))
	_match_exposure(
		player.attributes if player.attributes else player.get_world_3d().camera_attributes
	)


# `zoom` is its texels to a pixel of the screen.
func match_quality(screen: Viewport, zoom: float) -> void:
	Properties.copy(screen, _node, Properties.of(&"Viewport", _OF_THE_QUALITY))
	# Godot goes by the window's pixels, though it may draw 3D with fewer.
	var scale := screen.scaling_3d_scale
	_node.texture_mipmap_bias += log(maxf(zoom, 1.0) * minf(scale, 1.0)) / log(2.0)
	_node.mesh_lod_threshold *= zoom * scale


func texture() -> RID:
	return RenderingServer.viewport_get_texture(viewport)


func was_drawn() -> bool:
	return (
		RenderingServer.viewport_get_update_mode(viewport)
		== RenderingServer.VIEWPORT_UPDATE_DISABLED
	)


func _match_environment(own: Environment) -> void:
	if own:
		Properties.copy(own, environment, _copied)
	if int(tone.x) != Environment.TONE_MAPPER_LINEAR:
		Properties.copy(own, environment, _tone_mapping)
	elif white:
		environment.tonemap_mode = Environment.TONE_MAPPER_REINHARDT
		environment.tonemap_white = white
		environment.tonemap_exposure = white / headroom
	else:
		environment.tonemap_exposure = 1.0 / headroom


# Without depth of field or auto exposure.
func _match_exposure(own: CameraAttributes) -> void:
	if not own or not _attributes or own.get_class() != _attributes.get_class():
		_attributes = ClassDB.instantiate(own.get_class()) if own else null
		_copied_attributes.assign(Properties.of(own.get_class(), ["exposure_"]) if own else [])
		RenderingServer.camera_set_camera_attributes(
			camera, _attributes.get_rid() if own else RID()
		)
	if own:
		Properties.copy(own, _attributes, _copied_attributes)
		RenderingServer.camera_attributes_set_dof_blur(
			_attributes.get_rid(), false, 0.0, 0.0, false, 0.0, 0.0, 0.0
		)

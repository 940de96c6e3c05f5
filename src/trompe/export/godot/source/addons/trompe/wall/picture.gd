extends RefCounted
# One shot, taken in the coming frame and kept on the GPU as light, before tone mapping.

const Framing := preload("framing.gd")
const Lens := preload("../lens.gd")

var shot: Framing.Shot
var texture: RID
# For the uniforms of filmic.gdshaderinc, where the picture is tone-mapped after all.
var tone_curve := {}

# Holds the cropped copy, and none of the buffers that 3D needs.
var _keeper := RenderingServer.viewport_create()
var _equipment: Array[RID] = []
var _settings: Array[Resource] = []


func _init(p_shot: Framing.Shot, player: Camera3D, near: float, cull_mask: int) -> void:
	shot = p_shot
	var screen := player.get_viewport()
	var studio := _keep(RenderingServer.viewport_create())
	# A viewport is drawn before its parent, so the wall wears the picture in this same frame.
	_draw_once(_keeper, shot.crop.size, screen.get_viewport_rid())
	_draw_once(studio, shot.size, _keeper)
	_match_quality(studio, screen)
	RenderingServer.viewport_set_scenario(studio, player.get_world_3d().scenario)
	RenderingServer.viewport_attach_camera(studio, _camera(player, near, cull_mask))

	var canvas := _keep(RenderingServer.canvas_create())
	var copy := _keep(RenderingServer.canvas_item_create())
	RenderingServer.viewport_set_disable_3d(_keeper, true)
	RenderingServer.viewport_attach_canvas(_keeper, canvas)
	RenderingServer.canvas_item_set_parent(copy, canvas)
	RenderingServer.canvas_item_add_texture_rect(
		copy, Rect2(-shot.crop.position, shot.size), RenderingServer.viewport_get_texture(studio)
	)
	texture = RenderingServer.viewport_get_texture(_keeper)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		while _equipment:
			RenderingServer.free_rid(_equipment.pop_back())
		RenderingServer.free_rid(_keeper)


# Call once the frame is drawn.
func release_camera() -> void:
	RenderingServer.viewport_set_active(_keeper, false)
	RenderingServer.viewport_set_parent_viewport(_keeper, RID())
	while _equipment:
		RenderingServer.free_rid(_equipment.pop_back())
	_settings.clear()


func _keep(rid: RID) -> RID:
	_equipment.append(rid)
	return rid


func _draw_once(viewport: RID, size: Vector2i, parent: RID) -> void:
	RenderingServer.viewport_set_use_hdr_2d(viewport, true)
	RenderingServer.viewport_set_size(viewport, size.x, size.y)
	RenderingServer.viewport_set_parent_viewport(viewport, parent)
	RenderingServer.viewport_set_update_mode(viewport, RenderingServer.VIEWPORT_UPDATE_ONCE)
	RenderingServer.viewport_set_active(viewport, true)


func _match_quality(studio: RID, screen: Viewport) -> void:
	RenderingServer.viewport_set_msaa_3d(studio, screen.msaa_3d as int)
	var blur := log(maxf(shot.zoom, 1.0)) / log(2.0)
	RenderingServer.viewport_set_texture_mipmap_bias(studio, screen.texture_mipmap_bias + blur)
	RenderingServer.viewport_set_positional_shadow_atlas_size(
		studio, screen.positional_shadow_atlas_size, screen.positional_shadow_atlas_16_bits
	)
	for quadrant in 4:
		var split := screen.get_positional_shadow_atlas_quadrant_subdiv(quadrant)
		RenderingServer.viewport_set_positional_shadow_atlas_quadrant_subdivision(
			studio, quadrant, [0, 1, 4, 16, 64, 256, 1024][split]
		)


func _camera(player: Camera3D, near: float, cull_mask: int) -> RID:
	var camera := _keep(RenderingServer.camera_create())
	RenderingServer.camera_set_perspective(camera, shot.fov, near, player.far)
	RenderingServer.camera_set_transform(camera, shot.pose)
	RenderingServer.camera_set_cull_mask(camera, cull_mask)
	# What the player's camera does to the finished frame, it will do to the wall too.
	RenderingServer.camera_set_compositor(camera, _keep(RenderingServer.compositor_create()))
	var environment := Lens.environment_of(player)
	if environment and _maps_each_light(environment):
		tone_curve[&"filmic_exposure"] = environment.tonemap_exposure
		tone_curve[&"filmic_white"] = environment.tonemap_white
		RenderingServer.camera_set_environment(camera, environment.get_rid())
	elif environment:
		environment = environment.duplicate()
		environment.tonemap_mode = Environment.TONE_MAPPER_LINEAR
		environment.tonemap_exposure = 1.0
		environment.glow_enabled = false
		environment.adjustment_enabled = false
		_settings.append(environment)
		RenderingServer.camera_set_environment(camera, environment.get_rid())
	var attributes := player.attributes
	if not attributes:
		attributes = player.get_world_3d().camera_attributes
	if attributes:
		attributes = attributes.duplicate()
		attributes.auto_exposure_enabled = false
		RenderingServer.camera_attributes_set_dof_blur(
			attributes.get_rid(), false, 0.0, 0.0, false, 0.0, 0.0, 0.0
		)
		_settings.append(attributes)
		RenderingServer.camera_set_camera_attributes(camera, attributes.get_rid())
	return camera


static func _maps_each_light(environment: Environment) -> bool:
	return (
		Lens.is_opengl()
		and environment.tonemap_mode == Environment.TONE_MAPPER_FILMIC
		and not environment.glow_enabled
		and not environment.adjustment_enabled
		and not environment.ssao_enabled
	)

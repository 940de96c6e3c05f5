extends RefCounted
# One shot, taken in the coming frame and kept on the GPU as light, before tone mapping.

const Capture := preload("capture.gd")
const Framing := preload("framing.gd")
const Lens := preload("../lens.gd")
const ToneCurve := preload("tone_curve.gd")
const COPY := preload("shaders/copy.gdshader")

# Null once the frame is drawn.
var capture: Capture

# Holds the cropped copy, and none of the buffers that 3D needs.
var _keeper := RenderingServer.viewport_create()
var _canvas := RenderingServer.canvas_create()
var _copy := RenderingServer.canvas_item_create()
var _copy_material := ShaderMaterial.new()


func _init(
	shot: Framing.Shot, player: Camera3D, near: float, cull_mask: int, has_shadows: bool
) -> void:
	var screen := player.get_viewport()
	RenderingServer.viewport_set_use_hdr_2d(_keeper, true)
	RenderingServer.viewport_set_disable_3d(_keeper, true)
	RenderingServer.viewport_set_size(_keeper, shot.crop.size.x, shot.crop.size.y)
	RenderingServer.viewport_set_parent_viewport(_keeper, screen.get_viewport_rid())
	RenderingServer.viewport_set_update_mode(_keeper, RenderingServer.VIEWPORT_UPDATE_ONCE)
	RenderingServer.viewport_set_active(_keeper, true)

	capture = Capture.new(player.get_world_3d().scenario, _keeper)
	capture.tone = ToneCurve.of(Lens.environment_of(player), has_shadows)
	capture.shoot(player, shot.pose, shot.fov, Vector2(near, player.far), shot.size)
	RenderingServer.camera_set_cull_mask(capture.camera, cull_mask)
	capture.match_quality(screen, shot.zoom)

	RenderingServer.viewport_attach_canvas(_keeper, _canvas)
	RenderingServer.canvas_item_set_parent(_copy, _canvas)
	_copy_material.shader = COPY
	_copy_material.set_shader_parameter(&"white", capture.white)
	RenderingServer.material_set_param(_copy_material.get_rid(), &"picture", capture.texture())
	RenderingServer.canvas_item_set_material(_copy, _copy_material.get_rid())
	var whole := Rect2(-shot.crop.position, shot.size)
	RenderingServer.canvas_item_add_texture_rect(_copy, whole, capture.texture())


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		capture = null
		for rid: RID in [_copy, _canvas, _keeper]:
			RenderingServer.free_rid(rid)


func texture() -> RID:
	return RenderingServer.viewport_get_texture(_keeper)


# Call it after the frame. Gives whether the shot was really drawn.
func release_camera() -> bool:
	var drawn := capture.was_drawn()
	RenderingServer.viewport_set_active(_keeper, false)
	RenderingServer.viewport_set_parent_viewport(_keeper, RID())
	RenderingServer.canvas_item_clear(_copy)
	capture = null
	return drawn

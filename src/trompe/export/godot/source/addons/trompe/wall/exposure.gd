extends RefCounted
# One painting of one wall: sets up its pictures for the coming frame, and tidies up after it.

const Foreground := preload("foreground.gd")
const Framing := preload("framing.gd")
const Picture := preload("picture.gd")
# An aimed shot's texels never line up with pixels, so it takes more of them. Too many would undo
# the smoothing of edges.
const AIMED_ZOOM := 3.0
const MULTISAMPLED_AIMED_ZOOM := 1.5

var pictures: Array[Picture] = []
var foreground: Foreground

var _player: Camera3D


func _init(player: Camera3D) -> void:
	_player = player
	foreground = Foreground.new(player)
	foreground.leave_out_held()


func shoot(corners: PackedVector3Array, aimed: bool, exact_shadows: bool) -> void:
	var screen := _player.get_viewport()
	var rise := 1.0 / _player.get_camera_projection().y.y
	var own := Framing.Shot.new(_player.get_camera_transform(), rise, _pixels(screen))
	var zoom := MULTISAMPLED_AIMED_ZOOM if screen.msaa_3d else AIMED_ZOOM
	for shot in Framing.frame(corners, own, aimed, zoom):
		var near := clampf(Foreground.near_plane(corners, shot.pose), _player.near, 0.9 * _player.far)
		# Godot spreads a sun's shadow maps from the near plane out.
		if exact_shadows and shot.on_players_pixels and _has_sun_shadows():
			near = _player.near
		foreground.leave_out_before(corners, shot.pose, near)
		pictures.append(Picture.new(shot, _player, near, foreground.cull_mask))
		_player.get_tree().call_group(
			&"_trompe_horizons", &"_also_show", _player, shot.pose, shot.projection()
		)


func finish() -> void:
	foreground.restore()
	for picture in pictures:
		picture.release_camera()


func _has_sun_shadows() -> bool:
	var root := _player.get_tree().root
	for sun: DirectionalLight3D in root.find_children("*", "DirectionalLight3D", true, false):
		if sun.shadow_enabled and sun.is_visible_in_tree():
			return true
	return false


# The size at which a viewport draws 3D.
static func _pixels(viewport: Viewport) -> Vector2i:
	var size := viewport.get_visible_rect().size
	var window := viewport as Window
	if not window:
		size = (viewport as SubViewport).size
	elif window.content_scale_mode != Window.CONTENT_SCALE_MODE_VIEWPORT:
		size = (size * window.get_final_transform().get_scale()).round()
	return Vector2i(size * viewport.scaling_3d_scale).maxi(1)

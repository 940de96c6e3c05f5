extends SceneTree
# Plays the example with its own keys, and prints what happened after a marker.


func _initialize() -> void:
	var example: Node = load("res://example.tscn").instantiate()
	root.add_child(example)
	var with_horizon := await _picture()
	_press(KEY_H)
	var without := await _picture()
	_press(KEY_H)
	_press(KEY_W)
	for tick in 4 * Engine.physics_ticks_per_second:
		await physics_frame
	var report := {
		"horizon_shows": with_horizon != without,
		"painted": example.get_node("Terrace/PaintedWall3D").is_painted(),
		"stopped_at": example.get_node("Terrace/Player").position.z,
	}
	print("@@", JSON.stringify(report))
	quit()


func _picture() -> PackedByteArray:
	for frame in 12:
		await RenderingServer.frame_post_draw
	return root.get_texture().get_image().get_data()


func _press(key: Key) -> void:
	var event := InputEventKey.new()
	event.keycode = key
	event.physical_keycode = key
	event.pressed = true
	Input.parse_input_event(event)

extends SceneTree
# Runs the script named on each line of standard input, and prints its result after a marker.


func _initialize() -> void:
	var props := Node3D.new()
	root.add_child(props)
	# Godot drops a shader along with its last user, and a software driver is slow to compile one.
	props.set_meta("kept", [preload("scenes.gd")])
	while true:
		await process_frame  # Leave whatever signal the last script ended in.
		var path := OS.read_string_from_stdin().strip_edges()
		if not path:
			break
		var script := GDScript.new()
		script.source_code = FileAccess.get_file_as_string(path)
		var result: Variant
		if script.reload() == OK:
			result = await script.new(props).run()
		print("@@", JSON.stringify(result, "", false, true))
	quit()

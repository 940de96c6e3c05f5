extends "godot_flight.gd"
# An endless city of KayKit's buildings, laid out as in endless.py.

const FAR := 200.0
const REACH := 8.0 * FAR
const LOT := 20.0
const LOTS := 6
const BLOCK := LOT * LOTS
const HEIGHT := 60.0
const HEADING := 20.0
const STEP := 0.15 * FAR / 60.0


func fill() -> void:
	for key: Vector2i in _blocks_round(Vector3.ZERO):
		horizon.set_part(key, _block(key))
	await settle()


# The same city as nodes, from the models' own files.
func add_true_city(folder: String, lit: bool) -> void:
	var meshes := {}
	for key: Vector2i in _blocks_round(Vector3.ZERO):
		for row: Array in _block(key):
			if row[0] not in meshes:
				meshes[row[0]] = _read_mesh(folder.path_join(row[0] + ".gltf"), lit)
			var node: MeshInstance3D = add(MeshInstance3D.new(), "", scenery)
			node.mesh = meshes[row[0]]
			node.transform = row[1]


# A frame adds or removes at most one block.
func fly(kit: String, count: int) -> Dictionary:
	look(Vector3.UP * HEIGHT, HEADING)
	listen()
	horizon.kit = load(kit)
	horizon.lit = true
	await fill()
	var found := {"load_ms": spent[0], "waits": []}
	var memory := []
	var have := _blocks_round(Vector3.ZERO)
	var edits: Array[Callable] = []
	var edited_at := {}
	spent.clear()
	for frame in count:
		var place := Vector3.FORWARD.rotated(Vector3.UP, deg_to_rad(HEADING)) * STEP * frame
		look(place + Vector3.UP * HEIGHT, HEADING + 40.0 * sin(TAU * frame / 480.0))
		if frame % 60 == 0:
			var wanted := _blocks_round(place)
			edits.append_array(_edits_between(have, wanted))
			have = wanted
			memory.append(_bytes_held())
		if edits:
			edited_at[edits[0].get_bound_arguments()[0]] = frame
			charge(edits.pop_front())
		await frames()
		note_load()
		for key: Vector2i in edited_at.keys():
			if not horizon._content.parts.is_pending(key):
				found.waits.append(frame + 1 - edited_at[key])
				edited_at.erase(key)
	found.merge(figures())
	found.merge({"memory": memory, "blocks": have.size()})
	stop()
	return found


func _edits_between(have: Dictionary, wanted: Dictionary) -> Array[Callable]:
	var edits: Array[Callable] = []
	for key: Vector2i in wanted.merged(have):
		if key not in have:
			edits.append(horizon.set_part.bind(key, _block(key)))
		elif key not in wanted:
			edits.append(horizon.remove_part.bind(key))
	return edits


func _read_mesh(path: String, lit: bool) -> Mesh:
	var state := GLTFState.new()
	GLTFDocument.new().append_from_file(path, state)
	var mesh := state.meshes[0].mesh.get_mesh()
	for surface in 0 if lit else mesh.get_surface_count():
		mesh.surface_set_material(surface, flat(Color(0.3, 0.1, 0.0)))
	return mesh


static func _blocks_round(place: Vector3) -> Dictionary:
	var here := Vector2(place.x, place.z) / BLOCK
	var reach := REACH / BLOCK
	var found := {}
	for x in range(floori(here.x - reach), ceili(here.x + reach)):
		for z in range(floori(here.y - reach), ceili(here.y + reach)):
			if here.distance_to(Vector2(x, z)) <= reach:
				found[Vector2i(x, z)] = true
	return found


static func _block(key: Vector2i) -> Array:
	var random := RandomNumberGenerator.new()
	random.seed = hash(key)
	var rows := []
	for x in LOTS:
		for z in LOTS:
			var model := "road_junction" if x == z else "road_straight"
			var height := 2.0
			var turns := int(x > 0)
			if x and z:
				model = "building_" + "ABCDEFGH"[random.randi() % 8]
				height = minf(6.0 - 3.0 * log(random.randf()), 30.0)
				turns = random.randi() % 4
			var size := Basis.from_scale(Vector3(LOT / 2.0, height, LOT / 2.0))
			var place := Vector3(key.x * BLOCK + x * LOT, 0.0, key.y * BLOCK + z * LOT)
			rows.append([model, Transform3D(Basis(Vector3.UP, turns * PI / 2.0) * size, place)])
	return rows


# By Godot's own count. A driver that draws nothing may never free a buffer.
static func _bytes_held() -> float:
	return OS.get_static_memory_usage() + Performance.get_monitor(Performance.RENDER_VIDEO_MEM_USED)

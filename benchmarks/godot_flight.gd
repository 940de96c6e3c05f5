extends "../tests/godot/scenes.gd"
# What a horizon costs the main thread, in milliseconds of that thread's CPU time. Linux only.

# For each frame since `listen`.
var spent := PackedFloat32Array()

var _draw_calls := PackedInt32Array()
var _triangles := PackedInt32Array()
var _began: float
var _calls := 0.0
# What reading the clock twice costs.
var _overhead := 0.0


# Goes through a place and a heading in each frame, then jumps to each of `places`.
func measure(path: String, style: Dictionary, route: Array, places: Array) -> Dictionary:
	look.callv(route[0])
	listen()
	charge(func() -> void: horizon.data = load(path))
	for property: String in style:
		horizon.set(property, style[property])
	await frames()
	var found := {"load_ms": spent[-1], "jumps": []}
	await settle()
	spent.clear()
	for pose: Array in route:
		look.callv(pose)
		await frames()
		note_load()
	found.merge(figures())
	for place: Vector3 in places:
		await settle()
		spent.clear()
		camera.position = place
		await settle()
		found.jumps.append(Array(spent))
	stop()
	return found


# Adds the horizon. Signals call in the order of connection, so these two enclose its work.
func listen() -> void:
	var samples := range(99).map(func(_each: int) -> float: return -_clock() + _clock())
	_overhead = samples.min()
	RenderingServer.frame_pre_draw.connect(_begin)
	add(Horizon.new(), "horizon")
	RenderingServer.frame_pre_draw.connect(_end)


func stop() -> void:
	RenderingServer.frame_pre_draw.disconnect(_begin)
	RenderingServer.frame_pre_draw.disconnect(_end)
	horizon.free()


# Counts a call toward the coming frame.
func charge(call: Callable) -> void:
	var began := _clock()
	call.call()
	_calls += _clock() - began - _overhead


func note_load() -> void:
	_draw_calls.append(drawn(Viewport.RENDER_INFO_DRAW_CALLS_IN_FRAME))
	_triangles.append(drawn(Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME))


func figures() -> Dictionary:
	return {"flight_ms": Array(spent), "calls": Array(_draw_calls), "triangles": Array(_triangles)}


func _begin() -> void:
	_began = _clock()


func _end() -> void:
	spent.append(_clock() - _began - _overhead + _calls)
	_calls = 0.0


static func _clock() -> float:
	OS.delay_usec(1)  # The kernel brings the count up to date when a thread sleeps.
	var line := FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ).get_line()
	return line.get_slice(" ", 0).to_float() / 1e6

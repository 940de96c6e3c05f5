@tool
extends RefCounted
# The parts of one horizon, from set_part() until they are on the screen.

const Data := preload("../horizon_data.gd")
const Kit := preload("kit.gd")
const Lens := preload("../lens.gd")
const Names := preload("../horizon/names.gd")
const OwnShapes := preload("own_shapes.gd")
const Part := preload("part.gd")
const PartTiles := preload("part_tiles.gd")
const Source := preload("../horizon/source.gd")
const Tileset := preload("../horizon/tileset.gd")
# Of meshes that are not in the kit, in all parts together. Each copy of them takes about 110 MB.
const MOST_TRIANGLES := 1_000_000
# In frames after a round of edits is on the screen: how long the next waits for more parts to be
# read, since a tile is then built once for them all.
const PATIENCE := 4
# In frames: after so long without rest, tiles that only change their LOD get time between rounds.
const STARVED := 60

var _names: Names
var _tilesets: Array[Tileset]
var _kit := Kit.new(null)
var _shapes := OwnShapes.new()
var _uniforms := _shapes.uniforms.duplicate()
var _far := 0.0
var _placement: Transform3D
# Of the opaque parts and the blended ones, by whether they are the latter.
var _trees := {}
# By key, oldest first: the parts that are in the trees, those that are yet to be read, and those
# that are read. Among the last, null takes a part away.
var _parts := {}
var _unread := {}
var _read := {}
# The keys whose change is in the trees, and not yet on the screen.
var _unseen := {}
# The names of baked nodes that are removed or replaced.
var _replaced := {}
var _own_triangles := 0
var _frames_waited := 0
var _frames_busy := 0
var _frames_of_intake := 0


# It adds its own to `tilesets`.
func _init(names: Names, tilesets: Array[Tileset], bakes: Array[Data]) -> void:
	_names = names
	_tilesets = tilesets
	for data in bakes:
		_far = data.get_distance()
		if data._source().facts.kit:
			_kit = Kit.new(data._source())
			_uniforms.merge(data._source().uniforms(), true)
			_uniforms["finish"] = data._typical_finish()


func set_part(key: Variant, given: Variant, placement: Transform3D, horizon: Node3D) -> void:
	var part := Part.new(given, placement, horizon)
	if _is_text(key):
		part.names.push_front(String(key))
	_enqueue(key, part)


func remove_part(key: Variant) -> void:
	if _is_baked(key):
		_replace_baked(key)
	elif _is_text(key) and key not in _parts and not is_pending(key):
		push_warning("trompe: the horizon has no part or node named '%s' to remove." % key)
	_enqueue(key, null)


func restore_part(name: String) -> void:
	if not _names.is_baked(name):
		push_warning("trompe: no baked node is named '%s', so none is put back." % name)
		return
	_replaced.erase(name)
	_unseen.erase(name)
	_names.set_hidden(name, false)
	_enqueue(name, null)


# After the horizon's bake or kit has changed.
func take_over(old: RefCounted) -> void:
	for name: String in old._replaced:
		if _is_baked(name):
			_replace_baked(name)
	var parts: Dictionary = old._parts.merged(old._read, true).merged(old._unread, true)
	for key: Variant in parts:
		if parts[key]:
			parts[key].rewind()
			_unread[key] = parts[key]


func is_pending(key: Variant) -> bool:
	return key in _unread or key in _read or key in _unseen


func count_pending() -> int:
	return _unread.size() + _read.size() + _unseen.size()


# `far` is the camera's, or zero.
func place(placement: Transform3D, far: float) -> void:
	_placement = placement * Source.Z_UP
	if _far == 0.0:
		_far = far / Lens.unit_of(placement)
	for tree: PartTiles in _trees.values():
		tree.placement = _placement


# For the first frame: all that can be read by then goes into the trees.
func preload_until(deadline: int) -> void:
	if _far > 0.0:
		_read_until(deadline)
		_take_in(1 << 62)


# Parts are read at any time, but go into the trees in rounds, once the last is on the screen. So
# each tile that is built is shown, however many edits follow.
func work(deadline: int) -> void:
	if _far == 0.0:
		return
	if _frames_of_intake:
		_take_in(deadline)
		return
	var is_shown := true
	var is_idle := true
	for tree: PartTiles in _trees.values():
		is_shown = is_shown and tree.shows_edits()
		is_idle = is_idle and tree.count_pending() == 0
	if is_shown and _unseen:
		_note_seen()
		_frames_waited = 0
	_frames_waited += 1
	_frames_busy = 0 if is_idle else _frames_busy + 1
	var is_starved := _frames_busy > STARVED and _frames_waited <= 3 * PATIENCE
	if _unseen or is_starved or not (_unread or _read):
		for tree: PartTiles in _trees.values():
			tree.build(deadline)
	if _unseen or _frames_waited <= PATIENCE or not _read:
		_read_until(deadline)
	if _read and not (_unseen or is_starved) and (_frames_waited > PATIENCE or not _unread):
		_take_in(deadline)


# Puts the parts that are read into the trees, over a few frames if need be, as one round.
func _take_in(deadline: int) -> void:
	for tree: PartTiles in _trees.values() if _frames_of_intake == 0 else []:
		tree.tidy()
	for key: Variant in _read.keys():
		_apply(key, _read[key])
		_read.erase(key)
		if Time.get_ticks_usec() >= deadline:
			break
	_frames_of_intake = (_frames_of_intake + 1) % PATIENCE if _read else 0
	for tree: PartTiles in _trees.values() if _frames_of_intake == 0 else []:
		tree.interrupt()


func _read_until(deadline: int) -> void:
	var done := []
	for key: Variant in _unread:
		var part: Part = _unread[key]
		if part.name_index < 0:
			part.name_index = _names.add(part.names) if part.names else _names.nameless
		if not part.read(_kit, _shapes, _far, deadline):
			break
		done.append(key)
	for key: Variant in done:
		_read[key] = _unread[key]
		_unread.erase(key)


func _enqueue(key: Variant, part: Part) -> void:
	var waiting: Part = _unread.get(key, _read.get(key))
	if waiting and waiting.name_index >= 0:
		_names.remove(waiting.name_index)
	_read.erase(key)
	if part:
		_unread[key] = part
		return
	_unread.erase(key)
	if key in _parts:
		_read[key] = null


func _apply(key: Variant, part: Part) -> void:
	var old: Part = _parts.get(key)
	var total := (
		_own_triangles + (part.own_triangles if part else 0) - (old.own_triangles if old else 0)
	)
	if part and not part.fault and total > MOST_TRIANGLES:
		part.fault = (
			"all parts together would have over %d triangles that are not in the kit"
			% MOST_TRIANGLES
		)
	if part and part.fault:
		push_error("trompe: the part %s is not drawn: %s." % [var_to_str(key), part.fault])
		_names.remove(part.name_index)
		return
	_own_triangles = total
	if old:
		_names.remove(old.name_index)
	_parts[key] = part
	if not part:
		_parts.erase(key)
	_unseen[key] = true
	for is_blended: bool in [false, true]:
		var pieces: Dictionary = part.pieces[int(is_blended)] if part else {}
		if pieces or is_blended in _trees:
			_tree(is_blended).put(key, pieces)


func _note_seen() -> void:
	# Otherwise the next round does, which spares the views a selection.
	for tree: PartTiles in [] if _read else _trees.values():
		tree.tidy()
	for key: Variant in _unseen:
		if key in _parts and _is_baked(key):
			_replace_baked(key)
	_unseen.clear()


func _tree(is_blended: bool) -> PartTiles:
	if is_blended not in _trees:
		var tree := PartTiles.new(_far, is_blended)
		tree.uniforms = _uniforms.merged({"has_cutouts": not is_blended}, true)
		tree.placement = _placement
		_trees[is_blended] = tree
		_tilesets.append(tree)
	return _trees[is_blended]


func _replace_baked(name: String) -> void:
	_replaced[name] = true
	_names.set_hidden(name, true)


func _is_baked(key: Variant) -> bool:
	return _is_text(key) and _names.is_baked(key)


static func _is_text(key: Variant) -> bool:
	return key is String or key is StringName

@tool
extends RefCounted
# Trees of tiles, which are built when a view asks for them. A subclass says what they hold.

const Batch := preload("batch.gd")
const Tile := preload("tile.gd")

# Of tiles that no view draws, but which one may want soon. It is half of the 200 MB that a horizon
# may take, and leaves the rest to the tiles that are drawn and the meshes that they share.
static var spare_bytes := 100_000_000

var roots: Array[Tile] = []
# From the tiles' frame to the world.
var placement := Transform3D.IDENTITY
# What all its tiles give their shaders.
var uniforms := {}
# Whether a parent is worth building just to stand in for its children.
var builds_stand_ins := true
# In microseconds: an upload can take this long, so it waits for a frame that has the time.
var upload_time := 700
# It changes whenever a view should select again.
var revision := 0
# How many tiles it has built.
var clock := 0
var size_in_bytes := 0

# Each view's last selection, by the view's instance ID.
var _selections := {}
var _built := {}
# What the views wait for, the most urgent last.
var _wanted: Array[Tile] = []
var _overdue: Array[Tile] = []
# What to build when nothing is wanted, while there is room. The last goes first.
var _ahead: Array[Tile] = []
# The one that is being built, and what it holds so far.
var _tile: Tile
var _batch: Batch


# Notes what a view draws and waits for. A null selection says that the view is gone.
func report(view: int, selection: RefCounted) -> void:
	_selections[view] = selection
	if not selection:
		_selections.erase(view)
	_wanted.clear()
	_overdue.clear()
	for each: RefCounted in _selections.values():
		_wanted.append_array(each.wanted)
		_overdue.append_array(each.overdue)


# The tiles that views wait for. Each counts until the view has selected again, and shows it.
func count_pending() -> int:
	var count := 0
	for selection: RefCounted in _selections.values():
		count += selection.wanted.size()
	return count


# Virtual: what to draw for the tiles that a view has selected.
func drawn_for(tiles: Array[Tile]) -> Array[Tile]:
	return tiles


# Builds until the clock of Time.get_ticks_usec() reaches the deadline.
func build(deadline: int) -> void:
	var has_worked := false
	while (_tile or _wanted or _ahead) and Time.get_ticks_usec() < deadline:
		if not _tile:
			_begin(_wanted[-1] if _wanted else _ahead.pop_back())
		elif _gather(deadline):
			if has_worked and deadline - Time.get_ticks_usec() < upload_time:
				return
			_finish()
		has_worked = true


func _begin(tile: Tile) -> void:
	if tile.is_current:
		_wanted.erase(tile)
		revision += 1
	else:
		_tile = tile
		_batch = Batch.new()
		_prepare()


# Virtual: gets ready to gather `_tile`.
func _prepare() -> void:
	pass


# Virtual: adds some of what `_tile` holds to `_batch`. Gives true if nothing was left.
func _gather(_deadline: int) -> bool:
	return true


func _finish(page: Texture2DArray = null) -> void:
	_release(_tile)
	_tile.fill(_batch, page)
	clock += 1
	_tile.last_used = clock
	_built[_tile] = true
	size_in_bytes += _tile.size_in_bytes
	_wanted.erase(_tile)
	_tile = null
	_batch = null
	# An edit's tiles are shown together, which spares the views a selection for each.
	if builds_stand_ins or not _wanted or _wanted[-1] not in _overdue:
		revision += 1
	if size_in_bytes > spare_bytes:
		_ahead.clear()
		_release_spare()


# The least recently used go first. Roots stay, so that something can always stand in.
func _release_spare() -> void:
	for selection: RefCounted in _selections.values():
		for tile: Tile in selection.needed:
			tile.last_used = clock
	var spare: Array[Tile] = []
	var bytes := 0
	for tile: Tile in _built:
		if tile.last_used < clock and not (builds_stand_ins and tile in roots):
			spare.append(tile)
			bytes += tile.size_in_bytes
	if bytes > spare_bytes:
		spare.sort_custom(func(a: Tile, b: Tile) -> bool: return a.last_used > b.last_used)
	while bytes > spare_bytes:
		bytes -= spare[-1].size_in_bytes
		_release(spare.pop_back())


func _release(tile: Tile) -> void:
	_built.erase(tile)
	size_in_bytes -= tile.size_in_bytes
	tile.size_in_bytes = 0
	tile.is_current = false
	tile.uniforms = {}

extends RefCounted
# When to choose pieces again as an eye moves, and how to spread that work over frames.

const Batch := preload("batch.gd")
const Cluster := preload("cluster.gd")
const Silhouettes := preload("silhouettes.gd")
# No new step of work is begun after this long in a frame.
const MICROSECONDS_PER_FRAME := 1000
const MICROSECONDS_WHEN_LATE := 2500
# In baked distances.
const LEAST_REACH := 0.25
const MOST_REACH := 1.0

var _baked: Silhouettes
var _slack: float
var _batch: Batch
var _next: Batch
# Freed a few at a time, which is work too.
var _retired: Array[Cluster] = []
var _eye: Vector3
var _far: float
var _zoom: float
var _velocity := Vector3.ZERO
var _frames_taken := 0
var _frames_last_time := 1


func _init(baked: Silhouettes) -> void:
	_baked = baked
	_slack = Silhouettes.SLACK * baked.distance


# The batch to draw this frame. Its pieces are chosen, but after a jump its meshes are not built.
func follow(eye: Vector3, far: float, zoom: float) -> Batch:
	var began := Time.get_ticks_usec()
	var velocity := eye - _eye if _batch else Vector3.ZERO
	var teleported := velocity.length() > maxf(_slack, 3.0 * _velocity.length())
	_velocity = Vector3.ZERO if teleported else velocity
	_eye = eye
	_far = far
	_zoom = zoom

	if not _batch or teleported or not _covers(_batch):
		_swap_in(_next if _next and not teleported and _covers(_next) else _begin(eye))
		while not _batch.is_chosen():
			_batch.step()
		return _batch
	if not _next and not _suits(_batch):
		# Choose for where the eye will be when the work is done.
		var ahead := eye + (_velocity * _frames_last_time).limit_length(_reach() / 2.0)
		_next = _begin(ahead)
		_frames_taken = 0
	var late := _strayed(_batch) > _batch.reach / 2.0
	_work_until(began + (MICROSECONDS_WHEN_LATE if late else MICROSECONDS_PER_FRAME))
	return _batch


func _work_until(deadline: int) -> void:
	_frames_taken += 1
	while true:
		if _retired:
			_retired.pop_back()
		elif not _next:
			if _batch.is_built():
				return
			_batch.step()
		elif not _next.is_built():
			_next.step()
		else:
			if _covers(_next):
				_swap_in(_next)
			_next = null
			return
		if Time.get_ticks_usec() >= deadline:
			return


func _swap_in(batch: Batch) -> void:
	if batch == _next:
		_frames_last_time = _frames_taken
	if _batch:
		# Only the last one's, so that an eye that jumps every frame does not pile them up.
		_retired = _batch.clusters.duplicate()
	_batch = batch
	_next = null


func _begin(eye: Vector3) -> Batch:
	var cell := _baked.cell_at(eye)
	# Stepping to and fro between two cells must not switch details to and fro.
	if _batch and eye.distance_to(_batch.eye) <= _slack / 2.0:
		eye = _batch.eye
	return Batch.new(_baked, eye, _far, _zoom, cell, _reach())


func _reach() -> float:
	var travel := 3.0 * _velocity.length() * _frames_last_time
	return clampf(travel, LEAST_REACH * _baked.distance, MOST_REACH * _baked.distance)


func _suits(batch: Batch) -> bool:
	return (
		batch.cell == _baked.cell_at(_eye)
		and batch.eye.distance_to(_eye) <= _slack
		and _far >= 0.98 * batch.far
		and _far <= 1.25 * batch.far
		and _zoom >= 0.8 * batch.zoom
		and _zoom <= 1.02 * batch.zoom
	)


# Whether it will do for a few frames, until a better one is ready.
func _covers(batch: Batch) -> bool:
	return _strayed(batch) <= batch.reach and _zoom <= 1.3 * batch.zoom


func _strayed(batch: Batch) -> float:
	return batch.eye.distance_to(_eye) + maxf(batch.far - _far, 0.0)

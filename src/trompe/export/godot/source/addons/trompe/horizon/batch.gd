extends RefCounted
# Everything that one eye might see as it turns, in clusters by bearing. It is made in short steps.

const Cluster := preload("cluster.gd")
const Silhouettes := preload("silhouettes.gd")
const SECTORS := 48
const PIECES_PER_STEP := 32
const TRIANGLES_PER_CLUSTER := 20000
# Width over distance. A wide piece would keep all the narrow ones behind it in sight.
const WIDE := 0.3
# In units of `far`. The flat far plane reaches further at the screen's sides, so pieces that end within
# these distances are often left to the real geometry, and they are the most detailed.
const RINGS: Array[float] = [1.0, 1.3]

var eye: Vector3
var far: float
var zoom: float
var cell: int
# The eye may stray this far before something could be missing at the hand-over.
var reach: float
var clusters: Array[Cluster] = []

var _baked: Silhouettes
var _candidates: PackedInt32Array
var _considered := 0
var _built := 0
var _open_clusters := {}


func _init(
	baked: Silhouettes, p_eye: Vector3, p_far: float, p_zoom: float, p_cell: int, p_reach: float
) -> void:
	_baked = baked
	eye = p_eye
	far = p_far
	zoom = p_zoom
	cell = p_cell
	reach = p_reach
	_candidates = baked.pieces_of(cell)


func is_chosen() -> bool:
	return _considered == _candidates.size()


func is_built() -> bool:
	return is_chosen() and _built == clusters.size()


func step() -> void:
	if not is_chosen():
		_choose_some()
	elif clusters[_built].instance.is_valid():
		_built += 1
	else:
		clusters[_built].build_some()


func _choose_some() -> void:
	var nearest_far := far - (reach - Silhouettes.SLACK * _baked.distance)
	for piece in _candidates.slice(_considered, _considered + PIECES_PER_STEP):
		var detail := _baked.choose(piece, eye, nearest_far, zoom)
		if detail != Silhouettes.NOT_DRAWN:
			var box := _baked.box_of(piece)
			_cluster_for(box).add(piece, detail, box)
		_considered += 1


func _cluster_for(box: AABB) -> Cluster:
	var toward := box.get_center() - eye
	var sector := posmod(roundi(atan2(toward.x, toward.z) * SECTORS / TAU), SECTORS)
	var wide := maxf(box.size.x, box.size.z) > WIDE * Vector2(toward.x, toward.z).length()
	var ring := RINGS.bsearch((toward.abs() + box.size / 2.0).length() / far)
	var key := Vector3i(sector, ring, int(wide))
	var cluster: Cluster = _open_clusters.get(key)
	if not cluster or cluster.triangles > TRIANGLES_PER_CLUSTER:
		cluster = Cluster.new(_baked, sector * TAU / SECTORS)
		_open_clusters[key] = cluster
		clusters.append(cluster)
	return cluster

@tool
class_name HorizonData
extends Resource
## A baked level or kit, for a [Horizon3D]. The Bake button or [code]trompe export[/code] writes it.

const _Source := preload("horizon/source.gd")

# A horizon file, whole.
@export_storage var _file := PackedByteArray():
	set(value):
		_file = value
		_read = null
# What the first release stored in its place, until the plugin converts that.
@export_storage var _size := 0
@export_storage var _deflated := PackedByteArray()
# Of a bake in the editor: its scene, a digest of that, and where the node stood.
@export_storage var _scene := ""
@export_storage var _fingerprint := ""
@export_storage var _level_to_node := Transform3D.IDENTITY
# By node path: the box and the visibility range's end of those that have one.
@export_storage var _ranges := {}
# The names of the nodes that were taken for a sky, and left out.
@export_storage var _skies := PackedStringArray()
# The level's mean roughness, specular and metallic, each name's as texels, and its diffuse model.
@export_storage var _finish := Vector3(1.0, 0.5, 0.0)
@export_storage var _finishes := PackedByteArray()
@export_storage var _is_lambert := false

var _read: _Source
var _has_complained := false


## The far plane that the horizon was baked for.
func get_distance() -> float:
	return _source().distance


func _source() -> _Source:
	if _fault() and not _has_complained and not Engine.is_editor_hint():
		_has_complained = true
		push_error("trompe: the horizon '%s' %s" % [resource_path, _fault()])
	return _read


# What is wrong with the data, if anything, as the end of a sentence.
func _fault() -> String:
	if not _read:
		_read = _Source.new(_file)
	return _Source.OLDER if _file.is_empty() and _deflated else _read.fault


# Roughness, specular and metallic. The Bake button knows more of them than a horizon file holds.
func _typical_finish() -> Vector3:
	var facts := _source().facts
	return _finish if _scene else Vector3(facts.get("roughness", 1), 0.5, facts.get("metallic", 0))


# A scene that was renamed counts, and a copy of one does not.
func _was_baked_from(scene: String) -> bool:
	return _scene == scene or (not _scene.is_empty() and not ResourceLoader.exists(_scene))


func _become(other: Resource) -> void:
	for property in get_property_list():
		if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
			set(property.name, other.get(property.name))
	emit_changed()

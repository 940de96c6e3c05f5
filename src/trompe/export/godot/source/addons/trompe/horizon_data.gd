class_name HorizonData
extends Resource
## A level's baked silhouettes, for a [Horizon3D]. [code]trompe export[/code] writes it.

const _Silhouettes := preload("horizon/silhouettes.gd")

@export_storage var _size := 0
@export_storage var _deflated := PackedByteArray()

var _silhouettes: _Silhouettes


## The far plane that the horizon was baked for.
func get_distance() -> float:
	return _unpacked().distance


func _unpacked() -> _Silhouettes:
	if not _silhouettes:
		_silhouettes = _Silhouettes.new()
		var bytes := PackedByteArray()
		if _size > 0 and not _deflated.is_empty():
			bytes = _deflated.decompress(_size, FileAccess.COMPRESSION_DEFLATE)
		var fault := _silhouettes.read(bytes)
		if fault:
			push_error("trompe: the horizon '%s' %s. Run trompe export again." % [resource_path, fault])
	return _silhouettes

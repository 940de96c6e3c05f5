@tool
extends RefCounted
# A glTF document and its binary buffer, as they are being built.

const Columns := preload("../horizon/columns.gd")
const _FLOAT := 5126
const _UNSIGNED_INT := 5125

var document := {"asset": {"version": "2.0", "generator": "trompe for Godot"}}

var _binary := PackedByteArray()


# Gives the entry's index in the document's list.
func add(list: String, entry: Dictionary) -> int:
	var entries: Array = document.get_or_add(list, [])
	entries.append(entry)
	return entries.size() - 1


func add_view(bytes: PackedByteArray) -> int:
	var view := {"buffer": 0, "byteOffset": _binary.size(), "byteLength": bytes.size()}
	_binary.append_array(bytes)
	for padding in posmod(-bytes.size(), 4):
		_binary.append(0)
	return add("bufferViews", view)


# `values` is a packed array of integers, vectors or colours.
func add_accessor(values: Variant, type: String, more := {}) -> int:
	var has_vectors := values is PackedVector2Array or values is PackedVector3Array
	var bytes: PackedByteArray = Columns.bytes_of(values) if has_vectors else values.to_byte_array()
	var accessor := {
		"bufferView": add_view(bytes),
		"componentType": _UNSIGNED_INT if values is PackedInt32Array else _FLOAT,
		"count": values.size(),
		"type": type,
	}
	return add("accessors", accessor.merged(more))


func use_extension(extension: String) -> void:
	var used: Array = document.get_or_add("extensionsUsed", [])
	if extension not in used:
		used.append(extension)


func save(path: String) -> Error:
	document["buffers"] = [{"byteLength": _binary.size()}]
	var text := JSON.stringify(document, "", false, true).to_utf8_buffer()
	text.append_array(" ".repeat(posmod(-text.size(), 4)).to_ascii_buffer())
	var file := FileAccess.open(path, FileAccess.WRITE)
	if not file:
		return FileAccess.get_open_error()
	var length := 28 + text.size() + _binary.size()
	file.store_string("glTF")
	for number: int in [2, length, text.size()]:
		file.store_32(number)
	file.store_string("JSON")
	file.store_buffer(text)
	file.store_32(_binary.size())
	file.store_buffer("BIN".to_ascii_buffer() + PackedByteArray([0]))
	file.store_buffer(_binary)
	file.flush()
	return OK if file.get_length() == length else ERR_FILE_CANT_WRITE

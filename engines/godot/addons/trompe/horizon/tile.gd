@tool
extends RefCounted
# A node in a tree of tiles: a coarser picture of all its children.

const Tile := preload("tile.gd")

var index := 0
var low := Vector3.ZERO
var high := Vector3.ZERO
# The distance from its box at which it is good enough.
var from := 0.0
var children: Array[Tile] = []
var blended := false
var discards := false

# Whether it is built, and nothing in it has been edited since.
var is_current := false
# Once it is built: its textures, and its lists of meshlets as Batch.finish() gives them.
var uniforms := {}
var lists: Array[Vector2i] = []
var size_in_bytes := 0
# How many tiles had been built when a view last needed it.
var last_used := 0

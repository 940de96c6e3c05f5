extends RefCounted
# Switches a wall's collisions on and off.

var _own_shapes: Array[Node] = []
var _made: Array[StaticBody3D] = []


func _init(wall: Node3D) -> void:
	for body in [wall] + wall.find_children("*", "PhysicsBody3D", true, false):
		if not body is PhysicsBody3D:
			continue
		for shape: Node in body.get_children():
			if (shape is CollisionShape3D or shape is CollisionPolygon3D) and not shape.disabled:
				_own_shapes.append(shape)


# Deferred, because physics cannot be changed from within its own signals.
func set_solid(solid: bool, meshes: Array[MeshInstance3D], collision_layer: int) -> void:
	for shape in _own_shapes:
		if is_instance_valid(shape):
			shape.set_deferred(&"disabled", not solid)
	for body in _made:
		if is_instance_valid(body):
			body.queue_free()
	_made.clear()
	if solid and _own_shapes.is_empty():
		for mesh in meshes:
			_made.append(_body_for(mesh, collision_layer))


# Leaves the wall's own shapes as they were found.
func restore() -> void:
	set_solid(true, [], 0)


static func _body_for(mesh: MeshInstance3D, collision_layer: int) -> StaticBody3D:
	var triangles := mesh.mesh.create_trimesh_shape()
	triangles.backface_collision = true
	var shape := CollisionShape3D.new()
	shape.shape = triangles
	var body := StaticBody3D.new()
	body.collision_layer = collision_layer
	body.add_child(shape)
	mesh.add_child(body, false, Node.INTERNAL_MODE_BACK)
	return body

extends RefCounted
# What a wall wears, and whether it is there at all: shown and solid while painted, and else
# neither.

const Collision := preload("collision.gd")
const Fog := preload("../fog.gd")
const Lens := preload("../lens.gd")
const Lights := preload("../lights.gd")
const Painting := preload("painting.gd")
const ProjectedMaterial := preload("projected_material.gd")
const Shape := preload("shape.gd")
# A light that was fainter than this, of 1 for white, was off.
const DARK := 1e-4

# Null while the wall is clear.
var painting: Painting

var _wall: Node3D
var _collision: Collision
var _material: ProjectedMaterial
var _hidden: Array[GeometryInstance3D] = []
var _lights: Lights


# `wall` is the PaintedWall3D.
func _init(wall: Node3D) -> void:
	_wall = wall
	_collision = Collision.new(wall._root())
	_set_present(false)


func wear(new_painting: Painting) -> void:
	if _material:
		_material.take_off()
	if (new_painting == null) != (painting == null):
		_set_present(new_painting != null)
	painting = new_painting
	_material = ProjectedMaterial.new(painting, _wall._shape()) if painting else null
	if not painting:
		_lights = null


func lights() -> Lights:
	if not _lights:
		_lights = Lights.new(_wall.get_tree(), _wall.get_world_3d())
	return _lights


# Brings the painting's fog and brightness up to date.
func update(camera: Camera3D, brightness: float) -> void:
	var environment := Lens.environment_of(camera)
	var scatters := environment and environment.fog_sun_scatter > 0.0
	var uniforms := Fog.uniforms(environment, camera.far, lights().shining() if scatters else [])
	var tint := Vector3.ONE
	var shape: Shape = _wall._shape() if _wall.dim_with_lights else null
	if shape and shape.surfaces:
		var light := lights().falling_on(shape.centre(), environment)
		for channel in 3:
			if painting.light[channel] > DARK:
				tint[channel] = minf(light[channel] / painting.light[channel], 1.0)
	uniforms[&"tint"] = tint * brightness
	uniforms[&"is_debanded"] = Lens.debands_materials(camera.get_viewport())
	_material.update(_wall.opacity, uniforms)


func leave_as_found() -> void:
	if _material:
		_material.take_off()
	_collision.restore()
	for surface: Variant in _hidden:
		if is_instance_valid(surface):
			surface.show()


func _set_present(present: bool) -> void:
	var surfaces: Array[GeometryInstance3D] = _wall._shape().surfaces
	if present:
		# It may have been hidden in the editor.
		_wall._root().show()
		for surface: Variant in _hidden if _hidden else surfaces:
			if is_instance_valid(surface):
				surface.show()
				surface.force_update_transform()
		_hidden.clear()
	else:
		_hidden.assign(surfaces.filter(func(surface: Node3D) -> bool: return surface.visible))
		for surface in _hidden:
			surface.hide()
	_collision.set_solid(present and _wall.solid, surfaces, _wall.collision_layer)

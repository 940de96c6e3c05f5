extends RefCounted
# What the horizon and the wall both need to know about a camera.


static func environment_of(camera: Camera3D) -> Environment:
	var world := camera.get_world_3d()
	if camera.environment:
		return camera.environment
	return world.environment if world.environment else world.fallback_environment


# The frustum's four sides, facing outward.
static func sides_of(pose: Transform3D, projection: Projection) -> Array[Plane]:
	var sides: Array[Plane] = []
	for row in 2:
		for way: float in [-1.0, 1.0]:
			var outward := Vector4.ZERO
			for column in 4:
				outward[column] = way * projection[column][row] - projection[column].w
			sides.append(pose * Plane(outward.x, outward.y, outward.z, -outward.w).normalized())
	return sides


static func is_opengl() -> bool:
	return RenderingServer.get_rendering_device() == null

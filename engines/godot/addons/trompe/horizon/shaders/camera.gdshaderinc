// The far plane's z / w: 0 in Vulkan, Metal and Direct3D, and -1 in OpenGL.
uniform float clip_far;
// A point, and how near to it a camera must be. The tiles would be the wrong ones for any other.
uniform vec4 reach;
uniform uint layers;

bool is_for_camera(vec3 eye, uint seen_layers) {
	return distance(eye, reach.xyz) <= reach.w && (layers & seen_layers) != 0u;
}

// The stencil's value where the game has drawn nothing but sky. Godot's own effects use 1.
#define SKY_PIXEL 254

// Changes no colour. It marks the sky's pixels in the stencil or, with CLEAR, resets their depth.
#include "camera.gdshaderinc"

#ifdef CLEAR
render_mode unshaded, cull_disabled, fog_disabled, depth_draw_always, depth_test_inverted;
stencil_mode read, compare_equal, SKY_PIXEL;
#else
render_mode unshaded, cull_disabled, fog_disabled, depth_draw_never;
stencil_mode write, compare_always, SKY_PIXEL;
#endif

void vertex() {
#ifdef SKY_MESH
	// A hair nearer than the game's own copy, whose shader may round its depth differently.
	vec3 seen = (MODELVIEW_MATRIX * vec4(VERTEX, 1.0)).xyz;
	POSITION = PROJECTION_MATRIX * vec4(0.995 * seen, 1.0);
#else
	POSITION = vec4(VERTEX.xy, clip_far, 1.0);
#endif
	bool shown = is_for_camera(CAMERA_POSITION_WORLD, CAMERA_VISIBLE_LAYERS);
	POSITION = shown ? POSITION : vec4(2.0, 2.0, 2.0, 1.0);
}

void fragment() {
	ALPHA = 0.0;
}

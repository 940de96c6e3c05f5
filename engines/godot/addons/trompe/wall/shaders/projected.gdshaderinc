render_mode unshaded, cull_disabled, shadows_disabled;
#ifdef ADDED
render_mode blend_add, depth_draw_never;
#endif

#include "light.gdshaderinc"
#include "../../fog.gdshaderinc"

uniform sampler2D picture : filter_linear, repeat_disable;
// These are in the mesh's own space, so the picture goes wherever the mesh does.
uniform mat4 projector;
// Where a sharper picture lies, which another pass draws. All zero if there is none.
uniform mat4 sharper_projector;
uniform vec3 spot;
// A picture of the screen's own pixels has Godot's debanding in it, so a second one is cancelled.
uniform bool is_sharp = false;
uniform bool is_debanded = false;
uniform float opacity = 1.0;
// The part of a finished picture's colour that this pass draws: from one share of it to another.
uniform vec2 share = vec2(0.0, 1.0);
uniform vec3 tint = vec3(1.0);
// The fog at the time of painting, and the mesh's heights in the world then.
uniform vec4 then_by_distance;
uniform vec2 then_by_height;
uniform vec4 then_heights;

varying vec3 in_picture;
varying vec3 in_sharper;
varying vec3 to_spot;
varying float height_then;

bool is_within(vec3 place) {
	return place.z > 0.0 && place.xy == clamp(place.xy, 0.0, place.z);
}

// Close to a texel's centre it takes that texel alone, or rounding would bleed bright into dark.
vec3 texel_at(vec2 place) {
	vec2 size = vec2(textureSize(picture, 0));
	vec2 texel = place * size - 0.5;
	vec2 between = clamp((fract(texel) - 0.5) * 1.1 + 0.5, 0.0, 1.0);
	return textureLod(picture, (floor(texel) + between + 0.5) / size, 0.0).rgb;
}

void vertex() {
	in_picture = (projector * vec4(VERTEX, 1.0)).xyw;
	in_sharper = (sharper_projector * vec4(VERTEX, 1.0)).xyw;
	to_spot = (MODELVIEW_MATRIX * vec4(spot - VERTEX, 0.0)).xyz;
	height_then = dot(then_heights, vec4(VERTEX, 1.0));
	// A hair nearer than the mesh's own material, whose shader may round its depth differently.
	vec4 seen = MODELVIEW_MATRIX * vec4(VERTEX, 1.0);
	vec4 clip = PROJECTION_MATRIX * seen;
	float nearer = (PROJECTION_MATRIX * vec4(seen.xyz, 1.0005)).z + 5e-7 * clip.w;
	POSITION = vec4(clip.xy, nearer, clip.w);
}

void fragment() {
	vec3 light = light_of(texel_at(in_picture.xy / in_picture.z));
	vec3 normal = cross(normalize(dFdx(VERTEX)), normalize(dFdy(VERTEX)));
	bool faces_away = dot(normal, to_spot) * dot(normal, VERTEX) > 0.0;
	if (faces_away || !is_within(in_picture) || is_within(in_sharper)) {
		discard;
	}
	// The picture holds the fog between the spot and the wall. Only what is more than that is added.
	vec3 ray = mat3(INV_VIEW_MATRIX) * VERTEX;
	float clear_now = 1.0 - fog_now(ray, INV_VIEW_MATRIX[3].y);
	float clear_then = 1.0 - fog_amount(then_by_distance, then_by_height, length(to_spot), height_then);
	float kept = clear_then > 1e-3 ? min(clear_now / clear_then, 1.0) : 1.0;
	light = mix(is_finished ? tone_mapped(fog_light(ray)) : fog_light(ray), light * tint, kept);
	if (is_finished) {
		// In whole steps, so that the passes' roundings do not add up.
		vec3 steps = 255.0 * min(encoded(light), 1.0);
		light = max(unmapped(decoded((round(steps * share.y) - round(steps * share.x)) / 255.0)), 0.0);
	}
	if (is_sharp && is_debanded) {
		// In steps of Mobile's ten bits. A little is added, since some drivers round down.
		float phase = dot(vec2(171.0, 231.0), FRAGCOORD.xy + vec2(0.535, 8.715));
		light -= (fract(phase / vec3(103.0, 71.0, 97.0)) - 0.7) * 2.0 / 1023.0;
	}
	// Thick fog of the picture's colour is the one output that Godot neither fogs nor converts.
	FOG = vec4(light, 1.0);
#if defined(FADING) || defined(ADDED)
	ALPHA = opacity;
#endif
}

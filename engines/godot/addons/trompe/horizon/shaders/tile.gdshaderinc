// A tile, or the sea. They are drawn after the sky, first among the transparent things.
//
// MASKED    only on the pixels that mask.gdshaderinc marked, with the whole range of depth.
//           Otherwise at the far plane's depth, where one colour needs no order.
// LIT       in its own colours.
// LAMBERT   with that diffuse model, in place of Burley's.
// OWN_FOG   Godot fogs last, and haze and tints must come after that. So this works out the fog.
// DISCARDS  it has one-sided or cut-out triangles, or is fading.
// BLENDED   it is see-through.
// SEA       it is the sea.
#include "camera.gdshaderinc"
#include "pulling.gdshaderinc"
#include "../../fog.gdshaderinc"

render_mode cull_disabled, shadows_disabled;
#ifdef LAMBERT
render_mode diffuse_lambert;
#elif defined(LIT)
render_mode diffuse_burley;
#else
render_mode unshaded;
#endif
#if defined(MASKED) && !defined(BLENDED)
render_mode depth_draw_always;
#else
render_mode depth_draw_never;
#endif
#ifdef MASKED
stencil_mode read, compare_equal, SKY_PIXEL;
#endif

// The depth at which the horizon begins.
uniform float start;
uniform float far;
// The share of pixels that a tile has taken over or, below zero, has given up.
uniform float fade = 1.0;
uniform float haze;
// Colours are linear. A tint has its strength last. The first is no tint.
uniform vec3 haze_color;
uniform vec4 tints[33];
uniform sampler2D names : filter_nearest;
// A node's centre, and the distance from it at which Godot stops drawing the node.
uniform sampler2D ranges : filter_nearest;
uniform bool has_ranges = false;
uniform bool has_cutouts = false;
uniform float sea_height;
uniform vec4 sea_color : source_color;

#ifdef LIT
uniform float emission_scale = 1.0;
// The level's mean roughness, specular and metallic, and each name's own.
uniform vec3 finish = vec3(1.0, 0.5, 0.0);
uniform sampler2D finishes : filter_nearest, hint_default_transparent;
varying flat vec3 own_finish;
varying vec3 albedo;
varying vec3 emission;
varying vec3 smooth_normal;
// The barycentric weights of the first two corners, and their terms of UV.
varying vec2 weights;
varying vec4 terms;
#endif
// Colour, and perhaps a layer of emission. With these it has seven samplers, which is all that
// Compatibility leaves free where there are sixteen.
uniform sampler2DArray shared_page : source_color, filter_linear_mipmap, repeat_disable;
uniform sampler2DArray own_page : source_color, filter_linear_mipmap, repeat_disable;

varying flat vec4 tint;
// Corner.page, the side that must not be drawn, as 1 or -1, and whether the surface is unshaded.
varying flat vec3 kind;
varying float opacity;

vec3 to_linear(vec3 srgb) {
	return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

vec3 to_srgb(vec3 light) {
	return max(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, 0.0);
}

// `change` is that of `uv` across a pixel. Beyond the second halving of a page, its charts mix.
vec4 sampled(sampler2DArray page, vec2 uv, vec4 change, out vec3 glow) {
	vec3 size = vec3(textureSize(page, 0));
	vec4 texels = change * size.xyxy;
	float mip = clamp(0.5 * log2(max(dot(texels.xy, texels.xy), dot(texels.zw, texels.zw))), 0.0, 2.0);
	glow = size.z > 1.0 ? textureLod(page, vec3(uv, 1.0), mip).rgb : vec3(0.0);
	return textureLod(page, vec3(uv, 0.0), mip);
}

void vertex() {
	bool shown = is_for_camera(CAMERA_POSITION_WORLD, CAMERA_VISIBLE_LAYERS);
#ifdef SEA
	// Rings that double in width, out to 4,000 far planes.
	vec2 offset = sign(VERTEX.xz) * (exp2(12.0 * abs(VERTEX.xz)) - 1.0) * far;
	VERTEX = vec3(offset.x, sea_height, offset.y) + vec3(1.0, 0.0, 1.0) * CAMERA_POSITION_WORLD;
	shown = shown && CAMERA_POSITION_WORLD.y > sea_height;
	tint = vec4(0.0);
	kind = vec3(0.0);
	opacity = sea_color.a;
#else
	Corner corner = pull(VERTEX_ID);
	VERTEX = corner.position;
	ivec2 name = ivec2(corner.name % 1024, corner.name / 1024);
	int slot = int(255.0 * texelFetch(names, name, 0).r + 0.5);
	shown = shown && corner.exists && slot < 255;
	if (has_ranges && name.y < textureSize(ranges, 0).y) {
		vec4 range = texelFetch(ranges, name, 0);
		float gap = length((MODELVIEW_MATRIX * vec4(range.xyz, 1.0)).xyz);
		shown = shown && (range.w == 0.0 || gap < range.w);
	}
	tint = tints[min(slot, 32)];
	opacity = corner.opacity;
	kind = vec3(corner.page, sign(determinant(mat3(MODEL_MATRIX))) * corner.front, float(corner.unlit));
	UV = corner.uv;
#endif

#if defined(LIT) && defined(SEA)
	albedo = sea_color.rgb;
	emission = vec3(0.0);
	own_finish = vec3(1.0, 0.5, 0.0);
	smooth_normal = VIEW_MATRIX[1].xyz;
	weights = vec2(0.0);
	terms = vec4(0.0);
#elif defined(LIT)
	vec3 own = corner.color;
	vec3 placed = corner.instance_color;
	// Compatibility converts colours itself.
	albedo = OUTPUT_IS_SRGB ? own * placed : to_linear(own) * to_linear(placed);
	bool has_material = corner.material.w > 0.0;
	emission = to_linear(corner.emission) * (has_material ? corner.material.w : emission_scale);
	vec4 listed = texelFetch(finishes, min(name, textureSize(finishes, 0) - 1), 0);
	own_finish = has_material ? corner.material.xyz : mix(finish, listed.rgb, listed.a);
	weights = vec2(equal(ivec2(VERTEX_ID % 3), ivec2(0, 1)));
	terms = weights.xxyy * UV.xyxy;
	vec3 turned = mat3(MODELVIEW_MATRIX) * corner.normal;
	smooth_normal = turned / max(length(turned), 1e-18);
#endif

	vec4 clip = PROJECTION_MATRIX * (MODELVIEW_MATRIX * vec4(VERTEX, 1.0));
#if defined(MASKED) && !defined(SEA)
	// The same pixel, between a near plane at `start` and no far plane.
	clip.z = mix(clip.w, start, 1.0 - clip_far);
#else
	// The small term has the hardware clip behind the eye where precision allows.
	clip.z = clip_far * clip.w + 1e-10 * clip.w;
#endif
	POSITION = shown ? clip : vec4(2.0, 2.0, 2.0, 1.0);
}

void fragment() {
	float depth = -VERTEX.z;
	vec4 texel = vec4(1.0);
	vec3 glow = vec3(0.0);
	vec2 uv = UV;
#ifdef LIT
	vec3 face = cross(normalize(dFdx(VERTEX)), normalize(dFdy(VERTEX)));
	// With MSAA a pixel's middle may be outside the triangle, and far off its chart. Godot has no
	// centroid sampling, so corners of negative weight are dropped.
	vec3 all_weights = vec3(weights, 1.0 - weights.x - weights.y);
	vec3 kept = step(0.0, all_weights);
	uv = kept.x * terms.xy + kept.y * terms.zw + kept.z * (UV - terms.xy - terms.zw);
	uv /= dot(kept, all_weights);
#endif
#if defined(LIT) || defined(BLENDED) || defined(DISCARDS)
	vec4 change = vec4(dFdx(UV), dFdy(UV));
	if (kind.x == 1.0) {
		texel = sampled(shared_page, uv, change, glow);
	} else if (kind.x == 2.0) {
		texel = sampled(own_page, uv, change, glow);
	}
#endif

#ifdef DISCARDS
	// Interleaved gradient noise. The file's triangles wind the other way from Godot's.
	float noise = fract(52.9829189 * fract(dot(FRAGCOORD.xy, vec2(0.06711056, 0.00583715))));
	bool is_faded = fade >= 0.0 ? noise >= fade : noise < -fade;
	bool is_cut = has_cutouts && kind.x == 2.0 && texel.a < 0.5;
	if (is_faded || is_cut || kind.y == (FRONT_FACING ? 1.0 : -1.0)) {
		discard;
	}
#endif
#ifdef BLENDED
	// Up to the far plane, the game blends its own.
	if (depth < far) {
		discard;
	}
	ALPHA = opacity * texel.a;
#else
#if !defined(MASKED) && !defined(SEA)
	if (depth < start) {
		discard;
	}
#endif
	ALPHA = 1.0;
#endif
#if defined(MASKED) && defined(SEA)
	DEPTH = min(start / depth, 1.0);
#endif

	// How far past the hand-over, in far planes. It goes by range, so that layers hold still as the
	// player turns, but is zero all along the flat far plane, so that there is no seam.
	float past = max(min(length(VERTEX) / far - 1.0, 3.0 * (depth / far - 1.0)), 0.0);
	float tinted = tint.a * min(2.0 * past, 1.0);

#ifdef LIT
	face *= sign(dot(face, VIEW));
	bool is_smooth = dot(smooth_normal, smooth_normal) > 1e-6;
	NORMAL = normalize(is_smooth ? smooth_normal * (dot(smooth_normal, face) < 0.0 ? -1.0 : 1.0) : face);
	vec3 color = albedo * texel.rgb;
	glow = emission + (OUTPUT_IS_SRGB ? to_linear(glow) : glow) * emission_scale;
	if (kind.z > 0.0) {
		glow = OUTPUT_IS_SRGB ? to_linear(color) : color;
		color = vec3(0.0);
	}
	ALBEDO = color * (OUTPUT_IS_SRGB ? pow(1.0 - tinted, 1.0 / 2.2) : 1.0 - tinted);
	ROUGHNESS = own_finish.x;
	// An unshaded material is baked as black with emission, and has no highlight.
	SPECULAR = color == vec3(0.0) ? 0.0 : own_finish.y * sqrt(1.0 - tinted);
	METALLIC = own_finish.z;
	glow = mix(glow, tint.rgb, tinted);
	EMISSION = OUTPUT_IS_SRGB ? to_srgb(glow) : glow;
#elif !defined(OWN_FOG)
	// Godot then fogs it like a surface on the far plane, sun scatter and all.
	ALBEDO = OUTPUT_IS_SRGB ? to_srgb(fog_color) : fog_color;
	LIGHT_VERTEX = VERTEX * (far / depth);
#endif

#ifdef OWN_FOG
	vec3 ray = mat3(INV_VIEW_MATRIX) * VERTEX;
	vec3 light = fog_light(ray);
#ifdef LIT
	float fogged = fog_now(ray, INV_VIEW_MATRIX[3].y);
#else
	float fogged = 1.0;
	light = mix(light, tint.rgb, tinted);
#endif
	float hazed = haze * past / (past + 4.0);
	float covered = mix(fogged, 1.0, hazed);
	FOG = vec4(mix(light, haze_color, hazed / max(covered, 1e-6)), covered);
#endif
}

// Black, or shaded by a sun and a HEMISPHERE of soft light, or by the SCENE_LIGHTS.
uniform struct { vec4 color; float start; float end; float density; } p3d_Fog;
varying vec3 seen;

#ifdef COLORED
uniform float alpha_cutoff;
varying vec4 color;
#endif
#ifdef HEMISPHERE
uniform mat4 p3d_ViewMatrix;
uniform vec3 toward_sun;
uniform vec3 sun_light;
uniform vec3 sky_light;
uniform vec3 ground_light;
varying vec3 normal;
#endif
#ifdef SCENE_LIGHTS
varying vec3 normal;
uniform struct { vec4 ambient; } p3d_LightModel;
uniform struct { vec4 color; vec4 position; } p3d_LightSource[1];
uniform vec3 emission;
#endif
#ifdef TEXTURED
uniform sampler2D p3d_Texture0;
varying vec2 uv;
#endif
#ifdef EMISSION_MAP
uniform sampler2D emission_map;
varying vec2 glow_uv;
#endif

// The given normal, or the face's own if that is zero, on the side that is seen.
vec3 seen_normal(vec3 given) {
    vec3 face = normalize(cross(dFdx(seen), dFdy(seen)));
    return dot(given, given) < 1e-8 ? face : normalize(faceforward(given, -given, face));
}

vec3 shaded(vec3 albedo) {
#if defined(UNLIT)
    return albedo;
#elif defined(HEMISPHERE)
    vec3 outward = seen_normal(normal) * mat3(p3d_ViewMatrix);
    vec3 light = mix(ground_light, sky_light, 0.5 + 0.5 * outward.z);
    return albedo * (light + sun_light * max(dot(outward, toward_sun), 0.0));
#elif defined(SCENE_LIGHTS)
    float facing = max(dot(seen_normal(normal), normalize(p3d_LightSource[0].position.xyz)), 0.0);
    vec3 glow = emission;
#ifdef EMISSION_MAP
    glow *= texture2D(emission_map, glow_uv).rgb;
#endif
    return albedo * (p3d_LightModel.ambient.rgb + facing * p3d_LightSource[0].color.rgb) + glow;
#else
    return vec3(0.0);
#endif
}

float fog() {
#ifdef SCENE_LIGHTS
    return 1.0 - exp(p3d_Fog.density * seen.z);
#else
    // By each pixel's range, which is right on huge triangles and holds still as the eye turns.
    float span = p3d_Fog.end - p3d_Fog.start;
    return span > 0.0 ? clamp((length(seen) - p3d_Fog.start) / span, 0.0, 1.0) : 0.0;
#endif
}

void main() {
    vec4 surface = vec4(0.0, 0.0, 0.0, 1.0);
#ifdef COLORED
    surface = color;
#ifdef TEXTURED
    vec4 texel = texture2D(p3d_Texture0, uv);
    surface.rgb *= texel.rgb;
#ifdef TEXTURE_ALPHA
    surface.a *= texel.a;
#endif
#endif
    surface.rgb = min(shaded(surface.rgb), 1.0);
#ifdef CUT_OUT
    if (surface.a < alpha_cutoff) discard;
#endif
#ifndef BLENDED
    surface.a = 1.0;
#endif
#endif
    frag_color = vec4(mix(surface.rgb, p3d_Fog.color.rgb, fog()), surface.a);
}

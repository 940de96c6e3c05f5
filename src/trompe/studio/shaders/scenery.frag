uniform struct { vec4 color; float start; float end; } p3d_Fog;
varying vec3 seen;

#ifdef LIT
uniform mat4 p3d_ViewMatrix;
uniform vec3 toward_sun;
uniform vec3 sun_light;
uniform vec3 sky_light;
uniform vec3 ground_light;
uniform float alpha_cutoff;
varying vec3 normal;
varying vec4 color;
#endif
#ifdef TEXTURED
uniform sampler2D p3d_Texture0;
varying vec2 uv;
#endif

void main() {
#ifdef LIT
    vec4 surface = color;
#ifdef TEXTURED
    surface *= texture2D(p3d_Texture0, uv);
#endif
    // The face's own normal, on the side that is seen, stands in where a mesh has none.
    vec3 face = normalize(cross(dFdx(seen), dFdy(seen)));
    vec3 outward = dot(normal, normal) < 1e-8 ? face : normalize(faceforward(normal, -normal, face));
    outward = outward * mat3(p3d_ViewMatrix);
    vec3 light = mix(ground_light, sky_light, 0.5 + 0.5 * outward.z);
    light += sun_light * max(dot(outward, toward_sun), 0.0);
    surface.rgb = min(surface.rgb * light, 1.0);
#ifdef CUT_OUT
    if (surface.a < alpha_cutoff) discard;
#endif
#ifndef BLENDED
    surface.a = 1.0;
#endif
#else
    vec4 surface = vec4(0.0, 0.0, 0.0, 1.0);
#endif
    // By each pixel's range, which is right on huge triangles and holds still as the eye turns.
    float span = p3d_Fog.end - p3d_Fog.start;
    float fog = span > 0.0 ? clamp((length(seen) - p3d_Fog.start) / span, 0.0, 1.0) : 0.0;
    frag_color = vec4(mix(surface.rgb, p3d_Fog.color.rgb, fog), surface.a);
}

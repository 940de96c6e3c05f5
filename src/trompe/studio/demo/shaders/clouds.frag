// The sun and the clouds, laid over trompe.Sky with premultiplied alpha.
#include "air.glsl"
uniform vec3 sun_disc;
varying vec3 ray;

vec4 over(vec4 under, vec3 color, float cover) {
    return mix(under, vec4(color, 1.0), cover);
}

void main() {
    vec3 way = normalize(ray);
    float from_sun = length(way - sun_disc);
    float height = max(way.z, 0.0);
    vec4 color = over(vec4(0.0), vec3(0.15, 0.2, 0.46), smoothstep(0.12, 0.72, height));
    color = over(color, vec3(1.0, 0.72, 0.4), 0.85 * exp(-4.0 * from_sun * from_sun - 2.0 * height));
    color = over(color, vec3(1.0, 0.93, 0.68), exp(-9.0 * from_sun));
    color = over(color, vec3(1.0, 0.99, 0.9), smoothstep(0.028, 0.026, from_sun));

    vec2 aloft = way.xy / (height + 0.14) * vec2(0.05, 0.17) + vec2(0.0003 * time, 0.3);
    float thickness = texture2D(noise, aloft).a;
    float lit = clamp(0.5 + 7.0 * (thickness - texture2D(noise, aloft + 0.012 * sun_disc.xy).a), 0.0, 1.0);
    vec3 bright = mix(vec3(1.0, 0.62, 0.52), vec3(1.0, 0.88, 0.6), exp(-2.0 * from_sun));
    vec3 cloud = mix(mix(sky_at(height), vec3(0.62, 0.36, 0.52), 0.7), bright, lit);
    color = over(color, cloud, 0.85 * smoothstep(0.5, 0.68, thickness) * smoothstep(0.1, 0.26, height));
    gl_FragColor = color * smoothstep(-0.01, 0.03, way.z);
}

#include "air.glsl"
#include "light.glsl"
uniform vec3 sun_disc;
varying vec4 place;
varying vec4 paint;

void main() {
    vec3 ray = place.xyz - wspos_eye.xyz;
    float range = length(ray);
    vec2 swell = texture2D(noise, place.xy * vec2(0.009, 0.016) + 0.005 * time).rg - 0.5;
    vec2 chop = texture2D(noise, place.yx * vec2(0.047, 0.031) - 0.011 * time).gr - 0.5;
    vec3 facing = normalize(vec3(0.2 * swell + 0.17 * chop, 1.0));
    vec3 mirrored = reflect(ray / range, facing);
    mirrored.z = max(mirrored.z, 0.02);

    float glancing = 1.0 + dot(ray / range, facing);
    vec3 color = mix(paint.rgb, sky_at(mirrored.z), 0.7 * glancing * glancing * glancing);
    float aim = max(dot(mirrored, sun_disc), 0.0);
    color += vec3(0.4, 0.17, 0.02) * pow(aim, 24.0);
    vec2 lamp = lamps_over(place.xy + mirrored.xy * min(3.5 / mirrored.z, 30.0));
    color += 0.55 * LAMP * lamp.x * step(lamp.y, 7.0);

    float fog = mistiness(range);
    color = mix(color, distant(ray, range, place.w), fog);
    float glint = smoothstep(0.991, 0.998, aim) * (1.0 - fog * fog);
    gl_FragColor = vec4(mix(color, vec3(1.0, 0.85, 0.56), glint), 1.0);
}

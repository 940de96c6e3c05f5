uniform vec4 trompe_color;

#ifdef LAYERED
#include "gradient.glsl"
uniform float trompe_far;
uniform float trompe_haze;
uniform vec3 trompe_up;
varying vec4 ray;
varying vec4 tint;
#endif

void main() {
#ifdef LAYERED
    float range = length(ray.xyz);
    // How far past the hand-over, in far planes. It goes by range, so that layers hold still as the
    // player turns, but is zero all along the flat far plane, so that there is no seam.
    float past = max(min(range / trompe_far - 1.0, 3.0 * (ray.w / trompe_far - 1.0)), 0.0);
    vec3 color = mix(trompe_color.rgb, tint.rgb, tint.a * min(2.0 * past, 1.0));
    vec3 sky = gradient(dot(ray.xyz, trompe_up) / range);
    frag_color = vec4(mix(color, sky, trompe_haze * past / (past + 4.0)), 1.0);
#else
    frag_color = trompe_color;
#endif
}

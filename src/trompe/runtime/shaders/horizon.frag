#include "air.glsl"
#include "tile_fragment.glsl"
uniform vec4 p3d_ColorScale;
varying vec4 ray;
varying vec4 color;

void main() {
    float alpha = color.a * color_texel().a;
#ifdef LAYERED
    vec4 surface = vec4(hazed(color.rgb, ray), 1.0);
#else
    vec4 surface = vec4(trompe_color.rgb, 1.0);  // The compiler can then drop the varyings.
#endif
#ifdef SEE_THROUGH
    surface.a = alpha * step(trompe_far, ray.w);  // Up to there, the game blends its own.
#endif
#ifdef MODEL
    surface.a = alpha * p3d_ColorScale.a;
#endif
    cull(alpha);
    frag_color = surface;
}

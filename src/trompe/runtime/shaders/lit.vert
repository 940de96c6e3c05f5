// The lit look. It draws a TILE, or the SEA, or a MODEL of the game's.
#include "placing.glsl"
#include "tile_vertex.glsl"
varying vec4 ray;
varying vec4 albedo;
#ifdef NORMALS
uniform mat3 p3d_NormalMatrix;
varying vec3 normal;
#endif
#ifdef EMISSION
varying vec3 emission;
#endif
varying vec4 tint;

#ifdef MODEL
attribute vec3 p3d_Normal;
#define ALBEDO vertex_color()
#define NORMAL p3d_Normal
#define GLOW p3d_Material.emission.rgb
#else
#ifdef SEA
uniform vec4 trompe_sea_color;
#define ALBEDO trompe_sea_color
#define NORMAL vec3(0.0, 0.0, 1.0)
#define GLOW vec3(0.0)
#else
#define ALBEDO vec4(decoded(vertex_color().rgb), vertex_color().a)
#define NORMAL (bytes_of(trompe_surface.zw).xyz - 128.0)
#ifdef VERTEX_EMISSION
attribute vec4 trompe_emission;
#define GLOW decoded(trompe_emission.rgb)
#else
#define GLOW vec3(0.0)
#endif
#endif
#endif

vec3 decoded(vec3 srgb) {
#ifdef LINEAR
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
#else
    return srgb;
#endif
}

void main() {
    ray = place();
    albedo = ALBEDO;
#ifdef NORMALS
    normal = p3d_NormalMatrix * NORMAL;
    normal /= max(length(normal), 1e-15);
#endif
#ifdef EMISSION
    emission = GLOW;
#endif
    tint = read_tile();
}

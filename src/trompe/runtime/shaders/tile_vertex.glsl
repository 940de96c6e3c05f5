// What every look needs of a vertex: a TILE's, as buffers.py lays it out, or a moving MODEL's.
const vec4 NOWHERE = vec4(2.0, 2.0, 2.0, 1.0);
uniform vec4 trompe_tint;
#ifdef TILE
uniform sampler2D p3d_Texture0;
#ifdef DISCARDS
// 1 if only anticlockwise faces are drawn, -1 if only clockwise ones, and else 0.
varying float winding;
#endif
#ifdef COLORED
attribute vec4 trompe_surface;

vec4 bytes_of(vec2 shorts) {
    vec2 high = floor(shorts / 256.0);
    return vec4(shorts - 256.0 * high, high).xzyw;
}
#endif
#ifdef ALBEDOS
attribute vec4 trompe_albedo;
#endif
#ifdef PAGES
// On the shared page and on the tile's own, and whether it is on each.
varying vec4 uvs;
varying vec2 on_page;
#ifdef TEXTURED
// A tile that was not baked has its model's own textures: for colour, and for emission.
attribute vec4 trompe_uvs;
#endif
#endif
#ifdef SHELL
uniform float trompe_guard;
attribute vec3 trompe_low;
attribute vec3 trompe_high;
#endif
#endif

#ifdef MODEL
uniform mat4 p3d_TextureMatrix;
// With no material, baseColor is black. simplepbr always sets one.
uniform struct { vec4 baseColor; vec4 diffuse; vec4 emission; } p3d_Material;
attribute vec4 p3d_Color;
attribute vec2 p3d_MultiTexCoord0;
varying vec2 uv;
#endif

// With alpha. A tile's is sRGB.
vec4 vertex_color() {
    vec4 color = vec4(1.0);
#ifdef MODEL
#ifdef PBR
    color = p3d_Color * p3d_Material.baseColor;
#else
    color = p3d_Color * p3d_Material.diffuse;
#endif
#endif
#ifdef TILE
#ifdef COLORED
    if (trompe_surface.w < 256.0) color = bytes_of(trompe_surface.xy) / 255.0;
#endif
#ifdef ALBEDOS
    color = trompe_albedo;
#endif
#endif
    return color;
}

// Call it once gl_Position is set. It moves what is hidden off the screen, and gives the tint.
vec4 read_tile() {
    vec4 tint = trompe_tint;
#ifdef MODEL
    uv = (p3d_TextureMatrix * vec4(p3d_MultiTexCoord0, 0.0, 1.0)).xy;
#endif
#ifdef TILE
    float row = floor(p3d_Vertex.w / 512.0);
    float column = floor(p3d_Vertex.w / 2.0 - 256.0 * row);
    tint = texture2D(p3d_Texture0, vec2((column + 0.5) / 256.0, row / 32768.0)).bgra;
    if (tint.a == 0.0 && tint.r > 0.5) gl_Position = NOWHERE;
#ifdef DISCARDS
    // A mirrored horizon or camera turns the winding round.
    mat4 m = p3d_ProjectionMatrix * p3d_ModelViewMatrix;
    winding = mod(p3d_Vertex.w, 2.0) * sign(dot(cross(m[1].xyw, m[0].xyw), m[2].xyw));
#endif
#ifdef COLORED
#ifdef PAGES
    on_page = vec2(equal(bytes_of(trompe_surface.zw).ww, vec2(1.0, 2.0)));
    uvs = on_page.xxyy * trompe_surface.xyxy / 65535.0;
#ifdef TEXTURED
    on_page = vec2(1.0, 0.0);
    uvs = trompe_uvs;
#endif
#endif
#endif
#ifdef SHELL
    vec3 gap = clamp(trompe_eye.xyz, trompe_low, trompe_high) - trompe_eye.xyz;
    if (length(gap) <= trompe_guard) gl_Position = NOWHERE;
#endif
#endif
    return tint;
}

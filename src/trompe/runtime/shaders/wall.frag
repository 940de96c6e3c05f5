#ifdef GL_ES
precision highp sampler2D;
#endif

uniform sampler2D trompe_picture;
uniform float trompe_opacity;
// The size of a texel, and of the corner of the texture that holds the picture.
uniform vec2 trompe_texel;
uniform vec2 trompe_used;
#ifdef HIDES_ITSELF
// The wall's own depth from the spot.
uniform sampler2D trompe_depth;
#endif

varying vec4 in_picture;
varying vec3 on_surface;
varying vec3 to_spot;
varying vec3 to_eye;

void main() {
    vec3 place = 0.5 + 0.5 * in_picture.xyz / in_picture.w;
    place.xy *= trompe_used;
    vec4 color = texture2D(trompe_picture, place.xy);

    vec3 normal = cross(normalize(dFdx(on_surface)), normalize(dFdy(on_surface)));
    bool unseen = dot(normal, to_spot) * dot(normal, to_eye) < 0.0
        || in_picture.w <= 0.0
        || place.xy != clamp(place.xy, 1.25 * trompe_texel, trompe_used - 1.25 * trompe_texel);
#ifdef HIDES_ITSELF
    // The deepest neighbour decides, or one part's outline would leave a fringe on the next.
    vec2 across = vec2(trompe_texel.x, -trompe_texel.y);
    float deepest = max(
        max(texture2D(trompe_depth, place.xy + trompe_texel).r,
            texture2D(trompe_depth, place.xy - trompe_texel).r),
        max(texture2D(trompe_depth, place.xy + across).r,
            texture2D(trompe_depth, place.xy - across).r));
    unseen = unseen || place.z > deepest + 1e-4;
#endif
    if (unseen) {
        discard;
    }
    frag_color = vec4(color.rgb, trompe_opacity < 1.0 ? trompe_opacity : color.a);
}

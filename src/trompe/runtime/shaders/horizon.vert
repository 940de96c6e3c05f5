uniform mat4 p3d_ModelViewMatrix;
uniform mat4 p3d_ProjectionMatrix;
// The eye among the vertices, with w = 1. Subtracting it here keeps the engine's single-precision
// translation, which jitters far from the origin, out of the result. All zero keeps it in.
uniform vec4 trompe_eye;
// The depth at which silhouettes begin, or the shell's radius.
uniform float trompe_start;
attribute vec4 p3d_Vertex;

#ifdef LAYERED
varying vec4 ray;
varying vec4 tint;
#ifdef TINT_PER_VERTEX
attribute vec4 trompe_vertex_tint;
#else
uniform vec4 trompe_tint;
#endif
#endif

void main() {
    vec3 seen = (p3d_ModelViewMatrix * (vec4(p3d_Vertex.xyz, 1.0) - trompe_eye)).xyz;
#ifdef SHELL
    gl_Position = p3d_ProjectionMatrix * vec4(trompe_start * normalize(seen), 1.0);
#else
    gl_Position = p3d_ProjectionMatrix * vec4(seen, 1.0);
    // The same pixel, between a near plane at trompe_start and no far plane.
    gl_Position.z = gl_Position.w - 2.0 * trompe_start;
#endif

#ifdef LAYERED
    ray = vec4(seen, gl_Position.w);
#ifdef TINT_PER_VERTEX
    tint = trompe_vertex_tint;
#else
    tint = trompe_tint;
#endif
#endif
}

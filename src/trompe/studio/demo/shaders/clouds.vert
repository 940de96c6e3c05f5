uniform mat4 p3d_ProjectionMatrixInverse;
uniform mat4 p3d_ViewMatrixInverse;
attribute vec4 p3d_Vertex;
varying vec3 ray;

void main() {
    gl_Position = vec4(p3d_Vertex.xz, 0.0, 1.0);
    vec4 seen = p3d_ProjectionMatrixInverse * gl_Position;
    ray = mat3(p3d_ViewMatrixInverse) * (seen.xyz / seen.w);
}

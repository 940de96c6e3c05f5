uniform mat4 p3d_ProjectionMatrixInverse;
attribute vec4 p3d_Vertex;
varying vec3 ray;

void main() {
    // Between two points of the pixel's ray, since a stereo eye is not at the origin.
    vec4 near = p3d_ProjectionMatrixInverse * vec4(p3d_Vertex.xy, -1.0, 1.0);
    vec4 farther = p3d_ProjectionMatrixInverse * vec4(p3d_Vertex.xy, 0.0, 1.0);
    ray = farther.xyz / farther.w - near.xyz / near.w;
    gl_Position = vec4(p3d_Vertex.xy, 0.0, 1.0);
}

uniform mat4 p3d_ModelViewProjectionMatrix;
uniform mat4 p3d_ModelMatrix;
attribute vec4 p3d_Vertex;
attribute vec4 p3d_Color;
attribute vec3 p3d_Normal;
varying vec4 place;
varying vec4 paint;
varying vec3 normal;

void main() {
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
    place = vec4((p3d_ModelMatrix * p3d_Vertex).xyz, gl_Position.w);
    normal = mat3(p3d_ModelMatrix) * p3d_Normal;
    paint = p3d_Color;
}

#include "gradient.glsl"
uniform mat4 p3d_ModelViewMatrix;
uniform vec3 trompe_up;
varying vec3 ray;

void main() {
    vec3 up = normalize((p3d_ModelViewMatrix * vec4(trompe_up, 0.0)).xyz);
    frag_color = vec4(gradient(dot(normalize(ray), up)), 1.0);
}

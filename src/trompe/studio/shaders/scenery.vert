uniform mat4 p3d_ModelViewMatrix;
uniform mat4 p3d_ModelViewProjectionMatrix;
attribute vec4 p3d_Vertex;
varying vec3 seen;

#ifdef LIT
uniform mat3 p3d_NormalMatrix;
attribute vec3 p3d_Normal;
attribute vec4 p3d_Color;
varying vec3 normal;
varying vec4 color;
#endif
#ifdef TEXTURED
attribute vec2 p3d_MultiTexCoord0;
varying vec2 uv;
#endif

void main() {
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
    seen = (p3d_ModelViewMatrix * p3d_Vertex).xyz;
#ifdef LIT
    normal = p3d_NormalMatrix * p3d_Normal;
    color = p3d_Color;
#endif
#ifdef TEXTURED
    uv = p3d_MultiTexCoord0;
#endif
}

uniform mat4 p3d_ModelViewMatrix;
uniform mat4 p3d_ModelViewProjectionMatrix;
attribute vec4 p3d_Vertex;
varying vec3 seen;

#ifdef COLORED
attribute vec4 p3d_Color;
varying vec4 color;
#endif
#if defined(HEMISPHERE) || defined(SCENE_LIGHTS)
uniform mat3 p3d_NormalMatrix;
attribute vec3 p3d_Normal;
varying vec3 normal;
#endif
#ifdef TEXTURED
attribute vec2 p3d_MultiTexCoord0;
varying vec2 uv;
#endif
#ifdef EMISSION_MAP
attribute vec2 emission_uv;
varying vec2 glow_uv;
#endif

void main() {
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
    seen = (p3d_ModelViewMatrix * p3d_Vertex).xyz;
#ifdef COLORED
    color = p3d_Color;
#endif
#ifdef SCENE_LIGHTS
    vec3 curve = pow((color.rgb + 0.055) / 1.055, vec3(2.4));
    color.rgb = mix(color.rgb / 12.92, curve, step(0.04045, color.rgb));
#endif
#if defined(HEMISPHERE) || defined(SCENE_LIGHTS)
    normal = p3d_NormalMatrix * p3d_Normal;
#endif
#ifdef TEXTURED
    uv = p3d_MultiTexCoord0;
#endif
#ifdef EMISSION_MAP
    glow_uv = emission_uv;
#endif
}

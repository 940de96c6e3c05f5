// Stands in for the fixed-function pipeline, whose fog is wrong on a triangle that reaches behind
// the eye: one texture, colours, and diffuse light from up to eight lamps.
uniform mat4 p3d_ModelViewMatrix;
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform mat4 p3d_TextureMatrix;
uniform mat3 p3d_NormalMatrix;
uniform vec4 p3d_ColorScale;
uniform struct { vec4 ambient; } p3d_LightModel;
uniform struct { vec4 ambient; vec4 diffuse; vec4 emission; } p3d_Material;
uniform struct {
    vec4 color;
    vec4 position;
    vec3 attenuation;
    vec3 spotDirection;
    float spotCosCutoff;
    float spotExponent;
} p3d_LightSource[8];
attribute vec4 p3d_Vertex;
attribute vec4 p3d_Color;
attribute vec3 p3d_Normal;
attribute vec2 p3d_MultiTexCoord0;
varying vec3 seen;
varying vec4 color;
varying vec2 uv;

void main() {
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
    seen = (p3d_ModelViewMatrix * p3d_Vertex).xyz;
    uv = (p3d_TextureMatrix * vec4(p3d_MultiTexCoord0, 0.0, 1.0)).xy;

    vec3 normal = p3d_NormalMatrix * p3d_Normal;
    normal /= max(length(normal), 1e-12);
    vec3 light = vec3(0.0);
    for (int i = 0; i < 8; ++i) {
        if (p3d_LightSource[i].color.rgb == vec3(0.0)) continue;
        vec4 lamp = p3d_LightSource[i].position;
        vec3 toward = lamp.xyz - seen * lamp.w;
        float range = length(toward);
        toward /= range;
        float share = max(dot(normal, toward), 0.0);
        if (lamp.w != 0.0) {
            share /= dot(p3d_LightSource[i].attenuation, vec3(1.0, range, range * range));
        }
        if (p3d_LightSource[i].spotCosCutoff > 0.0) {
            float aim = dot(normalize(p3d_LightSource[i].spotDirection), -toward);
            share *= step(p3d_LightSource[i].spotCosCutoff, aim);
            share *= pow(max(aim, 1e-6), p3d_LightSource[i].spotExponent);
        }
        light += share * p3d_LightSource[i].color.rgb;
    }
    light = light * p3d_Material.diffuse.rgb + p3d_LightModel.ambient.rgb * p3d_Material.ambient.rgb;
    vec3 lit = p3d_Color.rgb * light + p3d_Material.emission.rgb;
    color = min(vec4(lit, p3d_Color.a * p3d_Material.diffuse.a) * p3d_ColorScale, 1.0);
}

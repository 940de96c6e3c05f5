uniform vec3 toward_sun;
uniform sampler2DShadow shadows;
uniform sampler2D lamps;
uniform vec4 lamp_map;

const vec3 SUN = vec3(1.45, 0.76, 0.34);
const vec3 LAMP = vec3(1.5, 0.72, 0.22);

// The lamps' strength over this spot, and how high they hang.
vec2 lamps_over(vec2 spot) {
    vec2 found = texture2D(lamps, (spot - lamp_map.xy) * lamp_map.z).rg;
    return vec2(found.r * found.r, found.g * lamp_map.w);
}

// Light is summed in linear units, and rolls off instead of clipping.
vec3 developed(vec3 light) {
    return sqrt(1.0 - exp(-1.45 * light));
}

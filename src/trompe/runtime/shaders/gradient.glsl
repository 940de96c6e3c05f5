uniform vec3 trompe_zenith;
uniform vec3 trompe_skyline;
uniform vec3 trompe_nadir;

// The sky's colour. `height` is the sine of the angle above level.
vec3 gradient(float height) {
    float lowness = 1.0 - max(height, 0.0);
    vec3 above = mix(trompe_zenith, trompe_skyline, lowness * lowness);
    return mix(above, trompe_nadir, smoothstep(0.0, 0.2, -height));
}

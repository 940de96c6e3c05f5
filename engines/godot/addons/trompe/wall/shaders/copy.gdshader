// Copies colour alone. Compatibility adds 1 to a float picture's alpha for each light with shadows,
// and blending would multiply the colour by that.
shader_type canvas_item;
render_mode blend_disabled, unshaded;

// As it is stored: some drivers decode sRGB too roughly to tell ten bits apart.
uniform sampler2D picture : filter_nearest;
// The white of the Reinhard curve that squeezed ten bits into it, or zero. See capture.gd.
uniform float white = 0.0;

void fragment() {
	COLOR = vec4(texture(picture, UV).rgb, 1.0);
	if (white > 0.0) {
		vec3 srgb = COLOR.rgb;
		vec3 y = mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
		vec3 light = 2.0 * y / (1.0 - y + sqrt((1.0 - y) * (1.0 - y) + 4.0 * y / (white * white)));
		COLOR.rgb = round(light / white * 1023.0) / 1023.0;
	}
}

// Vertex pulling: a tile has no vertex buffer, and each corner looks itself up by its number.
// batch.gd and texels.gd write these records.

// The horizon file's triangles, and then its vertices.
uniform sampler2D meshes : filter_nearest;
uniform int first_vertex;
uniform int vertex_texels;
// The tile's runs and meshlets, and those of its meshes that are not in the file.
uniform sampler2D batch : filter_nearest;
uniform int first_meshlet;

const int MESHLET_TRIANGLES = 8;

struct Corner {
	// False past the end of a run.
	bool exists;
	vec3 position;
	// Of any length, and either sign.
	vec3 normal;
	// 0 for none, 1 for the shared one and 2 for the tile's.
	float page;
	vec2 uv;
	int name;
	// In sRGB.
	vec3 color;
	vec3 instance_color;
	vec3 emission;
	float opacity;
	// 0 if both sides are drawn. Otherwise 1, or -1 if the instance mirrors.
	float front;
	bool unlit;
	// Of a game's own mesh: roughness, specular, metallic, and what multiplies `emission`. Else zero.
	vec4 material;
};

vec4 of_batch(int texel) {
	return texelFetch(batch, ivec2(texel & 1023, texel >> 10), 0);
}

vec4 of_mesh(bool own, int texel) {
	return own ? of_batch(texel) : texelFetch(meshes, ivec2(texel & 4095, texel >> 12), 0);
}

int whole(float word) {
	return floatBitsToInt(word) & 16777215;
}

vec3 bytes_of(float word) {
	int bits = floatBitsToInt(word);
	return vec3(ivec3(bits & 255, (bits >> 8) & 255, (bits >> 16) & 255)) / 255.0;
}

Corner pull(int id) {
	int triangle = id / 3;
	int meshlet = first_meshlet + triangle / MESHLET_TRIANGLES;
	vec4 pair = of_batch(meshlet >> 1);
	ivec2 entry = ivec2((meshlet & 1) == 0 ? pair.xy : pair.zw);
	// The mesh's first vertex, first triangle and triangle count, and the triangles of all copies.
	ivec4 run = ivec4(of_batch(entry.x));
	int in_run = entry.y + triangle % MESHLET_TRIANGLES;
	bool exists = in_run < run.w;
	in_run = exists ? in_run : 0;
	int copy = in_run / run.z;

	bool own = run.y < 0;
	vec4 corners = of_mesh(own, (own ? entry.x : 0) + run.y + in_run - copy * run.z);
	int side = id - 3 * triangle;
	int index = whole(side == 0 ? corners.x : (side == 1 ? corners.y : corners.z));
	int at = own ? entry.x + run.x + 3 * index : first_vertex + (run.x + index) * vertex_texels;
	vec4 place = of_mesh(own, at);
	vec4 surface = of_mesh(own, at + 1);
	vec4 light = own || vertex_texels == 3 ? of_mesh(own, at + 2) : vec4(0.0);

	float page = step(-0.5, surface.x) + step(1.5, surface.x);
	vec2 uv = surface.xy;
	if (page == 2.0) {
		vec4 page_place = of_batch(entry.x + 1);
		uv = page_place.xy + page_place.zw * (uv - vec2(2.0, 0.0));
	}

	int rows = entry.x + 2 + 4 * copy;
	vec4 x = of_batch(rows);
	vec4 y = of_batch(rows + 1);
	vec4 z = of_batch(rows + 2);
	vec4 tags = of_batch(rows + 3);
	vec4 point = vec4(place.xyz, 1.0);
	// Cofactors, since a card that is scaled flat has no inverse.
	mat3 turn = mat3(cross(y.xyz, z.xyz), cross(z.xyz, x.xyz), cross(x.xyz, y.xyz));
	vec2 own_flags = bytes_of(surface.w).xy;
	vec3 placed_flags = bytes_of(tags.z);
	return Corner(
		exists,
		vec3(dot(x, point), dot(y, point), dot(z, point)),
		light.xyz * turn,
		page,
		uv,
		whole(tags.x) + int(place.w),
		bytes_of(surface.z),
		bytes_of(tags.y),
		bytes_of(light.w),
		own_flags.x * placed_flags.x,
		sign(own_flags.y) * (dot(x.xyz, turn[0]) < 0.0 ? -1.0 : 1.0),
		placed_flags.y > 0.0,
		vec4(bytes_of(tags.w), 255.0 * placed_flags.z)
	);
}

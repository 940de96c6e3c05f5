@tool
extends RefCounted
# Whole-image steps on the RGBA8 pictures that a bake draws.

const Columns := preload("../horizon/columns.gd")
# In texels, along a side.
const LARGEST := 2048
# In far planes: a texel is two pixels wide at the far plane, at 1080 rows and 60 degrees.
const TEXEL := 0.00214


# Opaque, with its colours spread over what was transparent, so that filtering finds no black.
static func dilated(image: Image) -> Image:
	var whole := Rect2i(Vector2i.ZERO, image.get_size())
	var step := 1
	while step < maxi(whole.size.x, whole.size.y) and image.detect_alpha() != Image.ALPHA_NONE:
		for way: Vector2i in [Vector2i.RIGHT, Vector2i.DOWN]:
			var grown := Image.create_empty(whole.size.x, whole.size.y, false, Image.FORMAT_RGBA8)
			for offset: Vector2i in [way * step, -way * step, Vector2i.ZERO]:
				grown.blit_rect_mask(image, image, whole, offset)
			image = grown
		step *= 2
	return image


# `image`, with one channel of `other` for its alpha.
static func with_alpha(image: Image, other: Image, channel: int) -> Image:
	var texels := Columns.rows(image.get_data(), 4)
	Columns.copy(Columns.rows(other.get_data(), 4), channel, 1, texels, 3)
	var size := image.get_size()
	return Image.create_from_data(size.x, size.y, false, Image.FORMAT_RGBA8, texels.get_data())


# The largest of its red, green and blue bytes.
static func brightest(image: Image) -> int:
	var colors: Image = image.duplicate()
	colors.convert(Image.FORMAT_RGB8)
	var black := Image.create_empty(image.get_width(), image.get_height(), false, Image.FORMAT_RGB8)
	return roundi(colors.compute_image_metrics(black, false).max)


# It changes the image.
static func mean(image: Image) -> Color:
	while maxi(image.get_width(), image.get_height()) > 1:
		image.shrink_x2()
	return image.get_pixel(0, 0)


# It is written to the level at its own size.
static func texture_of(image: Image) -> ImageTexture:
	var texture := ImageTexture.create_from_image(image)
	texture.set_meta(&"rendered", true)
	return texture


# The x and y of each.
static func flattened(points: PackedVector3Array) -> PackedVector2Array:
	var pairs := Image.create_empty(8, points.size(), false, Image.FORMAT_R8)
	Columns.copy(Columns.rows(Columns.bytes_of(points), 12), 0, 8, pairs, 0)
	return Columns.widened(pairs.get_data()).to_vector2_array()

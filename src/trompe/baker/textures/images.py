"""A level's textures at the size that a bake needs, and colours as bytes."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from trompe.baker.geometry.arrays import Floats, Mask
from trompe.horizon_file.shelves import BLOCK
from trompe.level.materials import to_linear, to_srgb
from trompe.level.textures import Texture, decode

Texels = NDArray[np.uint8]
REPEAT, CLAMP, MIRROR = range(3)
_WRAPS = {"repeat": REPEAT, "clamp": CLAMP, "mirror": MIRROR}
AS_NUMBERS = np.arange(256) / 255
AS_LINEAR = to_linear(AS_NUMBERS[:, None].repeat(3, axis=1))[:, 0].astype(float)


class Image(NamedTuple):
    texels: Texels
    """(H, W, 4) sRGB and alpha, with the row at v = 0 first."""
    wrap: tuple[int, int] = (CLAMP, CLAMP)


_mipmaps: WeakKeyDictionary[Texture, dict[bool, list[Image]]] = WeakKeyDictionary()


def mipmaps(texture: Texture | None, linear: bool) -> list[Image]:
    """Down to one texel, averaged in `linear` light or as numbers. Empty if it cannot be read."""
    if texture is None or (pixels := decode(texture, quiet=True)) is None:
        return []
    known = _mipmaps.setdefault(texture, {})
    if linear not in known:
        wrap = _WRAPS[texture.wrap[0]], _WRAPS[texture.wrap[1]]
        chain = [Image(np.ascontiguousarray(pixels[::-1]), wrap)]
        values = decoded(chain[0].texels, linear)
        while values.shape[:2] != (1, 1):
            for axis in range(2):
                pairs = np.arange(0, values.shape[axis], 2)
                last = np.minimum(pairs + 1, values.shape[axis] - 1)
                values = (values.take(pairs, axis) + values.take(last, axis)) / 2
            chain.append(Image(encoded(values, linear), wrap))
        known[linear] = chain
    return known[linear]


def opaque(image: Image) -> Image:
    if image.texels[..., 3].min() == 255:
        return image
    return image._replace(texels=image.texels | np.array([0, 0, 0, 255], np.uint8))


def dilated(page: Texels, drawn: Mask) -> Texels:
    """For the sake of its mipmaps, a drawn texel fills its block and the empty ones round it."""
    rows, columns = np.floor_divide(drawn.shape, BLOCK)
    texels = page.reshape(rows, BLOCK, columns, BLOCK, 4)
    filled = drawn.reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2).reshape(rows, columns, -1)
    gaps, (y, x) = ndimage.distance_transform_edt(~filled.any(axis=2), return_indices=True)
    down, across = np.divmod(filled.argmax(axis=2)[y, x], BLOCK)
    blocks = texels[y, down, x, across]
    blocks[gaps >= 2] = 0, 0, 0, 255
    return np.where(drawn[..., None], page, blocks.repeat(BLOCK, 0).repeat(BLOCK, 1))


def decoded(texels: Texels, linear: bool) -> NDArray[np.float32]:
    """(..., 4) from 0 to 1. Unless `linear`, the sRGB numbers stay as they are."""
    values = (AS_LINEAR if linear else AS_NUMBERS).astype(np.float32).take(texels)
    values[..., 3] = texels[..., 3] / np.float32(255)
    return values


def encoded(values: NDArray[Any], linear: bool, step: int = 1) -> Texels:
    """The inverse of `decoded`, in multiples of `step`, which compress better."""
    numbers = (to_srgb(values) if linear else values).clip(0, 1)
    return np.asarray((np.rint(numbers * (255 / step)) * step).clip(max=255), np.uint8)


def nearest_texels(texture: Texture | None, uvs: Floats) -> Any:
    """(N, 4) linear and unfiltered, or 1 with no texture."""
    if texture is None or (pixels := decode(texture, quiet=True)) is None:
        return 1.0
    places = []
    for along, wrap, size in zip(uvs.T, texture.wrap, pixels.shape[1::-1], strict=True):
        if wrap == "mirror":
            along = 1 - np.abs(along % 2 - 1)
        places.append(((along if wrap != "repeat" else along % 1) * size).clip(0, size - 1))
    found = pixels[len(pixels) - 1 - places[1].astype(np.intp), places[0].astype(np.intp)]
    return decoded(found, linear=True)

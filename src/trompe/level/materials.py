"""What a mesh's surface looks like. Every colour here is linear; only textures are sRGB."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trompe.level.textures import Texture

AlphaMode = Literal["opaque", "mask", "blend"]
# Each per-vertex attribute, and its value in the sections that do not have it.
ATTRIBUTES = {"uvs": (0, 0), "colors": (1, 1, 1, 1), "normals": (0, 0, 0), "emission_uvs": (0, 0)}


@dataclass(frozen=True, eq=False)
class Material:
    """One object for all the sections that share it, so it can be a dictionary key."""

    name: str = ""
    color: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    """RGBA from 0 to 1. It multiplies `image` and the vertex colours."""
    image: Texture | None = None
    alpha_mode: AlphaMode = "opaque"
    """As the file says it; `opacity_of` says what it comes to. Alpha is ignored if "opaque"."""
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    """Otherwise the game culls a face that is seen from behind."""
    emission: tuple[float, ...] = (0.0, 0.0, 0.0)
    """RGB, which may exceed 1. It multiplies `emission_image`."""
    emission_image: Texture | None = None
    unlit: bool = False
    """It shows its colour whatever the light."""
    transmission: float = 0.0
    """The share of the light from behind that comes through whatever the alpha, as in glass."""
    background: bool = False
    """It is drawn first and writes no depth, as a sky is."""
    roughness: float = 1.0
    metallic: float = 0.0
    finish_image: Texture | None = None
    """Its green multiplies `roughness`, and its blue `metallic`."""


@dataclass(frozen=True)
class Section:
    """The mesh's `triangles[start:stop]`."""

    start: int
    stop: int
    material: Material


@dataclass(frozen=True, eq=False)
class Materials:
    sections: tuple[Section, ...]
    """In order, covering every triangle. Several may share a material."""
    uvs: NDArray[np.float32] | None = None
    """(V, 2) for `image`, with (0, 0) at its bottom left and any texture transform applied."""
    colors: NDArray[np.float32] | None = None
    """(V, 4) RGBA; white in sections that have none."""
    normals: NDArray[np.float32] | None = None
    """(V, 3); zero in sections that have none."""
    emission_uvs: NDArray[np.float32] | None = None
    """(V, 2) as `uvs`, for `emission_image`."""


def to_linear(srgb: ArrayLike) -> NDArray[np.float32]:
    """(..., 3) or (..., 4) colours from 0 to 1. Alpha is left as it is."""
    colors = np.array(srgb, np.float32)
    rgb = colors[..., :3].clip(0)
    colors[..., :3] = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    return colors


def to_srgb(linear: ArrayLike) -> NDArray[np.float32]:
    """The inverse of `to_linear`."""
    colors = np.array(linear, np.float32)
    rgb = colors[..., :3].clip(0)
    colors[..., :3] = np.where(rgb > 0.0031308, 1.055 * rgb ** (1 / 2.4) - 0.055, 12.92 * rgb)
    return colors


def factor(values: Any, most: float = 1.0) -> tuple[float, ...]:
    """A material's colour from a file's numbers, which may be out of range or NaN."""
    return tuple(np.clip(np.nan_to_num(np.asarray(values, np.float64)), 0, most).tolist())

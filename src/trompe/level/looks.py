"""Colours and textures, for showing a level. Baking needs none of this."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

AlphaMode = Literal["opaque", "mask", "blend"]


@dataclass(frozen=True, eq=False)
class Material:
    """One object for all the parts that share it, so it can be a dictionary key."""

    name: str = ""
    color: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    """RGBA from 0 to 1, sRGB like an image's pixels. It multiplies image and vertex colours."""
    image: bytes | Path | None = None
    """An encoded image, or a file that exists. It has not been decoded, and may be broken."""
    alpha_mode: AlphaMode = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False


@dataclass(frozen=True)
class Part:
    """The mesh's `triangles[start:stop]`."""

    start: int
    stop: int
    material: Material


@dataclass(frozen=True, eq=False)
class Looks:
    parts: tuple[Part, ...]
    """In order, covering every triangle. Several may share a material."""
    uvs: NDArray[np.float32] | None = None
    """(V, 2), with (0, 0) at the image's bottom left, and any texture transform applied."""
    colors: NDArray[np.float32] | None = None
    """(V, 4) sRGB and alpha; white in parts that have none."""
    normals: NDArray[np.float32] | None = None
    """(V, 3); zero in parts that have none."""

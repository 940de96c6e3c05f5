"""One glTF primitive's triangles and attributes, whether plain or in Draco."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.level.gltf.accessors import Accessors, normalize
from trompe.level.gltf.compression import unpack_draco
from trompe.level.gltf.document import Entry

TRIANGLES, STRIP, FAN = 4, 5, 6


class Primitive:
    def __init__(self, entry: Entry, accessors: Accessors) -> None:
        self.entry = entry
        self.attributes = entry.child("attributes")
        self._accessors = accessors
        self._mode = entry.whole("mode", TRIANGLES)
        self._draco = entry.extension("KHR_draco_mesh_compression")
        if self._mode > FAN:
            raise entry.fault("mode", "is unknown")
        # These counts are the file's promise: nothing is decoded yet.
        self.vertex_count = self.triangle_count = self._corners = 0
        if self._mode >= TRIANGLES and "POSITION" in self.attributes:
            self.vertex_count = self._corners = accessors.count(self.attributes, "POSITION")
            if "indices" in entry:
                self._corners = accessors.count(entry, "indices")
            listed = self._mode == TRIANGLES
            self.triangle_count = self._corners // 3 if listed else max(0, self._corners - 2)

    def triangles(self) -> NDArray[Any]:
        if self._draco:
            return self._unpacked[0]
        if "indices" in self.entry:
            corners = self._accessors.read(self.entry, "indices", 1)[:, 0]
            if corners.dtype.kind == "f":
                raise self.entry.fault("indices", "must be integers")
        else:
            corners = np.arange(self._corners, dtype=np.uint32)
        if self._mode == TRIANGLES:
            return corners[: 3 * self.triangle_count].reshape(-1, 3)
        triangles = np.stack([corners[:-2], corners[1:-1], corners[2:]], axis=1)
        if self._mode == FAN:
            triangles[:, 0] = corners[0]
        else:
            triangles[1::2, 1:] = triangles[1::2, :0:-1].copy()
        return triangles

    def attribute(self, name: str, *widths: int) -> NDArray[Any]:
        if self._draco and name in self._draco.child("attributes"):
            values = self._unpacked[1].get(name)
            if values is None or values.shape[1] not in widths:
                raise self._draco.fault("attributes", f"promises a {name} that is not there")
            accessor = self._accessors.document.follow(self.attributes, name, "accessors")
            return normalize(values, accessor)
        return self._accessors.read(self.attributes, name, *widths)

    def per_vertex(self, name: str, count: int, *widths: int) -> NDArray[Any]:
        values = self.attribute(name, *widths)
        if len(values) != count:
            raise self.attributes.fault(name, "does not have a value for each vertex")
        return values

    def release(self) -> None:
        """Forget what Draco decoded."""
        vars(self).pop("_unpacked", None)

    @cached_property
    def _unpacked(self) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
        assert self._draco
        packed, allowance = self._accessors.view(self._draco), self._accessors.allowance
        return unpack_draco(packed, self._draco, self.triangle_count, allowance)

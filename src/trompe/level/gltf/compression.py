"""Draco and meshopt. Each decoder is imported by the first file that needs it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from trompe.level.gltf.document import Entry
from trompe.level.limits import Allowance, Unreadable


def unpack_meshopt(packed: memoryview, view: Entry, allowance: Allowance) -> memoryview:
    import meshopt

    count, stride = view.whole("count"), view.whole("byteStride")
    mode: Any = view.get("mode", "")
    row_filter: Any = view.get("filter", "NONE")
    allowance.spend(count * stride)
    try:
        rows = meshopt.decode_gltf_buffer(bytes(packed), count, stride, mode, row_filter)
    except (ValueError, RuntimeError, TypeError) as error:
        raise Unreadable(f"is damaged: {view.where} does not decode: {error}") from error
    return np.ascontiguousarray(rows).view(np.uint8).reshape(-1).data


def unpack_draco(
    packed: memoryview, extension: Entry
) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
    """The (T, 3) triangles, and the attributes by their glTF names."""
    import DracoPy

    try:
        mesh = DracoPy.decode(bytes(packed))
        by_id = {each["unique_id"]: each["data"] for each in mesh.attributes}
        triangles = np.asarray(mesh.faces).reshape(-1, 3)
    except Exception as error:  # DracoPy's exceptions share no other base.
        raise Unreadable(f"is damaged: {extension.where} does not decode") from error
    ids = extension.child("attributes")
    found = {name: by_id.get(ids.whole(name)) for name in ids.fields}
    return triangles, {name: values for name, values in found.items() if values is not None}

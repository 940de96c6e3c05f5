"""What the engine sent to be drawn in the last frame."""

from typing import Any, NamedTuple

from panda3d import core as p3d


class Drawn(NamedTuple):
    triangles: int
    calls: int


def drawn_by(*cameras: "p3d.NodePath[p3d.Camera]") -> Drawn:
    """Read from what was left after culling, so it needs nothing of the graphics driver."""
    triangles = calls = 0
    for camera in cameras:
        for region in camera.node().get_display_regions():
            culled: Any = region.make_cull_result_graph() if region.is_active() else None
            paths: Any = p3d.NodePath(culled).find_all_matches("**/+GeomNode") if culled else ()
            for path in paths:
                for geom in path.node().get_geoms():
                    calls += geom.get_num_primitives()
                    if geom.get_primitive_type() == p3d.Geom.PT_polygons:
                        triangles += sum(each.get_num_faces() for each in geom.get_primitives())
    return Drawn(triangles, calls)

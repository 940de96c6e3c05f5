"""A Panda3D scene graph as a `Level`. The graph is left as it was."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from panda3d import core as p3d

from trompe.errors import TrompeError
from trompe.level import limits
from trompe.level.assembly import place
from trompe.level.graph import count_paths, follow_paths
from trompe.level.limits import Unreadable, within
from trompe.level.model import Level, Up
from trompe.level.panda.geoms import Meshes

# On a Horizon and a Sky, which are no part of the level that they stand in.
OWN_TAG = "trompe-backdrop"


def name_of(source: object) -> str:
    if not isinstance(source, p3d.NodePath):
        raise TrompeError(f"a level is a file's path or a NodePath, not {type(source).__name__}")
    if source.is_empty():
        raise TrompeError("the level's NodePath is empty; did `find` match nothing?")
    return _name(source.node()) or "NodePath"


def read_node_path(source: p3d.NodePath, looks: bool) -> Level:
    return read_graph(source, p3d.get_default_coordinate_system(), looks)


def read_graph(root: p3d.NodePath, system: Any, looks: bool) -> Level:
    """Where `root` stands in its own graph, mirrored if the coordinate `system` is left-handed."""
    nodes, children = _gather(root.node())
    names = [_name(node) for node in nodes]
    uses = count_paths([0], children, names)
    meshes = Meshes(looks)
    sizes = {at: meshes.measure(n) for at, n in enumerate(nodes) if isinstance(n, p3d.GeomNode)}
    placed = sum(uses[node] * size for node, size in sizes.items())
    within(placed, limits.MAX_PLACED_TRIANGLES, "placed triangles")

    up: Up = "y" if system in (p3d.CS_yup_right, p3d.CS_yup_left) else "z"
    right_handed: Any = p3d.CS_yup_right if up == "y" else p3d.CS_zup_right
    local = np.array([_matrix(node.get_transform()) for node in nodes])
    mirror = np.array(p3d.LMatrix4d.convert_mat(system, right_handed)).T
    local[0] = mirror @ _matrix(root.get_net_transform())
    paths = follow_paths([0], children, names, local, meshes.allowance)

    states: list[p3d.RenderState] = []
    drawn, mesh_of = [], []
    for at, (index, parent) in enumerate(zip(paths.nodes, paths.parents, strict=True)):
        node = nodes[index]
        state = root.get_net_state() if parent < 0 else states[parent].compose(node.get_state())
        states.append(state)
        if isinstance(node, p3d.GeomNode) and sizes[index]:
            drawn.append(at)
            mesh_of.append(meshes.number(node, state, names[index]))
    trails = [paths.names[at] for at in drawn]
    unknown = [name for node, name in zip(nodes, names, strict=True) if _is_made_on_gpu(node)]
    if unknown and not drawn:
        raise Unreadable(f"has no triangles but those that a shader makes for {unknown[0]!r}")
    level = place(up, meshes.all, np.array(mesh_of, np.intp), paths.matrices[drawn], trails)
    return replace(level, left_out=tuple(unknown))


def _gather(root: p3d.PandaNode) -> tuple[list[p3d.PandaNode], list[list[int]]]:
    """Each node once, however often it is instanced, and its children's numbers."""
    nodes, numbers, children = [root], {root: 0}, []
    for node in nodes:
        within(len(nodes), limits.MAX_NODES, "nodes")
        own = []
        for child in _shown_children(node):
            if child not in numbers:
                numbers[child] = len(nodes)
                nodes.append(child)
            own.append(numbers[child])
        children.append(own)
    return nodes, children


def _shown_children(node: p3d.PandaNode) -> list[p3d.PandaNode]:
    children = list(node.get_children())
    if isinstance(node, p3d.LODNode):
        starts = list(node.get_outs())[: len(children)]
        finest = [child for child, at in zip(children, starts, strict=False) if at == min(starts)]
        children = finest or children[:1]
    elif isinstance(node, p3d.SwitchNode):
        children = children[node.get_visible_child() :][:1]
    elif isinstance(node, p3d.SequenceNode):
        children = children[:1]
    return [each for each in children if not each.is_overall_hidden() and not each.has_tag(OWN_TAG)]


def _is_made_on_gpu(node: p3d.PandaNode) -> bool:
    shader = node.get_attrib(p3d.ShaderAttrib)
    return isinstance(node, p3d.ShaderTerrainMesh) or (
        isinstance(shader, p3d.ShaderAttrib) and shader.get_instance_count() > 1
    )


def _matrix(transform: p3d.TransformState) -> NDArray[np.float64]:
    if transform.is_invalid():
        return np.full((4, 4), np.nan)
    return np.array(transform.get_mat(), np.float64).T


def _name(node: p3d.PandaNode) -> str:
    try:
        return node.name
    except UnicodeDecodeError as error:
        return error.object.decode(errors="backslashreplace")

"""Flattening a node graph, in which a node may have several parents, into placements."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from trompe.level import limits
from trompe.level.limits import Unreadable, within


@dataclass(frozen=True)
class Paths:
    """Every way down from a root to a node."""

    nodes: list[int]
    parents: list[int]
    """The path that each one extends, always an earlier one; -1 at a root."""
    matrices: NDArray[np.float64]
    names: list[tuple[str, ...]]


def count_paths(
    roots: Sequence[int], children: Sequence[Sequence[int]], names: Sequence[str]
) -> dict[int, int]:
    """How often each reachable node is placed, without following the paths one by one."""
    finished: dict[int, int] = {}
    for root in roots:
        trail = {root: iter(children[root])} if root not in finished else {}
        while trail:
            node = next(reversed(trail))
            child = next(trail[node], None)
            if child is None:
                del trail[node]
                finished[node] = 1 + max((finished[each] for each in children[node]), default=0)
            elif child in trail:
                label = repr(names[child]) if names[child] else child
                raise Unreadable(f"the nodes form a cycle: node {label} is its own ancestor")
            elif child not in finished:
                trail[child] = iter(children[child])
    within(max(finished.values(), default=0), limits.MAX_DEPTH, "levels of nested nodes")
    paths = dict.fromkeys(reversed(finished), 0)
    for root in roots:
        paths[root] += 1
    for node in paths:
        for child in children[node]:
            paths[child] += paths[node]
    within(sum(paths.values()), limits.MAX_NODES, "nodes, counting each use of a shared one")
    return paths


def follow_paths(
    roots: Sequence[int],
    children: Sequence[Sequence[int]],
    names: Sequence[str],
    local: NDArray[np.float64],
    allowance: limits.Allowance,
) -> Paths:
    """Expand a graph that `count_paths` has passed, one generation at a time."""
    nodes, matrices = list(roots), local[list(roots)]
    trails: list[tuple[str, ...]] = [(names[root],) for root in roots]
    all_nodes, all_matrices, all_trails = list(nodes), [matrices], list(trails)
    all_parents = [-1] * len(nodes)
    while parents := [at for at, node in enumerate(nodes) for _ in children[node]]:
        allowance.spend(8 * len(parents) * len(trails[0]))
        first = len(all_nodes) - len(nodes)
        all_parents += [first + at for at in parents]
        nodes = [child for node in nodes for child in children[node]]
        matrices = matrices[parents] @ local[nodes]
        trails = [(*trails[at], names[node]) for at, node in zip(parents, nodes, strict=True)]
        all_nodes += nodes
        all_matrices.append(matrices)
        all_trails += trails
    return Paths(all_nodes, all_parents, np.concatenate(all_matrices), all_trails)

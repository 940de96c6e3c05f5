import pytest
from export import proof
from godot import measures
from godot.driver import RENDERERS, Godot, virtual_display

import trompe
from trompe.level import read_level


@pytest.fixture(scope="session")
def hills(tmp_path_factory):
    """A small level and its horizon."""
    level = read_level(proof.write_small_level(tmp_path_factory.mktemp("level") / "hills.glb"))
    return level, trompe.bake(level, distance=proof.SMALL_FAR)


@pytest.fixture(scope="session")
def display():
    with virtual_display() as name:
        yield name


@pytest.fixture(scope="session", params=RENDERERS)
def each_godot(request, godot, display, tmp_path_factory):
    if request.param == godot.renderer:
        yield godot
        return
    with Godot(tmp_path_factory.mktemp("project"), request.param, display) as running:
        yield running


@pytest.fixture(scope="session")
def godot(display, tmp_path_factory):
    """For what does not depend on the renderer."""
    with Godot(tmp_path_factory.mktemp("project"), RENDERERS[0], display) as running:
        yield running


@pytest.fixture
def unpooled(each_godot):
    """Each tile is a draw call of its own, as in a large level."""
    with measures.without_pool(each_godot):
        yield

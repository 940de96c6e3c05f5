"""Picture tests in other people's pipelines.

ShowBase and its settings are process-wide, so each host lives in a process of its own, which is
kept for the whole run. The body of a test runs there, on a stage that is emptied afterwards:

    @in_hosts("plain", "simplepbr")
    def test_something(stage):
        stage.box((0, 10, 0), 2)
        assert_alike(stage.picture(), truth, "something")

Other arguments (parameters, fixtures such as `tmp_path`) are passed on, if they can be pickled.
"""

import functools
import importlib.util
import inspect
import itertools
import multiprocessing
import os
import reprlib
import runpy
import subprocess
import tempfile
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import numpy as np
import pytest
from panda3d import core as p3d
from PIL import Image

WIDTH, HEIGHT = 320, 180
FAILURES = Path(tempfile.gettempdir()) / "trompe-failed-pictures"
HEADLESS = f"""
load-display p3headlessgl
window-type offscreen
win-size {WIDTH} {HEIGHT}
audio-library-name null
sync-video 0
print-pipe-types 0
model-cache-dir
notify-level-device fatal
notify-level-egldisplay fatal
"""
HOSTS = {
    "plain": "",
    "shader_auto": "",
    "core": "gl-version 3 2",  # No fixed function: no fog or light without a shader.
    "srgb": "framebuffer-srgb 1",
    "msaa": "framebuffer-multisample 1\nmultisamples 4",
    "filters": "",
    "simplepbr": "",  # Its fog is exponential, and reads only a Fog's colour and density.
    "threaded": "threading-model Cull/Draw",
    "stereo": "side-by-side-stereo 1",  # The left eye is the left half of a picture.
    "ursina": "",  # Y is up and Z is forward.
}
ON_X = ("shader_auto", "filters", "threaded")
"""Under EGL, Cg shaders do not load and a second thread gets no desktop GL."""


class Stage:
    """One host's window. `base`, and for those hosts `pipeline` and `filters`, are its own."""

    def __init__(self, host):
        self.host = host
        p3d.load_prc_file_data("headless", HEADLESS)
        p3d.load_prc_file_data(host, HOSTS[host])
        if host in ON_X:
            p3d.load_prc_file_data("display", f"display-name {_start_x_server()}")
            p3d.load_prc_file_data("x", "load-display pandagl\nwindow-type onscreen")
        if host == "ursina":
            import ursina

            self.base = ursina.Ursina(
                window_type="offscreen", size=(WIDTH, HEIGHT), editor_ui_enabled=False
            )
        else:
            from direct.showbase.ShowBase import ShowBase

            self.base = ShowBase()
            self.base.disable_mouse()
        self.render = self.base.render
        if host == "shader_auto":
            self.render.set_shader_auto()
        elif host == "msaa":
            self.render.set_antialias(p3d.AntialiasAttrib.M_multisample)
        elif host == "filters":
            from direct.filter.CommonFilters import CommonFilters

            self.filters = CommonFilters(self.base.win, self.base.cam)
            assert self.filters.set_gamma_adjust(1.5)
        elif host == "simplepbr":
            import simplepbr

            # More lights with shadows crash llvmpipe.
            self.pipeline = simplepbr.init(enable_fog=True, max_lights=1)
        self.step(2)
        self._state = self.render.get_state()
        self._lens = self.base.camLens.make_copy()
        self._background = p3d.LColor(self.base.win.get_clear_color())
        self._parents = [self.render, self.base.camera, self.base.cam, self.base.aspect2d]
        self._nodes = {child for parent in self._parents for child in parent.children}
        self._tasks = set(self.base.task_mgr.getAllTasks())
        self._cleanups = []

    def step(self, frames=1):
        for _ in range(frames):
            self.base.task_mgr.step()

    def picture(self, frames=1):
        """(HEIGHT, WIDTH, 3) int16, top row first: the last of `frames` new frames."""
        self.step(frames)
        texture = p3d.Texture()
        if self.host == "threaded":
            self.base.win.add_render_texture(texture, p3d.GraphicsOutput.RTM_copy_ram)
            self.step(3)  # A frame passes through three threads.
            self.base.graphics_engine.sync_frame()
            self.base.win.clear_render_textures()
        else:
            texture = self.base.win.get_screenshot()
        pixels = np.frombuffer(texture.get_ram_image_as("RGB"), "u1")
        return pixels.reshape(texture.get_y_size(), -1, 3)[::-1][-HEIGHT:, :WIDTH].astype(np.int16)

    def set_background(self, color):
        self.base.win.set_clear_color(color)
        if self.host == "filters":
            self.filters.manager.buffers[0].set_clear_color(color)

    def box(self, centre, size, color=(1, 1, 1, 1), parent=None):
        box = (self.render if parent is None else parent).attach_new_node(mesh_node(*cube()))
        box.set_pos(*centre)
        box.set_scale(*np.broadcast_to(size, 3))
        box.set_color(color)
        return box

    def defer(self, cleanup):
        """Call this when the test is over, whether or not it passed."""
        self._cleanups.append(cleanup)

    def empty(self):
        while self._cleanups:
            self._cleanups.pop()()
        if self.host == "ursina":
            import ursina

            ursina.scene.clear()
            ursina.scene.fog_color, ursina.scene.fog_density = ursina.color.clear, 0
            ursina.camera.parent = ursina.scene
            ursina.camera.position = ursina.camera.rotation = (0, 0, 0)
        else:
            self.base.camera.reparent_to(self.render)
            for child in [child for parent in self._parents for child in parent.children]:
                if child not in self._nodes:
                    child.remove_node()
            self.base.camera.clear_transform()
            self.base.camLens.set_fov(self._lens.get_fov())
        for task in set(self.base.task_mgr.getAllTasks()) - self._tasks:
            task.remove()
        self.render.set_state(self._state)
        self.base.camLens.set_near_far(self._lens.get_near(), self._lens.get_far())
        self.set_background(self._background)


def cube():
    """A unit cube about the origin: vertices (24, 3), triangles (12, 3), normals (24, 3)."""
    vertices, normals = [], []
    for axis, side in itertools.product(range(3), (-1, 1)):
        normal, u, v = side * np.roll(np.eye(3), -axis, axis=0)
        vertices += [(normal + a * u + b * side * v) / 2 for a in (-1, 1) for b in (-a, a)]
        normals += [normal] * 4
    triangles = 4 * np.arange(6)[:, None, None] + [[0, 1, 2], [0, 2, 3]]
    triangles = triangles.reshape(-1, 3)
    corners = np.array(vertices)[triangles]
    facing = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    inward = (facing * corners[:, 0]).sum(axis=1) < 0
    left_handed = p3d.get_default_coordinate_system() == p3d.CS_yup_left
    triangles[inward != left_handed] = triangles[inward != left_handed, ::-1]
    return np.array(vertices), triangles, np.array(normals)


def mesh_node(vertices, triangles, normals=None, name="mesh"):
    columns = vertices if normals is None else np.hstack([vertices, normals])
    layout = p3d.GeomVertexFormat.get_v3() if normals is None else p3d.GeomVertexFormat.get_v3n3()
    data = p3d.GeomVertexData(name, layout, p3d.Geom.UH_static)
    data.modify_array_handle(0).copy_data_from(np.ascontiguousarray(columns, "f4"))
    primitive = p3d.GeomTriangles(p3d.Geom.UH_static)
    primitive.set_index_type(p3d.Geom.NT_uint32)
    indices = np.ascontiguousarray(triangles, "u4")
    primitive.modify_vertices().modify_handle().copy_data_from(indices)
    geom = p3d.Geom(data)
    geom.add_primitive(primitive)
    node = p3d.GeomNode(name)
    node.add_geom(geom)
    return node


def assert_alike(picture, truth, name, *, tolerance=1, wrong_pixels=0, where=None):
    """At most `wrong_pixels` (of the mask `where`) may be off by more than `tolerance` / 255."""
    difference = np.abs(picture - truth)
    if where is not None:
        difference = difference * where[..., None]
    wrong = int((difference.max(axis=2) > tolerance).sum())
    if wrong > wrong_pixels:
        FAILURES.mkdir(exist_ok=True)
        path = FAILURES / f"{name}-{_stage.host if _stage else 'main'}.png"
        sheet = np.vstack([picture, truth, np.minimum(32 * difference, 255)])
        Image.fromarray(sheet.astype("u1")).save(path)
        raise AssertionError(
            f"{wrong} pixels are off, by up to {difference.max()}; {wrong_pixels} may be. "
            f"The picture, the truth and their difference are in {path}"
        )


def in_hosts(*hosts):
    """Run the test once in each host, with that host's `Stage` as its first argument."""

    def decorate(function):
        @functools.wraps(function)
        def test(host, **arguments):
            __tracebackhide__ = True
            run(host, function, **arguments)

        stage, *others = inspect.signature(function).parameters.values()
        test.__signature__ = inspect.Signature([stage.replace(name="host"), *others])
        return pytest.mark.parametrize("host", hosts)(test)

    return decorate


def run(host, function, *args, **kwargs):
    """The result of `function(stage, ...)` in the host. It must lie at the top of its module."""
    __tracebackhide__ = True
    if host == "ursina" and not importlib.util.find_spec("ursina"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Ursina 8.3 needs Python 3.12")
    if host not in _processes:
        _processes[host] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    where = (inspect.getfile(function), function.__name__)
    try:
        result, failure = _processes[host].submit(_call, host, *where, args, kwargs).result()
    except BrokenProcessPool:
        del _processes[host]
        raise
    if failure:
        pytest.fail(failure, pytrace=False)
    return result


def close():
    """For a caller that is itself a worker process, which would wait for its hosts for ever."""
    while _processes:
        _processes.popitem()[1].shutdown()


def call_in(process, function, *args):
    """A test module's function is sent by file, since a new process cannot import that module."""
    return process.submit(
        _call_plainly, inspect.getfile(function), function.__name__, args
    ).result()


def _start_x_server():
    """It ends with its last client."""
    command = ["Xvfb", "-displayfd", "1", "-terminate", "-nolisten", "tcp"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    return f":{server.stdout.readline().strip()}"


_processes = {}
_stage = None
_module = functools.cache(runpy.run_path)


def _call_plainly(path, name, args):
    return _module(path)[name](*args)


def _call(host, path, name, args, kwargs):
    global _stage
    _stage = _stage or Stage(host)
    try:
        return inspect.unwrap(_module(path)[name])(_stage, *args, **kwargs), None
    except (Exception, pytest.fail.Exception) as error:
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        values = [frame.f_locals for frame in frames if frame.f_code.co_filename == path][-1:]
        lines = [f"  {key} = {reprlib.repr(each[key])}\n" for each in values for key in each]
        return None, "".join([*traceback.format_exception(error), *lines])
    finally:
        _stage.empty()

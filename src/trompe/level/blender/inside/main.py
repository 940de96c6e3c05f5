"""Runs inside Blender: opens a level, and writes its dump as `scene.json` and `arrays.bin`.

It needs only `bpy` and the standard library, since some builds of Blender have no NumPy. The
request is a line of JSON on standard input. Blender's glTF exporter is no use here: it evaluates
the viewport's settings, and drops or flattens instances, depending on its version.
"""

import json
import os
import runpy
import shutil
import threading
from pathlib import Path
from typing import Any, BinaryIO

import bpy

_dump = runpy.run_path(str(Path(__file__).with_name("dump.py")))
Dump, DRAWABLE, absolute_path = _dump["Dump"], _dump["DRAWABLE"], _dump["absolute_path"]

OLDEST = (3, 3)
ENDING = threading.Lock()
"""Taken by whichever thread ends the process."""


class Refused(Exception):
    """The message follows the file's name."""


def open_blend(path: str) -> None:
    bpy.ops.wm.open_mainfile(filepath=path, load_ui=False, use_scripts=False)
    if bpy.data.version[:2] > bpy.app.version[:2]:  # It would lose meshes or nodes silently.
        raise Refused(
            "was saved by Blender {}.{}, which is newer than this one, {}.{}; give a newer one "
            "with --blender".format(*bpy.data.version[:2], *bpy.app.version[:2])
        )
    for blocks in (bpy.data.collections, bpy.data.objects, bpy.data.meshes, bpy.data.node_groups):
        for block in blocks:
            shapes_nothing = not block.users or getattr(block, "type", "") == "SHADER"
            if block.library and not shapes_nothing and is_missing(block):
                library = block.library.filepath
                raise Refused(f"links {block.name!r} from {library!r}, where it cannot be found")


def is_missing(block: Any) -> bool:
    """Old versions do not say, but the library's file shows most cases."""
    return getattr(block, "is_missing", False) or not Path(absolute_path(block.library)).exists()


def open_fbx(path: str) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    importer = (
        bpy.ops.wm.fbx_import if "fbx_import" in dir(bpy.ops.wm) else bpy.ops.import_scene.fbx
    )
    if "FINISHED" not in importer(filepath=path):
        raise Refused("is damaged: Blender cannot import it")
    for each in bpy.data.objects:
        each.hide_render |= each.hide_viewport or each.hide_get()  # FBX has one flag for both.


def with_render_depsgraph(use: Any) -> None:
    """Only a render engine is given the scene as it renders, so this poses as one."""
    failures = []

    class Engine(bpy.types.RenderEngine):  # type: ignore[misc]
        bl_idname = bl_label = "TROMPE"

        def render(self, depsgraph: Any) -> None:
            try:
                use(depsgraph, self.frame_set)
            except Exception as error:  # Blender would only print it.
                failures.append(error)

    bpy.utils.register_class(Engine)
    scene = bpy.context.scene
    if scene.camera is None:
        scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        scene.collection.objects.link(scene.camera)
    render = scene.render
    render.engine = Engine.bl_idname
    render.resolution_x = render.resolution_y = 4
    render.resolution_percentage = 100
    # These could write files or run the level's scripts.
    render.use_compositing = render.use_sequencer = render.use_freestyle = False
    render.use_border = render.use_multiview = False
    if hasattr(render, "use_render_cache"):
        render.use_render_cache = False
    render.use_single_layer = bpy.context.view_layer.use = True
    bpy.ops.render.render(layer=bpy.context.view_layer.name)
    bpy.utils.unregister_class(Engine)
    if failures:
        raise failures[0]


def reveal_hidden(drawn: set[str]) -> set[str]:
    """Put into the render what it lacked, except the sources of instances; give their names."""
    scene, revealed = bpy.context.scene, set()
    for each in list(scene.objects):
        has_geometry = each.type in DRAWABLE or each.instance_collection
        keys = {each.name_full, f"mesh {each.data.name_full}" if each.data else ""}
        if has_geometry and keys.isdisjoint(drawn):
            each.hide_render = False
            if each.name not in scene.collection.objects:
                scene.collection.objects.link(each)
            revealed.add(each.name_full)
    return revealed


def dump_level(path: str, is_fbx: bool, folder: Path) -> dict[str, Any]:
    if bpy.app.version < OLDEST:
        raise Refused(
            "needs Blender {}.{} or later, not {}".format(*OLDEST, bpy.app.version_string)
        )
    (open_fbx if is_fbx else open_blend)(path)
    # Before 4.2, EEVEE and the exporters ignore the alpha of a material whose mode is Opaque.
    eevee = bpy.app.version < (4, 2) and bpy.context.scene.render.engine != "CYCLES"
    with (folder / "arrays.bin").open("wb") as file:
        dump = Dump(file, honour_blend_mode=eevee and not is_fbx)
        frame = bpy.context.scene.frame_current

        def first_pass(depsgraph: Any, set_frame: Any) -> None:
            dump.add(depsgraph)
            dump.add_motion(depsgraph, set_frame)

        with_render_depsgraph(first_pass)
        bpy.context.scene.frame_current = frame
        if hidden := reveal_hidden(dump.drawn):
            with_render_depsgraph(lambda depsgraph, _: dump.add(depsgraph, hidden))
        # An FBX material cannot ask for both sides, so every engine culls its back faces.
        return {**dump.manifest(), "always_culled": is_fbx}


def exit_with_parent(pipe: BinaryIO, folder: Path) -> None:
    pipe.read()
    ENDING.acquire()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def main() -> None:
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    request = json.loads(pipe.readline())
    folder = Path(request["folder"])
    parent = threading.Thread(target=exit_with_parent, args=(pipe, folder), daemon=True)
    parent.start()
    try:
        answer = dump_level(request["path"], request["is_fbx"], folder)
    except Refused as error:
        answer = {"error": str(error)}
    except Exception as error:
        lines = [line for line in str(error).splitlines() if line and not line.startswith("Loc")]
        cause = (lines or [repr(error)])[-1].removeprefix("Error: ")
        answer = {"error": f"cannot be read by Blender {bpy.app.version_string}: {cause}"}
    parent.join(0.05)  # Seconds: enough to notice a parent that is gone already.
    ENDING.acquire()
    (folder / "scene.json").write_text(json.dumps(answer), "ascii")
    os._exit(0)  # The `bpy` module can hang or crash on a normal exit.


if __name__ == "__main__":
    main()

"""gltfpack as a rival: its input at its best, and a search for its best settings."""

import hashlib
import os
import shutil
import subprocess

from panda3d import core as p3d

from benchmarks import glb
from benchmarks.levels import CHECKOUT
from trompe import TrompeError
from trompe.level import read_level
from trompe.studio.comparison.costs import TRIANGLES_PER_DRAW_CALL
from trompe.studio.comparison.rig import cull_by_default_bounds
from trompe.studio.materials import SceneLights
from trompe.studio.scenery import build_scenery

HALVINGS = 5
ERRORS = 0.1, 5e-5
"""The range of `-se` that is searched, as a share of a mesh's size. It ends within 27%."""
UNSIMPLIFIED = "-si 1"


class Unavailable(Exception):
    pass


def run(*arguments):
    folders = [str(CHECKOUT / "node_modules" / ".bin"), *os.get_exec_path()]
    program = shutil.which("gltfpack", path=os.pathsep.join(folders))
    if program is None:
        raise Unavailable("it is not installed")
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(" ".join(done.stderr.split())[:100] or "it crashed")
    return done.stdout.strip()


def bisect(accurate):
    """Calls `accurate(flags)` on ever better guesses at the coarsest flags for which it holds."""
    coarse, fine = ERRORS
    for _ in range(HALVINGS):
        error = (coarse * fine) ** 0.5
        # The ratio is out of reach, so that the error decides. -sp lets it cross seams.
        good = accurate(f"-si 0.001 -se {error:.2g} -sp")
        coarse, fine = (coarse, error) if good else (error, fine)
    if fine == ERRORS[1]:
        accurate(UNSIMPLIFIED)


def model(sample, lit, flags, subject):
    """Its output for these flags, batched as the level is."""
    folder = folder_for(sample, lit)
    source, packed = folder / "in.glb", folder / f"out{flags.replace(' ', '')}.glb"
    if not packed.exists():
        if not source.exists():
            _write_input(sample.file, source, lit)
        # Unquantized, since 14 bits across a whole level would cost it accuracy.
        run("-i", source, "-o", packed, "-noq", *flags.split())
    try:
        level = read_level(packed, up=subject.level.up)
    except TrompeError:  # No triangle is left.
        return p3d.NodePath("nothing")
    scenery = build_scenery(
        level,
        subject.far / 2,
        origin=subject.origin,
        lighting=SceneLights(exact=True) if lit else None,
        batch_triangles=TRIANGLES_PER_DRAW_CALL,
    )
    cull_by_default_bounds(scenery)
    return scenery


def folder_for(sample, lit):
    """What is kept there holds for as long as the level's bytes do."""
    digest = hashlib.sha256(sample.file.read_bytes()).hexdigest()[:8]
    folder = sample.work / f"gltfpack-{sample.name}-{digest}{'-lit' * lit}"
    folder.mkdir(exist_ok=True)
    return folder


def _write_input(level, path, lit):
    """Without what the look does not show, since every seam of an attribute holds gltfpack back."""
    try:
        document, binary = glb.read(level)
    except ValueError as error:
        raise Unavailable(error) from error
    materials = dict(enumerate(document.get("materials", [])))
    document["materials"] = [*materials.values(), {"doubleSided": False}, {"doubleSided": True}]
    for primitive in (each for mesh in document["meshes"] for each in mesh["primitives"]):
        attributes, material = primitive["attributes"], materials.get(primitive.get("material"), {})
        if lit or material.get("alphaMode", "OPAQUE") != "OPAQUE":
            unseen = {"TANGENT"} if lit else {"NORMAL", "TANGENT"}
        else:
            unseen = set(attributes) - {"POSITION"}
            primitive["material"] = len(materials) + material.get("doubleSided", False)
        primitive["attributes"] = {
            name: at for name, at in attributes.items() if name not in unseen
        }
    glb.write(document, binary, unwelded := path.with_stem("unwelded"))
    run("-i", unwelded, "-o", path, "-noq")  # Welded once, and not again in every run.

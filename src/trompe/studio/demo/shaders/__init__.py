"""The demo's shaders, in GLSL 1.20, which every desktop's default context speaks."""

import re
from importlib import resources

from panda3d import core as p3d


def load(vertex: str, fragment: str) -> p3d.Shader:
    stages = (f"#version 120\n{_text(name)}" for name in (f"{vertex}.vert", f"{fragment}.frag"))
    return p3d.Shader.make(p3d.Shader.SL_GLSL, *stages)


def _text(name: str) -> str:
    text = resources.files(__name__).joinpath(name).read_text(encoding="utf-8")
    return re.sub(r'#include "(.+)"', lambda match: _text(match[1]), text)

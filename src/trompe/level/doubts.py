"""What may spoil a bake although the level reads without fault."""

from trompe.level.model import Level

NAMES_SHOWN = 8


def doubts(level: Level) -> list[str]:
    return _cutouts(level)


def _cutouts(level: Level) -> list[str]:
    names = sorted({name for mesh in level.meshes for name in mesh.cutouts})
    if not names:
        return []
    listed = ", ".join(map(repr, names[:NAMES_SHOWN]))
    return [f"alpha cut-outs are taken as solid: {listed}"]

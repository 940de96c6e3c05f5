"""The settings of a horizon, and the shader inputs that carry them out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from panda3d import core as p3d

from trompe.runtime.backdrop import DEFAULT_FOG, FOG_RANGE, Gradient, Palette
from trompe.runtime.horizon.gloss import Gloss
from trompe.runtime.horizon.passes import Style
from trompe.runtime.horizon.shading import Fog, Host
from trompe.runtime.sights import Sight

Projection = Literal["clip", "shell"]
FogShape = Literal["planar", "radial"]
ColorSpace = Literal["linear", "srgb"]
DEFAULT_SEA = (0.1, 0.22, 0.32)
_NO_FOG = p3d.LVecBase4f(*DEFAULT_FOG, 1)
Air = tuple[p3d.LVecBase3f, Fog | None, Gradient | None]
"""The colour, the fog and the sky, which a game may change without the scene's state changing."""


@dataclass
class Look:
    projection: Projection = "clip"
    radius: float | None = None
    guard: float | None = None
    color: p3d.LVecBase4f | None = None
    haze: float = 0.0
    haze_color: p3d.LVecBase4f | None = None
    tinted: bool = False
    moving: bool = False
    """Whether there are moving models."""
    lit: bool = False
    color_space: ColorSpace | None = None
    """Of the level's colours as they reach the game's shader. None goes by the horizon's data."""
    fog_shape: FogShape | None = None
    sea: float | None = None
    sea_color: p3d.LVecBase4f = field(default_factory=lambda: p3d.LVecBase4f(*DEFAULT_SEA, 1))
    host: Host = field(default_factory=Host)
    gloss: Gloss = field(default_factory=Gloss)
    changes: int = 0

    def __setattr__(self, name: str, value: object) -> None:
        if name not in vars(self) or vars(self)[name] != value:
            vars(self).update({name: value, "changes": self.changes + 1})

    @property
    def layered(self) -> bool:
        """Whether instances differ in colour, so that their order matters."""
        return self.lit or self.haze > 0 or self.tinted

    @property
    def has_beacons(self) -> bool:
        """Whether tinted instances are drawn inside the far plane too, where fog would dim them."""
        return self.tinted and not self.lit

    @property
    def shaded(self) -> bool:
        """Whether anything is drawn under the scene's lights, or in its fog."""
        return self.lit or self.tinted or self.sea is not None

    def style(self, state: p3d.RenderState, shaded: bool) -> Style:
        shell, glossy = self.projection == "shell", self.gloss != Gloss()
        shading = self.host.shading(state, glossy) if shaded else None
        return Style(shell, self.layered, self.lit, self.sea_color[3] >= 1, shading)

    def start(self, near: float, far: float, overlap: float) -> float:
        """The depth at which silhouettes begin, or the shell's radius."""
        if self.projection == "shell":
            return 0.98 * far if self.radius is None else min(self.radius, 0.999 * far)
        # Overlap the real geometry, whose last stretch is lost if its depth rounds to the farthest.
        return far * (1 - min(max(overlap, far / near * 2**-23), 0.5))

    def color_in(self, fog: p3d.Fog | None) -> p3d.LVecBase3f:
        color = self.color if self.color is not None else fog.get_color() if fog else _NO_FOG
        return color.get_xyz()

    def air_reader(self, sight: Sight) -> Callable[[Palette | None], Air]:
        """It holds until a setting changes."""
        read_fog = self.host.fog_reader(sight) if self.shaded else None
        return lambda palette: (
            self.color_in(sight.fog),
            read_fog() if read_fog else None,
            self._sky_in(sight, palette) if self.haze else None,
        )

    def inputs(self, air: Air, start: float, far: float) -> dict[str, object]:
        """All of them: the engine refuses to draw if one is missing, used or not."""
        color, fog, sky = air
        fog, black = fog or self._assumed_fog(far), p3d.LVecBase3f()
        radial = fog.radial if self.fog_shape is None else self.fog_shape == "radial"
        return {
            **dict.fromkeys(["trompe_eye", "trompe_tint"], (0, 0, 0, 0)),
            **(sky or Gradient(black, black, black))._asdict(),
            "trompe_fade": (0, 0, 0),
            "trompe_start": start,
            "trompe_far": far,
            "trompe_color": (*color, 1),
            "trompe_haze": self.haze,
            "trompe_up": p3d.LVector3f.up(),
            "trompe_fog": fog[:4],
            "trompe_fog_shape": (float(radial), fog.strength),
            "trompe_gloss": tuple(self.gloss),
            "trompe_sea_color": self.sea_color,
        }

    def _assumed_fog(self, far: float) -> Fog:
        """Silhouettes take for granted that the game's own shaders fog all at the far plane."""
        return Fog() if self.lit else Fog.linear(FOG_RANGE[0] * far, FOG_RANGE[1] * far, True)

    def _sky_in(self, sight: Sight, palette: Palette | None) -> Gradient:
        """What haze fades toward."""
        if palette and self.haze_color is None:
            return palette.gradient(sight.fog)
        flat = (background_of(sight.region) if self.haze_color is None else self.haze_color).xyz
        return Gradient(flat, flat, flat)


def background_of(region: p3d.DisplayRegion) -> p3d.LVecBase4f:
    return (region if region.get_clear_color_active() else region.get_window()).get_clear_color()

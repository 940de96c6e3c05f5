"""A small panel over the picture: what is on show, frame time, triangles and keys."""

import statistics
import time
from collections.abc import Sequence

from direct.showbase.ShowBase import ShowBase
from panda3d import core as p3d

from trompe.studio.counting import drawn_by
from trompe.studio.window import Node

REFRESH_SECONDS, MESSAGE_SECONDS = 0.4, 4.0
TEXT_SIZE, MARGIN, PADDING = 16, 12, 10
"""In pixels."""
BRIGHT, SOFT, ACCENT = (1, 1, 1, 1), (0.8, 0.84, 0.9, 1), (1, 0.8, 0.45, 1)


class Overlay:
    """`keys` are pairs of a key and what it does; Tab folds them away. `root` hides it all."""

    def __init__(self, base: ShowBase, keys: Sequence[tuple[str, str]]) -> None:
        self._base = base
        self.root = base.pixel2d.attach_new_node("overlay")
        self.root.set_scale(TEXT_SIZE)
        card = p3d.CardMaker("panel")
        card.set_frame(0, 1, -1, 0)
        card.set_color(0.04, 0.06, 0.1, 0.7)
        self._panel = self.root.attach_new_node(card.generate())
        self._panel.set_transparency(p3d.TransparencyAttrib.M_alpha)
        self._texts = self.root.attach_new_node("texts")
        self._status = _text(self._texts, BRIGHT)
        self._figures = _text(self._texts, ACCENT)
        self._keys, self._meanings = _text(self._texts, BRIGHT), _text(self._texts, SOFT)
        self._message = _text(self.root, BRIGHT)
        self._message.node().set_card_color(0.04, 0.06, 0.1, 0.7)
        self._message.node().set_card_as_margin(PADDING / TEXT_SIZE, PADDING / TEXT_SIZE, 0.3, 0.3)
        self._listed = [*keys, ("Tab", "hide these keys")]
        self._folded = False
        self._frames: list[float] = []
        self._began = self._refreshed = self._said = time.perf_counter()
        self._lay_out()
        base.accept("tab", self._fold)
        base.task_mgr.add(self._begin_frame, "overlay-begin", sort=-100)
        base.task_mgr.add(self._end_frame, "overlay-end", sort=55)  # The engine draws at 50.

    def set_status(self, text: str) -> None:
        """What is on show. Frame times start afresh."""
        self._status.node().set_text(text)
        self._frames.clear()
        self._lay_out()

    def say(self, text: str) -> None:
        """Shown above the panel for a few seconds."""
        self._message.node().set_text(text)
        self._said = time.perf_counter()
        self._lay_out()

    def _fold(self) -> None:
        self._folded = not self._folded
        self._lay_out()

    def _begin_frame(self, task: p3d.PythonTask) -> int:
        self._began = time.perf_counter()
        return task.DS_cont

    def _end_frame(self, task: p3d.PythonTask) -> int:
        now = time.perf_counter()
        self._frames.append(now - self._began)
        if now - self._refreshed > REFRESH_SECONDS:
            triangles = drawn_by(self._base.cam).triangles
            milliseconds = 1000 * statistics.median(self._frames)
            self._figures.node().set_text(f"{milliseconds:.1f} ms    {triangles:,} triangles")
            self._refreshed, self._frames = now, []
            if now - self._said > MESSAGE_SECONDS:
                self._message.node().clear_text()
            self._lay_out()
        return task.DS_cont

    def _lay_out(self) -> None:
        listed = [("Tab", "keys")] if self._folded else self._listed
        self._keys.node().set_text("\n".join(key for key, _ in listed))
        self._meanings.node().set_text("\n".join(meaning for _, meaning in listed))
        line, padding = self._status.node().get_line_height(), PADDING / TEXT_SIZE
        self._figures.set_z(-_size(self._status)[1])
        self._keys.set_z(self._figures.get_z() - 1.5 * line)
        self._meanings.set_pos(_size(self._keys)[0] + 1, 0, self._keys.get_z())
        texts = (self._status, self._figures, self._meanings)
        # In whole steps, so that the panel does not twitch with every figure.
        width = max(text.get_x() + _size(text)[0] for text in texts) // 1 + 1
        height = _size(self._keys)[1] - self._keys.get_z()
        self._panel.set_pos(-padding, 0, 0.8 + padding)
        self._panel.set_scale(width + 2 * padding, 1, height + 2 * padding)
        self._message.set_z(_size(self._message)[1] + 2 * padding)
        # At the bottom, clear of the skyline.
        top = self._base.get_size()[1] - MARGIN - PADDING - (height - 0.8) * TEXT_SIZE
        self.root.set_pos(MARGIN + PADDING, 0, -top)


def _size(text: "p3d.NodePath[p3d.TextNode]") -> tuple[float, float]:
    node = text.node()
    # Panda3D leaves the size of a text that has always been empty uninitialised.
    return (node.get_width(), node.get_height()) if node.get_text() else (0, 0)


def _text(parent: Node, color: tuple[float, ...]) -> "p3d.NodePath[p3d.TextNode]":
    node = p3d.TextNode("text")
    node.set_text_color(p3d.LColor(*color))
    return parent.attach_new_node(node)

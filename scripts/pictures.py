"""Draw the README's pictures from the demo: `make pictures`."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trompe.cli.progress import progress_bar
from trompe.studio import window
from trompe.studio.demo.island import LOOKOUT, Island, build_and_bake, in_corridor
from trompe.studio.demo.joke import FALL_SECONDS, FALLS_AFTER, RECOIL_SECONDS
from trompe.studio.demo.pictures import photograph
from trompe.studio.world import corridor

STAGE = (2400, 1350)
STILL, STILL_ROWS = (1600, 900), slice(122, 820)
FILM, FRAMES_PER_SECOND = (640, 360), 20
MOST_BYTES = 3_000_000


def before_and_after(island: Island) -> Image.Image:
    island.player.place(*LOOKOUT)
    halves = []
    for picture, label in (
        ("short", f"A far plane at {island.far:g} m"),
        ("horizon", "The same far plane, with trompe"),
    ):
        island.show(picture)
        halves.append(labelled(photograph(island, STILL)[STILL_ROWS], label))
    gap = np.full((10, STILL[0], 3), 255, np.uint8)
    return Image.fromarray(np.vstack([halves[0], gap, halves[1]]))


def labelled(pixels: window.Picture, label: str) -> window.Picture:
    image = Image.fromarray(pixels)
    pen, font = ImageDraw.Draw(image, "RGBA"), ImageFont.load_default(36)
    right = 76 + pen.textlength(label, font)
    pen.rounded_rectangle((28, 28, right, 92), 32, (40, 24, 62, 200))
    pen.text((52, 60), label, "white", font, anchor="lm")
    return np.asarray(image)


def act_the_joke(island: Island) -> Iterator[None]:
    """Play the player's part, pausing at each frame. The bump is a real collision."""
    player, joke, step = island.player, island.joke, 1 / FRAMES_PER_SECOND
    player.place(*in_corridor(0, corridor.DOORWAYS[1] - 5.5, pitch=5))
    for frame in range(10 * FRAMES_PER_SECOND):
        player.move(step, ahead=min(0.1 * frame, 1.5))
        island.advance(step)
        yield
        if joke.since_bump is not None:
            break
    else:
        raise SystemExit("the player ran through the doorway")

    aside_from, aside_for = RECOIL_SECONDS, FALLS_AFTER - RECOIL_SECONDS - 0.6
    start = None
    while joke.since_bump < FALLS_AFTER + FALL_SECONDS + 0.6:
        island.advance(step)
        if joke.since_bump > aside_from:
            start = start or (island.base.camera.get_pos(), island.base.camera.get_h())
            share = min((joke.since_bump - aside_from) / aside_for, 1)
            share *= share * (3 - 2 * share)
            end = in_corridor(-4.4, corridor.TRICK_DOORWAY - 6.4, -24)
            eye = (1 - share) * np.array(start[0]) + share * np.array(end.eye)
            player.place(eye, (1 - share) * start[1] + share * end.heading, 5)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    still, film = folder / "horizon.jpg", folder / "wall.webp"

    base = window.open_stage(STAGE)
    with progress_bar() as progress:
        island = Island(base, *build_and_bake(progress))
        progress("Drawing the still", 0, 1)
        before_and_after(island).save(still, quality=90, subsampling=0, optimize=True)
        progress("Filming", 0, 1)
        first, *rest = [Image.fromarray(photograph(island, FILM)) for _ in act_the_joke(island)]
    durations = [700, *[1000 // FRAMES_PER_SECOND] * (len(rest) - 1), 1200]
    first.save(film, save_all=True, append_images=rest, duration=durations, loop=0, quality=75)

    size = still.stat().st_size + film.stat().st_size
    print(f"Wrote {still} and {film}: {size / 1e6:.2f} MB")
    if size > MOST_BYTES:
        raise SystemExit(f"that is over {MOST_BYTES / 1e6:g} MB")


if __name__ == "__main__":
    main()

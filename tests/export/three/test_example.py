"""The exported page, as a visitor uses it."""

import contextlib
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from http.client import HTTPConnection

import numpy as np
import pytest
from export.browser import browsing
from export.three_stage import MODULES

from trompe.cli import main
from trompe.export import three
from trompe.export.delivery import deliver


@pytest.fixture
def example(browser_page, folder):
    """The page, on a small touch screen.

    It has a browser of its own: once a page has had two fingers on it, the next gets no touches.
    """
    with browsing(folder) as page:
        screen = {"width": 400, "height": 260, "deviceScaleFactor": 1, "mobile": True}
        page.send("Emulation.setDeviceMetricsOverride", **screen)
        page.send("Emulation.setTouchEmulationEnabled", enabled=True, maxTouchPoints=2)
        page.open("index.html")
        wait_for(page, "Walk through")
        yield page
        assert not page.complaints


def wait_for(page, words):
    page.run(
        """const end = performance.now() + 60000;
        while (!document.body.innerText.includes(words)) {
          if (performance.now() > end) throw Error(`no ${words} in: ${document.body.innerText}`);
          await new Promise(requestAnimationFrame);
        }
        await new Promise(requestAnimationFrame);""",
        words=words,
    )


def middle_of(page, selector):
    x, y = page.run(
        """const { x, y, width, height } = document.querySelector(selector).getBoundingClientRect();
        return [x + width / 2, y + height / 2];""",
        selector=selector,
    )
    return {"x": x, "y": y}


def touch(page, kind, *points):
    page.send("Input.dispatchTouchEvent", type=f"touch{kind}", touchPoints=points)


@pytest.mark.three
def test_it_paints_its_wall_as_a_thumb_walks(example):
    stick = middle_of(example, "#stick")
    touch(example, "Start", stick)
    touch(example, "Move", {**stick, "y": stick["y"] - 60})
    wait_for(example, "Step aside")
    assert "Push the stick" in example.run("return document.body.innerText")
    thumb, finger = (
        {**stick, "y": stick["y"] - 60, "id": 0},
        {**middle_of(example, "#look"), "id": 1},
    )
    touch(example, "Start", thumb, finger)
    touch(example, "End", finger)
    wait_for(example, "flat")
    touch(example, "End")
    touch(example, "Start", finger)
    touch(example, "End")
    wait_for(example, "off")


@pytest.mark.three
def test_taps_drags_and_keys(example):
    def changed_by(*touches, until):
        before = example.screenshot()
        for each in touches:
            touch(example, *each)
        wait_for(example, until)
        return (example.screenshot() != before)[110:, :230].any(axis=2).mean()  # Not the text.

    assert changed_by(("Start", middle_of(example, "#look")), ("End",), until="flat") > 0.02
    drag = [("Start", {"x": 200, "y": 100}), ("Move", {"x": 290, "y": 100}), ("End",)]
    assert changed_by(*drag, until="flat") > 0.3
    for code, until in [("KeyH", "off"), ("KeyR", "off"), ("ArrowUp", "painted wall")]:
        example.send("Input.dispatchKeyEvent", type="keyDown", code=code)
        wait_for(example, until)
        example.send("Input.dispatchKeyEvent", type="keyUp", code=code)


@pytest.mark.three
def test_turning_a_phone_and_back_keeps_the_scale(example):
    for width, height in [(260, 560), (560, 260), (260, 560)]:
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": True}
        example.send("Emulation.setDeviceMetricsOverride", **screen)
        example.screenshot()
        wait_for(example, "Walk through")
        sizes = "[visualViewport.scale, innerWidth, document.querySelector('canvas').width]"
        assert example.run(f"return {sizes}") == [1, width, width]


@pytest.mark.three
def test_the_player_stays_above_the_ground(page):
    heights = page.run(
        """const { Controls } = await import('./example/controls.js');
        const camera = new THREE.PerspectiveCamera().translateY(9);
        const [canvas, stick] = ['canvas', 'div'].map((tag) => document.createElement(tag));
        const controls =
          new Controls(camera, canvas, stick, { speed: 2, groundAt: ({ z }) => -z / 2 });
        for (const code of ['KeyQ', 'ArrowUp', 'ShiftRight']) {
          dispatchEvent(new KeyboardEvent('keydown', { code }));
        }
        for (let frame = 0; frame < 60; frame++) controls.update(0.1);
        dispatchEvent(new Event('blur'));
        return [camera.position.y + camera.position.z / 2, -camera.position.z];"""
    )
    assert heights[0] == pytest.approx(1.1)
    assert heights[1] > 60


@pytest.mark.three
@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ("horizon.bin", "cannot load horizon.bin"),
        ("node_modules", "npm install"),
        (None, "no WebGL"),
    ],
)
def test_it_says_why_it_cannot_start(small_baked, tmp_path, broken, cause):
    deliver(three.files(small_baked), tmp_path)
    (tmp_path / "node_modules").symlink_to(MODULES)
    with browsing(tmp_path) as page:
        if broken:
            (tmp_path / broken).unlink()
        else:
            source = "HTMLCanvasElement.prototype.getContext = () => null"
            page.send("Page.addScriptToEvaluateOnNewDocument", source=source)
        page.open("index.html")
        wait_for(page, cause)
        text = page.run("return document.body.innerText")
    assert "Loading" not in text
    assert ("npm install" in text) == (broken == "node_modules")


@pytest.mark.three
def test_the_endless_city_with_no_kit_and_with_the_one_that_it_exports(example, folder):
    def far_city(address):
        example.open(address)
        wait_for(example, "draw calls")
        shown = example.screenshot()
        example.send("Input.dispatchKeyEvent", type="keyDown", code="KeyH")
        wait_for(example, "off")
        return (np.abs(example.screenshot() - shown)[135:190].max(axis=2) > 12).mean()

    assert far_city("endless.html") > 0.3
    example.send("Page.setDownloadBehavior", behavior="allow", downloadPath=str(folder))
    example.send("Input.dispatchKeyEvent", type="keyDown", code="KeyK")
    wait_for(example, "trompe bake")
    command = example.run("return document.body.innerText.match(/“trompe (.*)”/)[1]")
    example.run("await new Promise((done) => setTimeout(done, 2000))")
    with contextlib.chdir(folder):
        assert not main(command.split())
    assert far_city("endless.html?kit=kit.glb") > 0.3


def test_its_server_sends_modules_as_javascript(small_baked, tmp_path):
    deliver(three.files(small_baked), tmp_path)
    command = [sys.executable, tmp_path / "serve.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            connection = HTTPConnection("127.0.0.1", int(server.stdout.readline().split(":")[-1]))
            connection.request("GET", "/example/main.js")
            answer = connection.getresponse()
            assert (answer.status, answer.getheader("Content-Type")) == (200, "text/javascript")
        finally:
            server.terminate()


def test_level_name_stays_text(small_baked):
    name = '</title><script>alert("城")</script> & {{level}}.glb'
    texts = []
    parser = HTMLParser()
    parser.handle_data = texts.append
    parser.feed(three.files(replace(small_baked, level_name=name))["index.html"].decode())
    assert name in texts
    assert f"trompe: {name}" in texts

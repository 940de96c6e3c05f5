"""The npm package in a fresh Vite project, set up by the steps of its README."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from export import proof, three_stage
from export.browser import browsing, picture_of
from export.three_stage import MODULES, OVERLOOK, SIZE, assert_true_horizon, look, set_up
from programs import need

import trompe
from trompe.export import three

pytestmark = pytest.mark.three

README = three.addon()["trompe/README.md"].decode()
QUICK_START = README.split("\n## ")[1]
PINNED = json.loads((MODULES.parent / "package.json").read_text())["devDependencies"]
PACKAGES = [f"{name}@{PINNED[name]}" for name in ("three", "@types/three")]
PACKAGES += ["vite@8.4.6", "@react-three/fiber@9.8.2", "react@19.3.1", "react-dom@19.3.1"]
PACKAGES += ["@types/react@19.3.4"]
OLDEST = dict(zip(["plain", "webgpu"], re.findall(r"r(\d+) or later", README), strict=True))
PACKAGES += [f"three-{name}@npm:three@0.{release}.0" for name, release in OLDEST.items()]

GAME = """
    import * as THREE from 'three';
    import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

    const renderer = new THREE.WebGLRenderer();
    renderer.setSize(480, 270);
    const [scene, camera] = [new THREE.Scene(), new THREE.PerspectiveCamera(60, 16 / 9, 0.2)];
    camera.position.set(0.3, 8, 0.2);
    scene.add((await new GLTFLoader().loadAsync('/level.glb')).scene);
    STEPS
    do {
      await new Promise(requestAnimationFrame);
      renderer.render(scene, camera);
    } while (horizon.pending); // Coarse tiles stand in for the first frames.
    window.pictures = [[false, 100], [true, 100], [false, 1e5]].map(([visible, far]) => {
      horizon.visible = visible;
      Object.assign(camera, { far }).updateProjectionMatrix();
      renderer.render(scene, camera);
      return renderer.domElement.toDataURL();
    });"""
REACT = """
    import { StrictMode } from 'react';
    import { createRoot } from 'react-dom/client';
    import { useThree } from '@react-three/fiber';
    import { Game } from './game.tsx';

    const Spy = () => void (window.state = useThree());
    console.log = (words) => (window.said = words);
    window.root = createRoot(document.getElementById('app'));
    root.render(<StrictMode><Game><Spy /></Game></StrictMode>);"""


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def shell(script, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    quiet = {"npm_config_audit": "false", "npm_config_prefer_offline": "true"}
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=folder,
        env={**os.environ, **quiet, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def wait_for(page, expression):
    return page.run(
        f"""while (!({expression})) {{
          if (performance.now() > 200000) throw new Error('timed out');
          await new Promise((done) => setTimeout(done, 50));
        }}
        return {expression};"""
    )


@contextmanager
def dev_server(project):
    """Its address."""
    command = [need("node"), "node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", "0"]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command, cwd=project, env={**os.environ, "NO_COLOR": "1"}, **options
    ) as vite:
        try:
            yield next(
                found[0] for line in vite.stdout if (found := re.search(r"http://\S+", line))
            )
        finally:
            vite.terminate()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """After the quick start's commands."""
    need("npm")
    project = tmp_path_factory.mktemp("vite") / "game"
    shell("npm create -y vite@9.4.1 game -- --template vanilla --no-interactive", project.parent)
    shell(f"npm install {' '.join(PACKAGES)}", project)
    proof.write_small_level(project / "public/level.glb")
    shell("\n".join(blocks(QUICK_START, "sh")), project)
    return project


@pytest.fixture(scope="module")
def packed(project, small_level):
    """A second project, which has the tarball and not the sources. It is built into dist/."""
    other = project.with_name("packed")
    shutil.copytree(project, other, symlinks=True)
    shell("npm uninstall trompe; npm install ./$(npm pack ./trompe); rm -r trompe", other)
    assert not (other / "node_modules/trompe").is_symlink()

    shutil.copy(other / "public/level.horizon.glb", other / "public/horizon.bin")
    proof.write_true_level(small_level, other / "public/level.glb")
    shutil.copy(Path(three_stage.__file__).with_suffix(".js"), other)
    (other / "public/stage.html").write_text("<title>stage</title>")
    [game] = blocks(README, "jsx")
    game = game.replace("{ children }", "{ children }: { children?: React.ReactNode }")
    (other / "game.tsx").write_text(game)
    (other / "react.jsx").write_text(REACT)
    (other / "index.html").write_text(
        '<div id="app" style="width: 480px; height: 270px"></div>'
        '<script type="module" src="react.jsx"></script>'
    )
    entries = {"input": ["index.html", "three_stage.js"], "output": {"entryFileNames": "[name].js"}}
    settings = {"build": {"rollupOptions": entries}}
    (other / "vite.config.js").write_text(f"export default {json.dumps(settings)};")
    shell("npm run build", other)
    return other


def test_the_quick_start(project):
    assert 0 < len(re.findall(r"^\d+\. ", QUICK_START, re.M)) <= 5
    # The export runs too, and only its download is kept from the disk.
    steps = "HTMLAnchorElement.prototype.click = function () { window.saved = this.download; };"
    steps += "".join(blocks(QUICK_START, "js"))
    (project / "src/main.js").write_text(GAME.replace("STEPS", steps))
    shell("npm run build", project)
    with browsing(project / "dist") as page, dev_server(project) as address:
        for url in ("index.html", address):
            page.open(url)
            assert_true_horizon([[*map(picture_of, wait_for(page, "window.pictures"))]])
            assert page.run("return window.saved") == "level.glb"
        assert not page.complaints


def assert_both_tricks(page, pipeline):
    set_up(page, SIZE, pipeline)
    look(page, OVERLOOK)
    assert_true_horizon([three_stage.three_ways(page)[0]])
    assert three_stage.doorway_figures(page)["changed_pct"] <= 0.1


def test_the_tarball_under_each_renderer(packed):
    with browsing(packed / "dist") as page:
        page.open("stage.html")
        for pipeline in ("plain", "webgpu", "fallback"):
            assert_both_tricks(page, pipeline)
        assert not page.complaints


def test_the_tarball_s_types(packed):
    (packed / "use.ts").write_text(
        """import { Horizon } from 'trompe';
        import { PaintedWall } from 'trompe/webgpu';
        import type { HorizonProps } from 'trompe/react/webgpu';
        export const classes = [Horizon.load, PaintedWall.prototype.paintFrom];
        // @ts-expect-error
        export const props: HorizonProps = { url: 'city.horizon.glb', haze: 'thick' };"""
    )
    options = "--noEmit --strict --skipLibCheck --jsx react-jsx --module preserve --target es2022"
    shell(f"{MODULES}/.bin/tsc {options} use.ts game.tsx", packed)


@pytest.mark.parametrize("server", ["build", "dev"])
def test_the_react_components(packed, server):
    # StrictMode mounts everything twice, but only under the dev server.
    with browsing(packed / "dist") as page, dev_server(packed) as address:
        page.open(address if server == "dev" else "index.html")
        wait_for(page, "!!window.state?.scene.getObjectByName('trompe horizon')")
        page.run("await state.scene.getObjectByName('horizon').prepare(state.camera)")
        wait_for(page, "!state.scene.getObjectByName('horizon').pending")
        draw = "state.gl.render(state.scene, state.camera); return state.gl.domElement.toDataURL()"
        assert page.run("return window.said") is None
        page.run("state.camera.position.set(0.3, 2.5, 4); state.camera.rotation.set(0, 0, 0)")
        assert wait_for(page, "window.said") == "meep meep"
        painted = picture_of(page.run(draw))
        doorway, count = page.run(
            """const { scene } = state;
            scene.getObjectByName('trompe picture').parent.visible = false;
            return [(() => {DRAW})(), scene.getObjectsByProperty('name', 'horizon').length];
            """.replace("DRAW", draw)
        )
        assert count == 1
        assert (np.abs(picture_of(doorway) - painted).max(axis=2) > 2).sum() <= 10
        assert 0.1 < (painted == (0xB0, 0xD9, 0xFF)).all(axis=2).mean() < 0.9
        assert len(np.unique(painted.reshape(-1, 3), axis=0)) > 20, "haze has many shades"
        # The part stands above the hills, in the middle of the picture.
        keep = "state.camera.position.set(0.3, 150, 4);" + draw
        assert (picture_of(page.run(keep))[135, 240] != (0xB0, 0xD9, 0xFF)).any()
        assert (picture_of(page.run(keep))[135, 280] == (0xB0, 0xD9, 0xFF)).all()
        page.run("root.unmount()")
        wait_for(page, "!state.scene.getObjectByName('horizon')")
        assert not [each for each in page.complaints if "THREE.Clock" not in each]  # Fiber's own.


@pytest.mark.parametrize("pipeline", [*OLDEST, "fallback"])
def test_the_oldest_three_js_that_the_readme_names(project, small_level, tmp_path, pipeline):
    peers = json.loads(three.addon()["trompe/package.json"])["peerDependencies"]
    assert peers["three"] == f">=0.{OLDEST['plain']}.0"
    renderer = "plain" if pipeline == "plain" else "webgpu"
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/three").symlink_to(project / f"node_modules/three-{renderer}")
    grey = {"pbrMetallicRoughness": {"baseColorFactor": [0.216, 0.216, 0.216, 1]}}
    level = proof.write_small_level(tmp_path / "grey.glb", [grey] * 3)
    baked = trompe.bake(level, distance=proof.SMALL_FAR, lit=True)
    with three_stage.staged(small_level, baked, tmp_path / "page", tmp_path / "modules") as page:
        assert_both_tricks(page, pipeline)
        assert page.run("return THREE.REVISION") == OLDEST[renderer]
        page.run("stage.horizon.haze = 0.5; stage.horizon.tint('tower1*', 'lime')")
        assert three_stage.doorway_figures(page)["changed_pct"] <= 0.1
        page.run(
            """Object.assign(stage.horizon, { haze: 0, lit: true }).tint('*', null);
            stage.level.material = new THREE.MeshStandardMaterial(
              { color: 0x808080, side: THREE.DoubleSide, flatShading: true });
            stage.scene.fog.far = 1200;"""
        )
        (short, trick, truth), _ = three_stage.three_ways(page)
        assert np.abs(trick - truth)[(short != truth).any(axis=2)].mean() <= 1.5
        assert three_stage.doorway_figures(page)["changed_pct"] <= 0.1
        assert not page.complaints

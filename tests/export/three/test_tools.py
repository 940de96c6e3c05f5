"""exportLevel and checkHorizon, on scenes that are built in code."""

import base64
import json
import subprocess

import numpy as np
import pytest
from export.browser import picture_of
from export.three_stage import MODULES, three_ways, under
from programs import need

import trompe
from trompe.level import read_level

BOTH = under("plain", slow="webgpu fallback")
EMPTY = """
    const { scene, camera, renderer } = stage;
    stage.level.removeFromParent();
    stage.horizon.removeFromParent();
    const level = (stage.level = new THREE.Group());
    scene.add(level).fog.far = 2000;
    const add = (geometry, material, x = 0, y = 0, z = 0, name = '') => {
      const mesh = Object.assign(new THREE.Mesh(geometry, material), { name });
      mesh.position.set(x, y, z);
      level.add(mesh);
      return mesh;
    };
    const cube = new THREE.BoxGeometry(10, 10, 10);
    const matt = (paint) => new THREE.MeshStandardMaterial(paint);
    const quarters = (...colors) => {
      const texels = Uint8Array.from(colors.flatMap((hex) => [hex >> 16, hex >> 8, hex, 255]));
      return Object.assign(new THREE.DataTexture(texels, 2, 2), { colorSpace: 'srgb',
        needsUpdate: true });
    };
"""
GLSL_TERRAIN = """
    const terrain = matt({ flatShading: true });
    terrain.onBeforeCompile = (shader) => {
      shader.uniforms.snowLine = { value: 0 };
      terrain.userData.shader = shader;
      shader.vertexShader = shader.vertexShader
        .replace('void main', 'varying vec3 place; $&').replace('#include <begin_vertex>', `$&
        place = (modelMatrix * vec4(position, 1.0)).xyz;
        transformed.y = place.y = 25.0 * sin(place.x / 70.0) * cos(place.z / 90.0) - 20.0;`);
      shader.fragmentShader = shader.fragmentShader
        .replace('void main', 'varying vec3 place; uniform float snowLine; $&')
        .replace('#include <color_fragment>', `
          diffuseColor.rgb =
            mix(vec3(0.05, 0.3, 0.02), vec3(0.5, 0.3, 0.1), smoothstep(-9.0, 9.0,
              place.y - snowLine));
          totalEmissiveRadiance =
            vec3(1.5, 0.1, 0.0) * (1.0 - smoothstep(-44.0, -36.0, place.y));`);
    };
    const afterAFrame = () => (terrain.userData.shader.uniforms.snowLine.value = -15);
"""
TSL_TERRAIN = """
    const { mix, modelWorldMatrix, positionGeometry, positionWorld, vec3, vec4 } =
      await import('three/tsl');
    const terrain =
      new (await import('three/webgpu')).MeshStandardNodeMaterial({ flatShading: true });
    const place = modelWorldMatrix.mul(vec4(positionGeometry, 1));
    const height = place.x.div(70).sin().mul(place.z.div(90).cos()).mul(25).sub(20);
    terrain.positionNode = vec3(positionGeometry.x, height, positionGeometry.z);
    terrain.colorNode =
      mix(vec3(0.05, 0.3, 0.02), vec3(0.5, 0.3, 0.1), positionWorld.y.smoothstep(-24, -6));
    terrain.emissiveNode = vec3(1.5, 0.1, 0).mul(positionWorld.y.smoothstep(-44, -36).oneMinus());
    const afterAFrame = () => {};
"""


def exported(page, folder, script, options="frames: 0"):
    """The level's path, and the (name, reason) of all that was left out."""
    content, left_out = page.run(
        EMPTY
        + script
        + f""";const bytes = await exportLevel(scene, renderer, {{ resolution: 512, {options} }});
        return [bytes.toBase64(), bytes.leftOut.map(({{ name, reason }}) => [name, reason])];"""
    )
    path = folder / "exported.glb"
    path.write_bytes(base64.b64decode(content))
    return path, dict(left_out)


def baked_error(page, path, shading="standard"):
    """Out of 255, beyond the far plane."""
    name = f"exported{path.stat().st_mtime_ns}.horizon.glb"
    trompe.bake(path, distance=100, lit=True).save(path.with_name(name))
    page.run("await stage.swap(name, { lit: true, shading })", name=name, shading=shading)
    (short, trick, truth), _ = three_ways(page)
    beyond = (short != truth).any(axis=2)
    assert beyond.sum() > 3000
    return np.abs(trick - truth)[beyond].mean()


def names_in(path):
    level = read_level(path)
    return sorted(level.nearest_name(at) for at in range(len(level.mesh_of)))


@BOTH
def test_a_splat_terrain_bakes_as_its_shader_draws_it(page, folder):
    nodes = page.run("return !!stage.renderer.isWebGPURenderer")
    path, _ = exported(
        page,
        folder,
        (TSL_TERRAIN if nodes else GLSL_TERRAIN)
        + """const chunk = new THREE.PlaneGeometry(300, 300, 16, 16).rotateX(-Math.PI / 2);
        for (const x of [-50, 250]) add(chunk, terrain, x, 0, 200).frustumCulled = false;
        camera.position.y = 60;
        stage.draw();
        afterAFrame();
        window.terrain = terrain;
        window.before = stage.picture();""",
    )
    assert page.run("return stage.picture() === before")
    assert baked_error(page, path) <= 3
    check = page.run(
        "return checkHorizon(stage.scene, stage.renderer, stage.camera, stage.horizon)"
    )
    assert check["passed"]
    assert check["error"] < 3 < 30 < check["errorWithout"]
    assert nodes or page.run(
        """stage.setFar(1000);
        const before = stage.picture();
        terrain.userData.shader.uniforms.snowLine.value = -99;
        return stage.picture() !== before;"""
    ), "the game still steers its own shader"


@under(slow="plain aces composer")
def test_a_shader_material_keeps_the_colour_that_it_shows(page, folder):
    path, _ = exported(
        page,
        folder,
        """const material = new THREE.ShaderMaterial({
          vertexShader: `varying vec2 place;
            void main() { place = uv;
            gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1); }`,
          fragmentShader: `varying vec2 place;
            void main() {
              if (length(place - 0.5) < 0.2) discard;
              gl_FragColor = vec4(0.2 + 0.6 * place, 0.2, 1);
            }`,
        });
        scene.fog = null;
        add(new THREE.PlaneGeometry(200, 120), material, 70, 10, 200).rotateY(3);
        setTimeout(() => stage.draw());""",
        "frames: 3",
    )
    assert baked_error(page, path) <= 5


@BOTH
def test_plain_materials_instances_batches_and_lods_bake_as_drawn(page, folder):
    path, left_out = exported(
        page,
        folder,
        """const map = quarters(0xff0000, 0x00ff00, 0xffff00, 0x804000);
        map.wrapS = THREE.RepeatWrapping;
        map.offset.x = 0.5;
        add(cube, matt({ map }), 0, 20, 160, 'textured').scale.set(5, 5, -5);
        const glow = { color: 0, emissive: 0xffffff, emissiveMap: map, emissiveIntensity: 0.2 };
        add(cube, new THREE.MeshPhongMaterial(glow), 60, 20, 160).scale.setScalar(5);
        const copies = new THREE.InstancedMesh(cube, matt(), 4);
        const batch = new THREE.BatchedMesh(4, 200, 400, matt());
        const shapes =
          [cube, new THREE.BoxGeometry(5, 14, 5)].map((each) => batch.addGeometry(each));
        for (let at = 0; at < 4; at++) {
          batch.addInstance(shapes[at % 2]);
          for (const [many, y] of [[copies, -30], [batch, 70]]) {
            many.setMatrixAt(at, new THREE.Matrix4().makeScale(3, 3, 3).setPosition(40 * at, y,
              160));
            many.setColorAt(at, new THREE.Color(at / 4, 0.5, 0));
          }
        }
        batch.setVisibleAt(3, false);
        const lod = new THREE.LOD().addLevel(add(cube, matt({ color: 0xff8000 }), 0, 0, 0, 'fine'));
        lod.addLevel(add(new THREE.SphereGeometry(30), matt(), 0, 0, 0, 'coarse'), 1e6);
        lod.position.set(110, 20, 160);
        level.add(Object.assign(new THREE.Group(), { name: 'town' }).add(copies, batch, lod));""",
    )
    assert left_out == {}
    assert names_in(path) == ["fine", "mesh_0", *["mesh_1"] * 4, *["mesh_2"] * 3, "textured"]
    assert baked_error(page, path) <= 5
    page.run("for (const name of ['town', 'mesh_0']) stage.horizon.tint(name, 'red')")
    script = """require('gltf-validator').validateBytes(require('fs').readFileSync(process.argv[1]))
        .then(({ issues }) => console.log(JSON.stringify(issues)))"""
    command = [need("node"), "-e", script, path]
    issues = json.loads(subprocess.run(command, cwd=MODULES.parent, capture_output=True).stdout)
    assert issues["numErrors"] == 0, issues["messages"]


@BOTH
def test_a_reflection_dims_colour_and_emission_as_in_the_game(page, folder):
    path, _ = exported(
        page,
        folder,
        """const paint = Object.assign(new OffscreenCanvas(128, 64).getContext('2d'),
          { fillStyle: '#806020' });
        paint.fillRect(0, 0, 128, 64);
        const envMap =
          new THREE.CanvasTexture(paint.canvas, THREE.EquirectangularReflectionMapping);
        const specularMap = quarters(0xffffff, 0, 0xffffff, 0);
        const emissiveMap = quarters(0xff8000, 0xff0000, 0x00ff00, 0);
        [{}, { specularMap }, { specularMap, emissiveMap }].forEach((maps, at) => {
          const paint = { color: 0x808000, emissive: 0xc0c000, envMap, reflectivity: 0.9, ...maps };
          add(cube, new THREE.MeshLambertMaterial(paint), 55 * at, 20, 160).scale.setScalar(5);
        });""",
    )
    assert baked_error(page, path, "lambert") <= 5


@BOTH
def test_a_sign_keeps_its_light_and_takes_no_fog_if_its_material_takes_none(page, folder):
    path, _ = exported(
        page,
        folder,
        """scene.fog.far = 300;
        scene.background.set(0);
        const glow = { color: 0x206020, emissive: 0xa00000, blending: THREE.AdditiveBlending };
        const emissiveMap = quarters(0xffffff, 0xff8080, 0xff8080, 0xffffff);
        const plate = new THREE.PlaneGeometry(50, 50).rotateY(Math.PI);
        add(plate, matt({ ...glow, emissiveMap, fog: false }), 0, 40, 160, 'sign');
        const sides = [false, true, false, true, true, false].map((fog) => matt({ fog }));
        add(cube, sides, 90, 30, 160, 'shop').scale.setScalar(5);""",
        "frames: 0, filter: () => true",
    )
    assert set(names_in(path)) == {"shop", "sign"}
    assert baked_error(page, path) <= 5


def test_far_windows_that_are_glossy_are_as_bright_as_in_the_game(page, folder):
    path, _ = exported(
        page,
        folder,
        """const paint = new OffscreenCanvas(512, 512).getContext('2d');
        paint.fillRect(0, 0, 512, 512);
        const envMap = new THREE.CanvasTexture(paint.canvas.transferToImageBitmap(),
          THREE.EquirectangularReflectionMapping);
        paint.fillRect(0, 0, 512, 512);
        paint.fillStyle = 'white';
        for (let x = 0; x < 512; x += 4) paint.fillRect(x, 0, 2, 512);
        const windows = new THREE.CanvasTexture(paint.canvas);
        const maps = { envMap, emissiveMap: windows, specularMap: windows };
        const glass = new THREE.MeshLambertMaterial({ color: 0, emissive: 0xffc000, ...maps });
        add(cube, glass, 55, 20, 160).scale.setScalar(6);""",
    )
    assert baked_error(page, path, "lambert") <= 5


UNFIT = """
    add(cube, matt(), 0, 0, 0, 'house');
    add(cube, matt(), 20, 0, 0, 'secret').visible = false;
    add(cube, matt({ blending: THREE.AdditiveBlending, emissive: 0xff0000 }), 40, 0, 0, 'sign');
    add(cube, matt({ side: THREE.BackSide, depthWrite: false }), 0, 0, 0,
      'dome').scale.setScalar(50);
    level.add(Object.assign(new THREE.SkinnedMesh(cube, matt()), { name: 'hero' }));
    level.add(Object.assign(new THREE.Points(cube), { name: 'rain' }));
    camera.add(add(cube, matt(), 0, 0, -9, 'sword'));
    const car = add(cube, matt(), 60, 0, 0, 'car').add(add(cube, matt(), 0, 9, 0, 'load'));
    const birds = Object.assign(new THREE.InstancedMesh(cube, matt(), 2), { name: 'birds' });
    level.add(birds.translateX(90));
    for (const delay of [0, 10, 20]) {
      setTimeout(() =>
        birds.setMatrixAt(1, car.translateX(0.01).matrix.makeTranslation(0, delay + 20, 0)), delay);
    }
"""


def test_what_is_no_scenery_is_left_out_and_listed_unless_a_filter_says(page, folder):
    path, left_out = exported(page, folder, UNFIT, "frames: 5")
    assert names_in(path) == ["birds", "house"]
    assert left_out == {
        **dict.fromkeys(["car", "load", "birds"], "moves"),
        "secret": "hidden",
        "sign": "additive",
        "dome": "sky or overlay",
        "hero": "skinned",
        "rain": "points, lines or a sprite",
        "sword": "on a camera",
    }
    chosen = (
        "filter: ({ name }, why) => (name === 'house' ? false : why === 'additive' || undefined)"
    )
    path, left_out = exported(page, folder, "camera.clear();" + UNFIT, "frames: 5, " + chosen)
    assert names_in(path) == ["birds", "sign"]
    assert left_out["house"] == "filtered out"


@BOTH
def test_the_check_fails_a_horizon_that_lacks_a_hill_and_leaves_the_game_as_it_was(lit):
    good, bad, same = lit.run(
        """const { scene, renderer, camera, horizon } = stage;
        const state = () => JSON.stringify([camera.toJSON(), stage.picture()]);
        const views = [camera.clone(), camera.clone().rotateY(2)];
        const before = state();
        const good = await checkHorizon(scene, renderer, camera, horizon, { views });
        const same = before === state();
        stage.box([200, 150, 1], [0, 0, -200]);
        const bad = await checkHorizon(scene, renderer, camera, horizon, { views, show: true });
        document.body.lastChild.click();
        return [good, bad, same];"""
    )
    assert (good["passed"], bad["passed"], same) == (True, False, True)
    assert (
        good["drawCalls"]["saved"] == good["drawCalls"]["raised"] - good["drawCalls"]["withHorizon"]
    )
    assert good["drawCalls"]["saved"] > 0
    assert bad["worst"]["view"] == 0
    raised, trick = (picture_of(bad["worst"][key]) for key in ("raised", "withHorizon"))
    assert (raised != trick).any(axis=2).mean() > 0.1


def test_the_check_lists_far_smoke_apart_and_counts_it_if_the_filter_takes_it(lit):
    excused, taken = lit.run(
        """const { scene, renderer, camera, horizon } = stage;
        const smoke = Object.assign(stage.box([200, 150, 1], [0, 0, -200]), { name: 'smoke' });
        smoke.material.setValues({ blending: THREE.AdditiveBlending, depthWrite: false });
        smoke.renderOrder = 1;
        const checks = [];
        for (const filter of [undefined, () => true]) {
          const options = { views: [camera], frames: 0, filter, show: true };
          const check = await checkHorizon(scene, renderer, camera, horizon, options);
          checks.push({ ...check, leftOut: check.leftOut.map(({ name }) => name) });
          document.body.lastChild.click();
        }
        return checks;"""
    )
    assert (excused["passed"], excused["leftOut"]) == (True, ["smoke"])
    assert excused["errorWithLeftOut"] > 10
    assert (taken["passed"], taken["leftOut"]) == (False, [])


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("", "no mesh to export"),
        ("add(cube, matt({ map: new THREE.Texture() }), 0, 0, 0, 'hut')", "'hut'.*not loaded"),
    ],
)
def test_an_export_that_cannot_work_says_why(page, folder, script, cause):
    with pytest.raises(AssertionError, match=cause):
        exported(page, folder, script)


def test_any_mesh_unwraps_inside_its_square_with_no_overlap(page):
    worst = page.run(
        """const { unwrap } = await import('./trompe/tools/unwrap.js');
        const random = THREE.MathUtils.seededRandom;
        random(7);
        const soup = Float32Array.from({ length: 900 }, (_, at) => (at % 27 < 9 ? 0 : random()));
        const shapes =
          [new THREE.TorusKnotGeometry(), new THREE.BoxGeometry(1, 9, 1e-6),
            new THREE.SphereGeometry()];
        shapes.push(new THREE.BufferGeometry().setAttribute('position',
          new THREE.BufferAttribute(soup, 3)));
        return shapes.map(({ attributes: { position }, index }) => {
          const corners = Uint32Array.from(index?.array ?? Array(position.count).keys());
          const { uv, indices, rows } = unwrap(position.array, corners, 64, 256);
          if (!uv.every((value) => value > 0 && value < 1)) return 'outside';
          if (!corners.every((row, at) => rows[indices[at]] === row)) return 'changed';
          const triangles =
            Array.from({ length: indices.length / 3 }, (_, at) => new THREE.Triangle(
            ...[0, 1, 2].map((k) =>
              new THREE.Vector3(uv[2 * indices[3 * at + k]], uv[2 * indices[3 * at + k] + 1], 0))));
          const points =
            Array.from({ length: 300 }, () => new THREE.Vector3(random(), random(), 0));
          return Math.max(...points.map((point) => triangles.filter((each) =>
            each.containsPoint(point)).length));
        });"""
    )
    assert max(worst) == 1

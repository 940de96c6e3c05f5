"""Haze, tints and the lit look, against three.js's own true pictures."""

import base64

import numpy as np
import pytest
from export import proof
from export.browser import picture_of
from export.three_stage import SIZE, doorway_figures, three_ways, under
from scipy import ndimage

import trompe

FAR = proof.SMALL_FAR
LAYERED = under(
    "plain", slow="webgpu fallback reversed logarithmic webgpu+reversed webgpu+logarithmic"
)


@pytest.fixture
def named(page, town):
    page.run(
        """const { material } = stage.level;
        await stage.swap('horizon.bin', {}, 'nodes.glb');
        stage.level.traverse((mesh) => (mesh.material &&= material));"""
    )
    return page


def true_rays(page, marked="^$"):
    content = base64.b64decode(page.run("return stage.trueRays(RegExp(marked))", marked=marked))
    return np.frombuffer(content, "f4").reshape(*SIZE[::-1], 4)[::-1].transpose(2, 0, 1)[:3]


def mixed(page, first, second, share):
    """As the renderer mixes fog: WebGPURenderer in linear light, and WebGLRenderer in sRGB."""
    first, second, share = np.asarray(first), np.asarray(second), share[..., None]
    if not page.run("return stage.renderer.isWebGPURenderer"):
        return first + (second - first) * share
    low, high = (
        np.where(c < 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4) for c in (first, second)
    )
    linear = low + (high - low) * share
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


@LAYERED
def test_haze_and_tints_put_each_layer_where_it_truly_is(named):
    named.run("stage.horizon.haze = 0.8; stage.horizon.tint('tower?2', 0x00ff00)")
    (short, trick, _), _ = three_ways(named)
    reach, depth, marked = true_rays(named, "^tower.2$")
    past = np.maximum(np.minimum(reach / FAR - 1, 3 * (depth / FAR - 1)), 0)
    own = np.where(marked[..., None] > 0, (0, 1, 0), proof.FOG)
    wanted = 255 * mixed(named, own, proof.SKY, 0.8 * past / (past + 4))
    beyond = depth > FAR
    assert (marked[beyond] > 0).sum() > 300
    assert (np.abs(trick - wanted).max(axis=2) > 4)[beyond].mean() <= 0.01
    assert (trick == short)[(depth > 0) & (depth < 0.98 * FAR) & (marked == 0)].all()
    assert doorway_figures(named)["changed_pct"] <= 0.1


@under("plain", slow="webgpu logarithmic")
def test_a_beacon_does_not_dim_and_pop_at_the_far_plane(named):
    pictures = named.run(
        """stage.horizon.tint('tower12', 0x00ff00);
        const box = new THREE.Box3().setFromObject(stage.level.getObjectByName('tower12'));
        const aim = box.getCenter(new THREE.Vector3());
        return [130, 110, 100, 90].map((distance) => {
          stage.camera.position.copy(aim).y += distance + (box.max.y - aim.y) - 5;
          stage.camera.lookAt(aim);
          return stage.picture();
        });"""
    )
    for picture in map(picture_of, pictures):
        red, green, _ = picture[SIZE[1] // 2, SIZE[0] // 2]
        assert (red < 60, green > 235) == (True, True)


@under("plain", slow="webgpu aces composer msaa reversed fallback webgpu+aces webgpu+composer")
def test_the_lit_look_follows_the_scene_s_light_and_fog(lit):
    for change in [
        "",
        "stage.sun.position.set(-3, 1, -1); stage.sun.color.set(0xff8040)",
        "stage.sun.intensity = 0.1; stage.ambient.intensity = 0.2; stage.scene.fog.color.set(0)",
        "stage.scene.add(new THREE.HemisphereLight(0x80c0ff, 0x402000, 2));"
        "stage.scene.fog = new THREE.FogExp2(0xc0c0c0, 0.002)",
    ]:
        lit.run(change)
        (short, trick, truth), _ = three_ways(lit)
        beyond = (short != truth).any(axis=2) & (short == short[0, SIZE[0] // 2]).all(axis=2)
        assert beyond.sum() > 5000
        assert np.abs(trick - truth)[beyond].mean() <= 1.5
        near = ndimage.binary_erosion((short == truth).all(axis=2) & (short[..., 2] < 128))
        assert (trick == short)[near].all()
    assert doorway_figures(lit)["changed_pct"] <= 0.1


@under(slow="plain webgpu")
def test_the_lit_look_is_as_glossy_as_the_level(page, folder):
    dark = {"baseColorFactor": [0.05, 0.05, 0.05, 1], "metallicFactor": 0, "roughnessFactor": 0.4}
    level = proof.write_small_level(folder / "glossy.glb", [{"pbrMetallicRoughness": dark}] * 3)
    trompe.bake(level, distance=FAR, lit=True).save(folder / "glossy.horizon.glb")
    page.run(
        """await stage.swap('glossy.horizon.glb', { lit: true }, 'glossy.glb');
        stage.scene.fog.far = 20 * stage.far;
        stage.camera.position.y = 150;
        stage.sun.position.set(0.34, 0.5, 0.94);"""
    )
    (short, trick, truth), _ = three_ways(page)
    beyond = (short != truth).any(axis=2)
    assert np.percentile(truth[beyond, 1], 95) > 120, "a highlight"
    assert np.abs(trick - truth)[beyond].mean() <= 5


@pytest.mark.three
def test_the_lit_look_takes_an_environment_map_or_lambert_s_shading(lit):
    for change in [
        """const { RoomEnvironment } = await import('three/addons/environments/RoomEnvironment.js');
        const baker = new THREE.PMREMGenerator(stage.renderer);
        const { texture } = baker.fromScene(new RoomEnvironment(), 0, 0.1, 100, { size: 16 });
        stage.scene.environment = texture;
        stage.scene.environmentIntensity = 0.3;""",
        """stage.scene.environment = null;
        await stage.swap('lit.glb', { lit: true, shading: 'lambert' });
        const matt = ({ color, emissive, side }) =>
          new THREE.MeshLambertMaterial({ color, emissive, side, flatShading: true });
        stage.level.traverse((mesh) => (mesh.material &&= matt(mesh.material)));""",
    ]:
        lit.run(change)
        (short, trick, truth), _ = three_ways(lit)
        assert np.abs(trick - truth)[(short != truth).any(axis=2)].mean() <= 1.5


@under(slow="plain webgpu")
@pytest.mark.parametrize("haze", [0, 0.5])
def test_a_dome_stays_behind_and_a_glow_in_front(page, haze):
    plain, domed, glowing, order = page.run(
        """const { scene, horizon, camera } = stage;
        Object.assign(horizon, { haze, hazeColor: scene.background });
        const pictures = [stage.picture()];
        const sky = { color: scene.background, side: THREE.BackSide };
        Object.assign(sky, { depthWrite: false, fog: false });
        const dome = new THREE.Mesh(new THREE.SphereGeometry(95), new THREE.MeshBasicMaterial(sky));
        dome.position.copy(camera.position);
        dome.renderOrder = -1;
        scene.add(dome).background = new THREE.Color(0x00ff00);
        pictures.push(stage.picture());
        const glow = { color: 0x202020, blending: THREE.AdditiveBlending, transparent: true };
        stage.box([9, 9, 0], [0, 0, -1]).material.setValues({ ...glow, depthWrite: false });
        pictures.push(stage.picture());
        horizon.dispose();
        return [...pictures, dome.renderOrder];""",
        haze=haze,
    )
    plain, domed, glowing = map(picture_of, (plain, domed, glowing))
    assert (plain == domed).all()
    silhouette = plain[..., 0] > 100
    assert (glowing >= plain).all()
    assert (glowing > plain).any(axis=2)[silhouette].all()
    assert order == -1


@under("plain", slow="webgpu fallback")
@pytest.mark.parametrize("writes_depth", [False, True])
def test_domes_that_come_and_go_are_behind_in_that_very_frame(page, writes_depth):
    plain, *others = page.run(
        """const { scene, camera } = stage;
        const pictures = [stage.picture()];
        const [blue, domes] = [scene.background, new THREE.Group()];
        for (const [radius, color] of [[96, 0xffffff], [95, blue]]) {
          const sky = { color, side: THREE.BackSide, fog: false, depthWrite };
          const dome = new THREE.SphereGeometry(radius, 64, 32);
          domes.add(new THREE.Mesh(dome, new THREE.MeshBasicMaterial(sky)));
          domes.children.at(-1).renderOrder = domes.children.length - 9;
        }
        domes.position.copy(camera.position);
        scene.add(domes).background = new THREE.Color(0x00ff00);
        pictures.push(stage.picture(), stage.picture());
        scene.remove(domes).background = blue;
        return [...pictures, stage.picture()];""",
        depthWrite=writes_depth,
    )
    assert all(np.array_equal(picture_of(plain), picture_of(each)) for each in others)


@under("plain", slow="msaa composer")
def test_a_backdrop_that_its_shader_puts_on_the_far_plane_stays_behind(page):
    plain, backed = page.run(
        """const plain = stage.picture();
        stage.scene.background = new THREE.Color(0x00ff00);
        const backdrop = stage.box([2, 2, 0], [0, 0, -1]);
        backdrop.material = new THREE.ShaderMaterial({
          transparent: true,
          vertexShader: 'void main() { gl_Position = vec4(position.xy, 1, 1); }',
          fragmentShader: 'void main() { gl_FragColor = vec4(0, 0, 1, 1); }',
        });
        return [plain, stage.picture()];"""
    )
    assert np.array_equal(picture_of(plain), picture_of(backed))


@under("plain", slow="webgpu")
def test_the_game_s_smoke_stays_and_none_of_its_objects_is_changed(page):
    without, smoky, same = page.run(
        """const smoke = stage.box([60, 30, 0.1], [0, 0, -20]);
        const glow = { color: 0x202020, blending: THREE.AdditiveBlending, depthWrite: false };
        smoke.material.setValues({ ...glow, transparent: false });
        const state = () => JSON.stringify([smoke.toJSON(), Object.keys(smoke)]);
        stage.horizon.visible = false;
        stage.draw(); // The renderer itself may add to an object.
        stage.horizon.visible = true;
        const [before, smoky] = [state(), stage.picture()];
        const same = before === state();
        smoke.visible = false;
        return [stage.picture(), smoky, same];"""
    )
    without, smoky = picture_of(without), picture_of(smoky)
    silhouette = without[:120, :, 0] > 100
    assert silhouette.sum() > 1000
    assert (smoky > without).any(axis=2)[:120][silhouette].all()
    assert same


@under("plain", slow="webgpu")
def test_the_sea_reaches_the_true_horizon(lit):
    lit.run(
        """const water = new THREE.MeshStandardMaterial({ color: 0x106080 });
        const plane = new THREE.PlaneGeometry(2e5, 2e5, 400, 400).rotateX(-Math.PI / 2);
        stage.level.add(new THREE.Mesh(plane.translate(0, 4, 0), water));
        Object.assign(stage.horizon, { sea: 4, seaColor: water.color });
        stage.scene.fog.far = 100 * stage.far;
        stage.look([700, 30, 0.3], 10);"""
    )
    (short, trick, truth), _ = three_ways(lit)
    beyond = (short != truth).any(axis=2)
    assert beyond[138:160, 400:].all()
    assert np.abs(trick - truth)[beyond].mean() <= 1.5


def test_mistakes_are_told_with_the_fix(page):
    for code, cause in [
        ("stage.horizon.lit = true", "trompe bake --lit"),
        ("stage.horizon.haze = 2", "from 0 to 1"),
        ("stage.horizon.tint('tower(1', 'red')", "nothing in the horizon is named"),
        ("stage.horizon.tint('tower1', 'red', NaN)", "from 0 to 1"),
        ("new Horizon(baked).tint('tower1', 'red')", "await horizon.ready"),
    ]:
        with pytest.raises(AssertionError, match=cause):
            page.run(code)


def test_thick_fog_in_the_lit_look_is_told(lit):
    lit.run("stage.scene.fog.far = 90; stage.draw()")
    assert "set fog.far to 2000" in lit.complaints.pop()

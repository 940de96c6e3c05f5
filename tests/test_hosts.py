import numpy as np
import pytest
from hosts import HEIGHT, HOSTS, WIDTH, assert_alike, in_hosts


@in_hosts(*HOSTS)
def test_a_stage_draws_and_is_emptied(stage):
    stage.empty()
    blank = stage.picture()
    assert blank.shape == (HEIGHT, WIDTH, 3)
    stage.box((0, 0, 10) if stage.host == "ursina" else (0, 10, 0), 2, (1, 0, 0, 1))
    with pytest.raises(AssertionError, match="pixels are off"):
        assert_alike(stage.picture(), blank, "box")
    stage.empty()
    if stage.host != "ursina":  # There, only entities are cleared.
        assert np.array_equal(stage.picture(), blank)


@in_hosts("shader_auto", "filters")
def test_generated_shaders_really_run(stage):
    assert stage.base.win.get_gsg().get_supports_cg_profile("glslf")


@in_hosts("srgb", "msaa")
def test_the_framebuffer_is_the_one_asked_for(stage):
    got = stage.base.win.get_fb_properties()
    assert got.srgb_color if stage.host == "srgb" else got.multisamples == 4

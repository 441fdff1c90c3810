import numpy as np
import pytest

from palato import PalatoError, Recipe
from palato.formats.files import digest
from palato.frontends.blocks import all_rows
from palato.frontends.learned import NETWORKS, Adapted, Spectral

# Users' model files rest on these. Add a line for a new network, and never change one.
RELEASED = {
    "adapted-1": "3f9491f7b72fe841053509c4449768df",
    "spectral-1": "e4538a07e9b913a99f746e6f030a3568",
}


@pytest.mark.parametrize("network", RELEASED)
def test_a_released_network_never_changes(network):
    assert digest(NETWORKS / f"{network}.safetensors").startswith(RELEASED[network])


@pytest.mark.parametrize(
    ("network", "cause"),
    [("spectral-99", "upgrade"), ("../../model/bundled/light", "no network"), ("adapted-1", "not one of")],
)
def test_a_network_that_is_missing_or_of_another_kind_is_named(network, cause):
    with pytest.raises(PalatoError, match=cause):
        Recipe.from_dict({"front_end": {"name": "spectral", "network": network}})


def test_spectral_rows_need_no_more_than_their_stated_context(speech):
    behind, ahead = (int(np.ceil(100 * seconds)) for seconds in Spectral().context)
    whole = Spectral().rows(speech, slice(0, 500))
    for frame in (200, 280, 390):
        clip = speech[160 * (frame - behind) : 160 * (frame + 1 + ahead)]
        assert np.allclose(Spectral().rows(clip, slice(behind, behind + 1))[0], whole[frame], atol=1e-3)


@pytest.mark.usefixtures("encoder")
def test_adapted_rows_do_not_depend_on_the_sounds_place_in_the_clip(speech):
    before, after = (all_rows(Adapted(), np.r_[np.resize(speech[:800], lead), speech]) for lead in (16_000, 64_000))
    assert np.abs(before[100:] - after[400:]).mean() < 0.05
    assert np.abs(before[100:-5] - after[405:]).mean() > 0.3

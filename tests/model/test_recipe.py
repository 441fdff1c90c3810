from dataclasses import replace

import pytest

import palato
from palato.training.starting import with_start


def test_recipes_as_people_type_them(tmp_path):
    (path := tmp_path / "mine.toml").write_bytes(
        'Base = "macek2006"\r\n\r\nc = 0,5\r\nKernel = "RBF"\r\n[targets.nasal]\r\ngamma = 2'.encode("utf-8-sig")
    )
    recipe = palato.load_recipe(path)
    assert (recipe.C, recipe.kernel, recipe.kernel_for(2, "nasal").gamma, recipe.front_end.name) == (
        0.5,
        "rbf",
        1,
        "praat",
    )
    path.write_text(recipe.to_toml(), encoding="utf-8")
    assert palato.load_recipe(path) == recipe
    for text, cause in {
        "gama = 1": "did you mean gamma",
        "C = -1": "between",
        "C = 'x'": "a number",
        "C = ": "TOML",
    }.items():
        path.write_text(text, encoding="utf-8")
        with pytest.raises(palato.PalatoError, match=f"mine.toml.*{cause}"):
            palato.load_recipe(path)


def test_a_joined_front_end_survives_toml(tmp_path):
    recipe = with_start(replace(palato.load_recipe("default", "epg"), name="mine"))
    (tmp_path / "mine.toml").write_text(recipe.to_toml(), encoding="utf-8")
    assert recipe.front_end.members[-1] == palato.load_model("light").head("palate").recipe.front_end
    assert palato.load_recipe(tmp_path / "mine.toml") == recipe

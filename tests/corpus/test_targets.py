import numpy as np
from conftest import write_labels, write_sound

from palato.corpus.discovery import Reading
from palato.corpus.loading import load_corpus
from palato.corpus.targets import frame_targets


def test_a_label_is_read_after_the_one_before(tmp_path, speech):
    """Pinyin's u is a back vowel after l, and a front one after q."""
    path = write_sound(tmp_path / "a.wav", speech)
    write_labels(path.with_suffix(".tsv"), [(0, 1, "l"), (1, 2, "u"), (2, 3, "q"), (3, 4, "u")])
    [recording] = load_corpus(tmp_path, "features", Reading(alphabet="pinyin")).recordings
    back = frame_targets("features", ["back"], recording, np.array([1.5, 3.5, 4.5]), 0.01, "all", None)
    assert np.array_equal(back[:, 0], [1, 0, np.nan], equal_nan=True)

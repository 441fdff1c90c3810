import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from palato.phones.alphabets import Alphabet
from palato.phones.conditions import condition
from palato.phones.features import applies

# No two of these have the same features.
VALUES = {symbol: Alphabet("ipa").phone(symbol).features for symbol in "ptkbdɡmnŋfvszʃʒxlwjiuea"}


def holding(rule):
    arrays = {symbol: {name: np.array(value) for name, value in own.items()} for symbol, own in VALUES.items()}
    return {symbol for symbol in VALUES if applies("own", arrays[symbol], {"own": rule})}


@given(st.sets(st.sampled_from(sorted(VALUES)), min_size=1))
def test_the_rule_picks_out_any_set_of_phones(chosen):
    outside = [own for symbol, own in VALUES.items() if symbol not in chosen]
    assert holding(condition([VALUES[symbol] for symbol in sorted(chosen)], outside)) == chosen


def test_a_rule_for_stops_keeps_to_stops_though_the_corpus_has_only_vowels_besides():
    assert holding(condition([VALUES["t"], VALUES["k"]], [VALUES["a"]])) == set("ptkbdɡ")

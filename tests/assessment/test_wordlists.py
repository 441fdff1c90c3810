import pytest

from palato.assessment.context import position_of
from palato.assessment.records import POSITIONS
from palato.assessment.wordlists import screening_list, unnumbered
from palato.pronunciation import Lexicon

CONSONANTS = [*"pbtdkɡmnŋfvθðszʃʒhlɹwj", "tʃ", "dʒ"]
NOT_IN_ENGLISH = {("ŋ", "initial"), ("ʒ", "initial"), ("h", "final"), ("w", "final"), ("j", "final")}


@pytest.mark.parametrize(("language", "also_absent"), [("en-us", set()), ("en-gb", {("ɹ", "final")})])
def test_the_screening_list_has_each_consonant_in_each_position(language, also_absent):
    words = Lexicon(language).words("\n".join(screening_list()))
    likeliest = [word.pronunciations[0] for word in words]
    covered = {(phone, position_of(phones, index)) for phones in likeliest for index, phone in enumerate(phones)}
    wanted = {(phone, position) for phone in CONSONANTS for position in POSITIONS}
    assert wanted - covered == NOT_IN_ENGLISH | also_absent
    assert len(words) == 50


def test_a_lists_numbers_and_bullets_are_not_among_its_words():
    assert unnumbered("1. cat\n 2)dog\n3\tpig\n• sun\n- sss") == "cat\ndog\npig\nsun\nsss"
    assert unnumbered(spoken := "3 pigs\n7\n8.\n1.5 cups\n-ing") == spoken

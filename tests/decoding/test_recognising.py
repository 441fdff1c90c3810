import pytest
from made_up_evidence import hear, said

from palato.decoding import recognise


def heard(evidence, inventory=None):
    return "".join(phone.label for phone in recognise(evidence, inventory).phones)


@pytest.mark.parametrize("has_traits", [False, True])
def test_phones_are_recognised_with_their_times(has_traits):
    found = recognise(hear(said("_sam_ilu_"), has_traits=has_traits))
    assert [phone.label for phone in found.phones] == list("samilu")
    assert [phone.start for phone in found.phones] == pytest.approx([0.3, 0.38, 0.46, 0.84, 0.92, 1.0], abs=0.012)


def test_only_the_inventorys_phones_are_given():
    assert heard(hear(said("sami")), ["z", "n", "a", "e"]) == "zane"


def test_of_phones_that_the_model_cannot_tell_apart_the_commoner_is_given():
    assert heard(hear(said("qa"))) == "ka"
    assert heard(hear(said("qa")), ["q", "k", "a"]) == "ka"
    assert heard(hear(said("qa", 0.2), has_traits=True)) == "qa"


def test_a_held_phone_is_one_and_silence_is_none():
    assert heard(hear([("s", 5.0)])) == "s"
    assert not heard(hear([("", 1.0)]))

import pytest
from app.driving import DAY, said
from conftest import write_sound

from palato import load_model
from palato.app.folder import Client, Take
from palato.app.listening import listen


def test_a_take_that_goes_while_it_is_analysed_ends_quietly_and_leaves_nothing(tmp_path):
    sound = write_sound(tmp_path / "Ana" / DAY / "selfish.wav", said("selfish"))

    def delete_while_heard(_progress):
        sound.unlink(missing_ok=True)

    with pytest.raises(FileNotFoundError, match="selfish was deleted or renamed"):
        listen(Take(Client(tmp_path / "Ana"), sound), load_model("light"), delete_while_heard)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]

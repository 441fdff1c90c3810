import pytest

from palato.formats.text import decode

WESTERN = ["Zoë", "Agnès", "Anaïs", "Benoît", "João", "Søren", "Þórður", "Straße", "æ", "ð", "œ", "é", "it’s 5 €"]


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        *(("cp1252", cell) for cell in WESTERN),
        *(("cp1251", cell) for cell in ("Мария", "Анна", "ОЛЬГА", "Привіт, як справи")),
        ("cp932", "田中さくら"),
        *((encoding, "ʃ") for encoding in ("utf-8", "utf-8-sig", "utf-16")),
    ],
)
def test_a_short_table_in_any_usual_encoding(encoding, cell):
    assert decode(f"file,speaker\r\na.wav,{cell}\r\n".encode(encoding)) == f"file,speaker\na.wav,{cell}\n"

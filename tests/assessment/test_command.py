def test_a_typed_correction_keeps_to_its_saying_when_attempts_are_counted_anew(tmp_path, saying):
    (tmp_path / "corrections.csv").write_text("file,word,attempt,sound,heard\na.wav,key,1,1,t\n", encoding="utf-8")

    def checked(sounds):
        rows = with_corrections(sounds, tmp_path, {"a.wav": tmp_path / "a.wav"}, load_rules(), Report(""))
        return [(sound.attempt, sound.start) for sound in rows if sound.checked]

    assert checked(saying("key", "k i", start=3.0, file="a.wav")) == [(1, 3.0)]
    anew = saying("key", "k i", start=1.0, file="a.wav") + saying("key", "k i", start=3.0, attempt=2, file="a.wav")
    assert checked(anew) == [(2, 3.0)]

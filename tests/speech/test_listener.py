import numpy as np
import pytest

from tests.speech.sounds import encoded, hiss, tone
from waysay.errors import BadInput, NotUnderstood
from waysay.landmarks import Position, load_map
from waysay.speech import Listener
from waysay.speech.names import Names
from waysay.speech.whisper import Whisper


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    names = [("Kwik Kopy", 0), ("Fyne Fayre", 0), ("Brown Bakery", 0), ("Braun Bakery", 0.03), ("Pod", 0)]
    nodes = "".join(
        f'<node id="{i}" lat="{48 + north}" lon="11"><tag k="shop" v="yes"/><tag k="name" v="{name}"/></node>'
        for i, (name, north) in enumerate(names, 1)
    )
    path = tmp_path_factory.mktemp("town") / "town.osm"
    bounds = '<bounds minlat="47.99" minlon="10.99" maxlat="48.04" maxlon="11.01"/>'
    path.write_text(f'<osm version="0.6">{bounds}{nodes}</osm>')
    return load_map(path)


def test_the_prompt_has_the_names_that_sound_alike_and_no_others(town):
    assert set(Names(town).like("go to quick copy, then fine fair", None)) == {"Kwik Kopy", "Fyne Fayre"}


@pytest.mark.parametrize(("lat", "name"), [(48, "Brown Bakery"), (48.03, "Braun Bakery")])
def test_of_two_names_that_sound_alike_the_nearer_is_favoured(town, lat, name):
    assert Names(town).like("go to brawn bakery", Position(lat, 11))[-1] == name


def test_a_name_is_spelt_as_the_map_spells_it(town, speak):
    assert "Kwik Kopy" in Listener(town).hear(encoded(speak("Go to quick copy.")))


def test_an_avoidance_after_a_long_pause_in_a_faint_recording_is_kept(speak):
    samples = np.concatenate(
        [speak("Go to the station."), np.zeros(4 * 16_000), speak("But avoid the school.")]
    )
    heard = Listener().hear(encoded(samples / 50))
    assert "station" in heard and "avoid the school" in heard


@pytest.mark.parametrize(
    "samples", [np.zeros(0), np.zeros(48_000), hiss(5), tone(3), hiss(3) * tone(3, hertz=2)]
)
def test_silence_and_noise_are_not_understood(town, samples):
    with pytest.raises(NotUnderstood, match="No speech"):
        Listener(town).hear(encoded(samples))


def test_a_guess_does_not_change_what_is_decoded(speak):
    whisper = Whisper("openai/whisper-tiny")
    states = whisper.encode(speak("Go to the museum and then the station."), 30)
    plain = whisper.decode(states, "Hello.", 20)
    assert len(plain.tokens) > 4
    for guess in (plain.tokens, plain.tokens[:2], (*plain.tokens[:2], 50, 51), (*plain.tokens, 50)):
        assert whisper.decode(states, "Hello.", 20, guess).tokens == plain.tokens


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(BadInput, match=tmp_path.name):
        Listener(model=str(tmp_path)).load()

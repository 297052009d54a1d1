import numpy as np
import pytest

from tests.speech.sounds import encoded, hiss, tone
from waysay.errors import BadInput, NotUnderstood
from waysay.speech import Listener


def test_a_name_is_spelt_as_the_map_spells_it(town, speak):
    assert "Kwik Kopy" in Listener(town).hear(encoded(speak("Go to quick copy.")))


def test_a_place_to_avoid_that_the_map_lacks_is_neither_dropped_nor_swapped(town, speak):
    heard = Listener(town).hear(encoded(speak("Go to the station, avoiding Green Bakery."))).lower()
    assert "avoiding green bakery" in heard


def test_clauses_that_are_heard_well_are_kept_however_unusual_their_words(town, speak):
    said = "Go to the pharmacy, drop by the bank, grab a coffee at the cafe, and dodge the school, "
    said += "then come back here."
    heard = Listener(town).hear(encoded(speak(said)))
    assert "coffee at the cafe" in heard and "dodge the school" in heard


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


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(BadInput, match=tmp_path.name):
        Listener(model=str(tmp_path)).load()

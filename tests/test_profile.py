import pytest

from waysay.errors import BadInput
from waysay.profile import load_profile


def test_a_file_changes_the_defaults_of_its_vehicle(tmp_path):
    (tmp_path / "p.toml").write_bytes(b'\xef\xbb\xbfvehicle = "ground"\r\nreach_m = 8\r\n')
    profile = load_profile(tmp_path / "p.toml")
    assert (profile.flies, profile.reach_m, profile.speed_mps) == (False, 8, 1.5)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("cieling_m = 60", "unknown setting 'cieling_m'. Is it ceiling_m"),
        ('ceiling_m = "60 m"', "must be a number"),
        ("ceiling_m = nan", "must be from"),
        ("clearance_m = -1", "must be from"),
        ("acceptance_m = 10", "clearance_m must exceed"),
        ("reserve = 20", "below 1"),
        ('vehicle = "ground"', "is for the vehicle 'ground', not 'drone'"),
        ("version = 2", "not of version 1"),
        ("speed_mps: 5", "not TOML"),
    ],
)
def test_a_bad_profile_is_refused_with_the_cause(tmp_path, text, reason):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(BadInput, match=reason):
        load_profile(tmp_path / "p.toml", vehicle="drone")

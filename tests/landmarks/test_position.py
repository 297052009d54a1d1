import numpy as np
import pyproj
import pytest

from waysay.errors import BadInput
from waysay.landmarks import Position, Projection


@pytest.mark.parametrize("origin", [(60.17, 24.94), (-12.06, -77.08), (0, 0), (-16.8, 179.99), (78.2, 15.6)])
def test_projection_agrees_with_proj_and_comes_back(origin):
    projection = Projection(Position(*origin))
    x, y = np.random.default_rng(0).uniform(-50_000, 50_000, (2, 200))
    lon, lat = projection.inverse(x, y)
    assert np.allclose(pyproj.Proj(projection.crs)(lon, lat), (x, y), rtol=0, atol=1e-3)
    assert np.allclose(projection.forward(lon, lat), (x, y), rtol=0, atol=1e-3)


def test_the_far_side_of_the_earth_does_not_land_on_the_map():
    for origin in (Position(0, 0), Position(60, 25)):
        antipode = Position(-origin.lat, origin.lon - 180)
        assert np.hypot(*Projection(origin).to_xy(antipode)) > 1e6


@pytest.mark.parametrize("text", ["-12.5,77.25", " -12.5, 77.25 ", "(−12.5°, 77.25°)", "-12.5 77.25"])
def test_positions_are_read_as_people_paste_them(text):
    assert Position.parse(text) == Position(lat=-12.5, lon=77.25)


def test_a_phrase_is_not_a_position_and_an_impossible_one_is_refused():
    assert Position.parse("12 Main Street") is None
    with pytest.raises(BadInput, match="latitude"):
        Position.parse("139.7,35.6")

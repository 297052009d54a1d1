import numpy as np
import pyproj
import pytest
import rasterio
from rasterio.transform import from_bounds

from tests.landmarks.scenes import LAT, LON, Scene, village
from waysay.errors import BadInput
from waysay.landmarks import load_map

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # rasterio's use of affine


def hill_m(lon, lat):
    """A hill off the centre, so that a flipped or shifted grid would show."""
    east_m, north_m = (lon - LON) * 74_600, (lat - LAT) * 111_200
    return 500 + 80 * np.exp(-((east_m - 90) ** 2 + (north_m + 50) ** 2) / 200**2)


def write_hill(path, crs="EPSG:4326", *, centre=(LON, LAT), unit=None, change=lambda values: values):
    to_crs = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    bounds = to_crs.transform_bounds(centre[0] - 0.01, centre[1] - 0.01, centre[0] + 0.01, centre[1] + 0.01)
    transform = from_bounds(*bounds, 200, 200)
    x, y = np.reshape(rasterio.transform.xy(transform, *np.indices((200, 200))), (2, 200, 200))
    with rasterio.open(path, "w", "GTiff", 200, 200, 1, crs, transform, "float32") as file:
        file.write(change(hill_m(*to_crs.transform(x, y, direction="INVERSE"))), 1)
        file.units = [unit]
    return path


@pytest.fixture
def site(tmp_path):
    return village().save(tmp_path / "site.osm")


def worst_error_m(city, truth=hill_m):
    x, y = np.random.default_rng(3).uniform(-300, 300, (2, 500))
    return np.abs(city.terrain.elevation_m(x, y) - truth(*city.projection.inverse(x, y))).max()


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:32632", "EPSG:3857"])
def test_a_geotiff_in_any_projection_gives_the_hill(crs, site, tmp_path):
    assert worst_error_m(load_map(site, terrain=write_hill(tmp_path / "a.tif", crs))) < 0.3


def test_heights_in_feet_are_converted(site, tmp_path):
    terrain = write_hill(tmp_path / "a.tif", unit="ft", change=lambda metres: metres / 0.3048)
    assert worst_error_m(load_map(site, terrain=terrain)) < 0.3


def test_an_hgt_tile_is_placed_by_its_name(tmp_path):
    def slope_m(lon, lat):
        return 3_600 * (lon - LON) + 1_200 * (lat - LAT)

    scene = Scene()
    scene.node(0, 0, amenity="cafe")
    scene.nodes[0, 0].update(lat=LAT + 0.5, lon=LON + 0.5)
    scene.box = tuple(edge + 0.5 for edge in scene.box)
    lon, lat = np.meshgrid(np.linspace(LON, LON + 1, 1201), np.linspace(LAT + 1, LAT, 1201))
    np.rint(slope_m(lon, lat)).astype(">i2").tofile(tmp_path / "N48E011.hgt")
    city = load_map(scene.save(tmp_path / "a.osm"), terrain=tmp_path / "N48E011.hgt")
    assert worst_error_m(city, slope_m) < 0.3


def test_terrain_beside_a_map_is_picked_up(site, tmp_path):
    assert load_map(site).terrain is None
    write_hill(tmp_path / "site.terrain.tif")
    assert worst_error_m(load_map(site)) < 0.3


def test_a_void_is_refused_and_never_guessed(site, tmp_path):
    terrain = write_hill(tmp_path / "a.tif", change=lambda metres: np.where(metres > 570, -9999, metres))
    ground = load_map(site, terrain=terrain).terrain
    assert ground.elevation_m(-300, 300) == pytest.approx(500, abs=0.5)
    for point in [(90, -50), (5_000, 0)]:
        with pytest.raises(BadInput, match="no elevation"):
            ground.elevation_m(*point)


def test_unusable_terrain_says_why(site, tmp_path):
    (tmp_path / "cut.tif").write_bytes(write_hill(tmp_path / "a.tif").read_bytes()[:50_000])
    (tmp_path / "hill.hgt").write_bytes(bytes(2 * 1201 * 1201))
    write_hill(tmp_path / "far.tif", centre=(20, 50))
    write_hill(tmp_path / "feet.tif", "+proj=utm +zone=32 +datum=WGS84 +units=us-ft")
    reasons = {
        "cut.tif": "damaged",
        "hill.hgt": "N60E024",
        "far.tif": "no elevations",
        "feet.tif": "feet or metres",
        "none.tif": "No such file",
    }
    for name, reason in reasons.items():
        with pytest.raises(BadInput, match=reason):
            load_map(site, terrain=tmp_path / name)

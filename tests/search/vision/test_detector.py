"""The real models, on the photographs that scikit-image ships."""

import sys

import numpy as np
import pytest
import shapely
from PIL import Image
from skimage import data

from waysay.errors import BadInput, Impossible
from waysay.search.vision.colours import colour_match
from waysay.search.vision.detector import Detector

MOTORCYCLE = Image.fromarray(data.stereo_motorcycle()[0])
ITS_CORNERS = (100, 60, 690, 455)


@pytest.fixture(scope="module")
def owl():
    return Detector("google/owlvit-base-patch32")


@pytest.fixture(scope="module")
def detr():
    return Detector("facebook/detr-resnet-50")


def overlap(box, corners):
    one, other = shapely.box(*box.corners), shapely.box(*corners)
    return one.intersection(other).area / one.union(other).area


@pytest.mark.parametrize("name", ["owl", "detr"])
def test_a_red_motorcycle_is_found_and_a_blue_one_or_a_dog_is_not(name, request):
    phrases = ["my red motorbike", "blue motorcycles", "dog"]
    red, blue, dogs = request.getfixturevalue(name).detect_each(MOTORCYCLE, phrases)
    assert red[0].confidence > 0.75 and overlap(red[0], ITS_CORNERS) > 0.8
    assert sum(overlap(box, ITS_CORNERS) > 0.3 for box in red) == 1
    assert blue == dogs == []


def test_a_photograph_without_the_object_gives_nothing_and_the_vocabulary_is_open(owl):
    cars, people, rockets = owl.detect_each(Image.fromarray(data.rocket()), ["red car", "person", "rocket"])
    assert cars == people == []
    assert rockets[0].confidence > 0.5 and rockets[0].left < 320 < rockets[0].right


def test_a_box_in_a_tile_is_given_in_the_whole_images_pixels(owl):
    ground = Image.fromarray(np.tile(data.gravel(), (1, 2))).convert("RGB").resize((1900, 1000))
    ground.paste(MOTORCYCLE.crop(ITS_CORNERS).resize((105, 70)), (1500, 600))
    box = owl.detect(ground, "motorcycle", tiles=2)[0]
    assert box.confidence > 0.5 and overlap(box, (1500, 600, 1605, 670)) > 0.5


@pytest.mark.parametrize(
    ("phrase", "advice"), [("tent", "Give"), ("rusty car", "“car”"), ("boy", "“person”")]
)
def test_a_fixed_list_refuses_what_it_could_only_partly_check(detr, phrase, advice):
    with pytest.raises(Impossible, match=advice):
        detr.suited_to([phrase])


def test_the_default_is_detr_for_its_own_classes_and_otherwise_reads_any_words():
    assert "detr" in Detector().suited_to(["red car", "person"]).name
    assert "owl" in Detector().suited_to(["red car", "tent"]).name


def test_a_phrase_too_long_to_be_read_whole_is_refused(owl):
    with pytest.raises(Impossible, match="few words"):
        owl.suited_to(["car with " + "very " * 20 + "long aerial"])


@pytest.mark.parametrize(
    "phrase",
    ["car that is not red", "non-white van", "car that isn't red", "red or blue car", "man with no hat"],
)
def test_a_denial_or_a_choice_is_refused_since_it_would_find_the_wrong_thing(owl, phrase):
    with pytest.raises(Impossible, match="what the thing does look like"):
        owl.suited_to([phrase])
    assert owl.suited_to(["no entry sign"]) is owl


def test_a_folder_of_pickled_or_damaged_weights_is_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").write_bytes(b"never read")
    with pytest.raises(BadInput, match="no safetensors"):
        Detector(str(tmp_path))
    (tmp_path / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(BadInput, match="not a detector"):
        Detector(str(tmp_path))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(BadInput, match=r"waysay\[vision\]"):
        Detector("not/loaded-yet")


PAINTS = {"red": "#b01818", "blue": "#1d3f9a", "white": "#eeeeea", "black": "#17181b", "yellow": "#e6c52a"}


@pytest.mark.parametrize("ground", ["#4f7d32", "#6f7072", "#a8482f"], ids=["grass", "asphalt", "brick"])
def test_a_car_has_the_colour_of_its_paint_and_not_of_its_windows_or_the_ground(ground):
    for name, paint in PAINTS.items():
        image = Image.new("RGB", (200, 200), ground)
        image.paste(paint, (50, 78, 150, 122))
        image.paste("#20242a", (70, 82, 82, 118))
        image.paste("#20242a", (120, 82, 130, 118))
        words = [word for word in [*PAINTS, "green"] if colour_match(image, (44, 66, 156, 134), [word]) > 0.6]
        assert words == [name]


def test_colours_in_photographs():
    suit, coat = Image.fromarray(data.astronaut()), Image.fromarray(data.camera())
    for image, corners, right, wrong in [
        (suit, (20, 15, 365, 510), "orange", "green"),
        (coat, (0, 60, 330, 512), "black", "white"),
    ]:
        assert (colour_match(image, corners, [right]), colour_match(image, corners, [wrong])) == (1, 0)

"""The quick reader of plain COCO results gives what the general one gives, or stands aside."""

import json

import numpy as np
import pytest

from council.errors import InputError
from gold.predictions import coco, coco_rows, plain_results
from gold.predictions.files import one_file
from tests.gold.formats.samples import coco as data_set

ROWS = [
    {"image_id": 9 - n % 7, "category_id": n % 3, "bbox": [n, -0.1, 2.5, n / 7], "score": n / 99}
    for n in range(99)
]


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.setattr(plain_results, "BYTES_AT_ONCE", 400)

    def saved(text):
        (tmp_path / "results.json").write_text(text)
        return one_file(tmp_path / "results.json")

    return saved


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS[:1]),
        "\ufeff" + json.dumps(ROWS, indent=1, sort_keys=True) + "\n",
        json.dumps([row | {"id": 5, "image_id": 2**40 + row["image_id"]} for row in ROWS]),
    ],
    ids=["usual", "one row", "indented", "large ids"],
)
def test_it_agrees_with_the_general_reader(saved, monkeypatch, text):
    quick = plain_results.read(saved(text))
    monkeypatch.setattr(plain_results, "read", lambda file: None)
    general = coco_rows.read_results(saved(text))[0].on(quick.keys, quick.labels)
    assert quick.keys == sorted(general.keys, key=int)
    assert quick.columns().keys() == general.columns().keys()
    for name, column in general.columns().items():
        assert np.array_equal(quick.columns()[name], column), name


@pytest.mark.parametrize(
    "last",
    [
        {"image_id": "007"},
        {"image_id": 2**53 + 1},
        {"image_id": 1.5},
        {"score": None},
        {"bbox": [1, 1, -1, 1]},
        {"file_name": "a.jpg"},
        {"segmentation": [[1, 1, 5, 1, 5, 5]]},
        {"note": "}," * 400},
    ],
)
def test_it_stands_aside_for_any_other_row(saved, last):
    assert plain_results.read(saved(json.dumps([*ROWS, ROWS[0] | last]))) is None


@pytest.mark.parametrize("ending", ["", ",]", "]]", "," + " " * 500 + "]"])
def test_it_stands_aside_for_broken_json(saved, ending):
    assert plain_results.read(saved(json.dumps(ROWS)[:-1] + ending)) is None


def test_a_coco_file_of_corners_is_no_gold_to_score_against(saved):
    corners = ({"bbox": [x, 150, x + 20, 170]} for x in range(10, 300, 50))
    with pytest.raises(InputError, match="6 of 6 boxes leave the image"):
        coco.data_set(saved(json.dumps(data_set(*corners))))

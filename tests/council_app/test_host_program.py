"""Council as a library leaves its host program's settings alone."""

import subprocess
import sys

from PIL import Image

from gold import images
from tests.gold.formats.samples import Inputs

PROGRAM = """
import csv, warnings
from PIL import Image

def settings():
    bombs = [one for one in warnings.filters if one[2] is Image.DecompressionBombWarning]
    return Image.MAX_IMAGE_PIXELS, csv.field_size_limit(), bombs

before = settings()
from council_app import Project
import gold.formats.delimited, gold.images
assert settings() == before
"""


def test_importing_it_changes_no_limit():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)


def test_a_picture_past_the_hosts_limit_is_read_and_the_limit_stays(tmp_path, monkeypatch):
    Image.new("RGB", (100, 100)).save(path := tmp_path / "a.tiff")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert (images.load(path).size, Image.MAX_IMAGE_PIXELS) == ((100, 100), 10)


def test_a_cell_past_the_hosts_limit_is_read(project):
    text = f"image,label,xmin,ymin,xmax,ymax,notes\na.jpg,cat,1,1,50,50,{'x' * 200_000}\n"
    assert Inputs(project).read("a.csv", text)["boxes"] == 1

import shutil
import sys
from contextlib import closing
from hashlib import sha256
from importlib.util import find_spec
from io import BytesIO

import numpy as np
import pytest
import tomlkit
from PIL import ExifTags, Image, ImageDraw, ImageFont

from council.errors import InputError
from council_app import Project
from council_app.running.redaction import prepare, redact
from council_app.settling import Deriver, refresh
from council_app.settling.judge_picture import picture_for_judges
from gold.images import redaction
from gold.store import pictures, verdicts
from tests.factories import AWAY, HERE, ballot, case, fill, vote
from tests.provider import Provider

SIGN = (200, 200, 260, 220)


def find_white(image):
    """Stands in for the OCR detector: white pixels are text."""
    box = Image.fromarray(np.asarray(image).min(axis=2) > 200).getbbox()
    return [box] if box else []


def write_on(project, key, place=SIGN):
    path = pictures.path_of(project.store, key)
    image = Image.open(path).convert("RGB")
    for x in range(place[0], place[2], 4):
        ImageDraw.Draw(image).line((x, place[1], x, place[3] - 1), "white")
    image.save(path)
    refresh(project, pixels=True)
    return path


def turn_on(project):
    project.settings_path.write_text("redact = true\n")
    refresh(project)


@pytest.fixture
def original(project):
    fill(project, case([HERE], [AWAY], image="photos/street.png"))
    return write_on(project, "street")


def reasons(project):
    return verdicts.find(project.store, "street").reasons


def test_judges_get_nothing_until_there_is_a_copy_and_then_only_the_copy(project, original):
    before = original.read_bytes()
    turn_on(project)
    assert picture_for_judges(project, "street") == reasons(project) == "not_redacted"
    result = prepare(project, detector=find_white)
    assert result == {"copies": 1, "with_text": 1, "withheld": [], "missing": []}
    assert reasons(project) == "awaiting_ballots"
    shown = picture_for_judges(project, "street")
    assert shown.sha256 == sha256(shown.path.read_bytes()).hexdigest()
    assert Image.open(shown.path).getcolors() == [(500 * 500, (1, 0, 128))]
    assert original.read_bytes() == before


@pytest.mark.parametrize("on", [True, False])
def test_text_reaches_a_judge_only_with_redaction_off(project, monkeypatch, on):
    def find_green(image):
        red, green, blue = np.asarray(image.convert("RGB"), int).transpose(2, 0, 1)
        box = Image.fromarray((green > 200) & (red < 40) & (blue < 40)).getbbox()
        return [box] if box else []

    fill(project, case([HERE], [AWAY]))
    picture = Image.open(path := pictures.path_of(project.store, "street"))
    ImageDraw.Draw(picture).rectangle((180, 180, 280, 280), outline="lime", width=12)
    picture.save(path)
    monkeypatch.setattr(redaction, "ocr_detector", lambda: find_green)
    with closing(Provider()) as provider:
        judges = [{"model": model, "base_url": provider.url} for model in "abc"]
        project.settings_path.write_text(tomlkit.dumps({"redact": on, "judges": judges}))
        project.run()
    asked = [call for call in provider.calls if not call.is_sight_check]
    assert [any(map(find_green, call.pictures)) for call in asked] == [not on] * 3


def test_a_ballot_on_other_pixels_does_not_count(project, original):
    vote(project, "street", *[ballot(p1="keep", p2="keep")] * 3)
    assert all(Deriver(project)("street").evidence.ballots)
    turn_on(project)
    prepare(project, detector=find_white)
    assert Deriver(project)("street").evidence.ballots == [None] * 3
    assert reasons(project) == "awaiting_ballots"


def test_a_picture_that_still_reads_is_withheld(project, original, tmp_path):
    turn_on(project)
    assert prepare(project, detector=lambda _: [SIGN])["withheld"] == ["street"]
    assert picture_for_judges(project, "street") == reasons(project) == "text_withheld"
    assert redact(project, tmp_path / "out")["withheld"] == ["street"]
    assert not list((tmp_path / "out").iterdir())


def test_judges_do_not_vote_on_a_box_that_was_blanked(project):
    fill(project, case([SIGN], [AWAY]))
    write_on(project, "street")
    turn_on(project)
    prepare(project, detector=find_white)
    assert reasons(project) == "text_withheld"


@pytest.mark.parametrize("change", ["original edited", "copy replaced", "copy deleted"])
def test_a_copy_stands_only_for_what_was_verified(project, original, change):
    turn_on(project)
    prepare(project, detector=find_white)
    copy = picture_for_judges(project, "street").path
    if change == "original edited":
        write_on(project, "street", (200, 250, 260, 270))
    elif change == "copy replaced":
        shutil.copyfile(original, copy)
    else:
        copy.unlink()
    assert picture_for_judges(project, "street") == "not_redacted"
    prepare(project, detector=find_white)
    assert not find_white(Image.open(picture_for_judges(project, "street").path))


def test_a_moved_project_keeps_its_copies_and_needs_no_detector(project, original, tmp_path):
    turn_on(project)
    prepare(project, detector=find_white)
    project.close()
    with Project(shutil.copytree(project.folder, tmp_path / "moved")) as moved:
        assert prepare(moved, detector=lambda _: pytest.fail("detected again"))["copies"] == 1


def test_an_exported_copy_is_upright_and_has_no_metadata(project, tmp_path):
    fill(project, case([HERE], [HERE], image="photos/a.JPG", width=200, height=400))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = 6, "Ann Example"
    Image.new("RGB", (400, 200)).save(tmp_path / "a.JPG", exif=exif, comment="Ann Example")
    with project.store.writing():
        pictures.locate(project.store, "street", str(tmp_path / "a.JPG"))
    redact(project, tmp_path / "out", detector=find_white)
    copy = tmp_path / "out" / "photos" / "a.JPG"
    assert Image.open(copy).size == (200, 400)
    assert b"Ann Example" not in copy.read_bytes()


def test_export_stays_in_its_folder_and_overwrites_nothing(project, tmp_path):
    names = ["../a.png", "/a.png", "b.tif"]
    fill(project, *(case([], [], key=str(n), image=name) for n, name in enumerate(names)))
    redact(project, tmp_path / "out", detector=find_white)
    written = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert (written[0][:2], *written[1:]) == ("a-", "a.png", "b.tif.png")
    with pytest.raises(InputError, match="new or empty"):
        redact(project, project.folder / "images", detector=find_white)


def test_the_command_says_what_it_lacks(project, original, cli, monkeypatch):
    assert "`redact = true`" in cli("redact", "-C", project.folder).err
    turn_on(project)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    refused = cli("redact", "-C", project.folder)
    assert (refused.code, ".[redact]" in refused.err) == (2, True)
    monkeypatch.setattr(redaction, "ocr_detector", lambda: find_white)
    assert cli("redact", "-C", project.folder, "--json").json["with_text"] == 1
    original.write_bytes(b"not a picture")
    done = cli("redact", "-C", project.folder, "-o", project.folder / "out", "--json")
    assert (done.code, done.json["missing"]) == (1, ["street"])


@pytest.mark.parametrize("size", [(1281, 700), (4000, 3000), (2400, 1280)])
def test_tiles_show_every_pixel_of_a_large_picture_at_full_size(size):
    seen = np.zeros(size, bool)
    for view, (x, y), scale in redaction.views(Image.new("L", size)):
        assert max(view.size) <= redaction.TILE
        seen[x : x + view.width, y : y + view.height] |= scale == 1
    assert seen.all()


@pytest.mark.skipif(not find_spec("rapidocr"), reason="needs the redact extra")
def test_the_real_detector_leaves_no_ink_of_a_plate_and_nothing_else_changes():
    picture = Image.new("RGB", (320, 80), "white")
    ImageDraw.Draw(picture).text((20, 30), "KX 4729", "black", ImageFont.load_default(16))
    picture.paste("tan", (200, 0, 320, 80))
    content, _ = redaction.redact(picture, redaction.ocr_detector(), ".png")
    colours = {colour: pixels for pixels, colour in Image.open(BytesIO(content)).getcolors()}
    assert colours == {(255, 255, 255): 200 * 80, (210, 180, 140): 120 * 80}

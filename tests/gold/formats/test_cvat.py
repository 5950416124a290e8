import pytest

from council.errors import InputError
from tests.gold.formats.samples import B, C, cvat, left_out, near, noted

SIZE = "<original_size><width>400</width><height>200</height></original_size>"


def video(*boxes, about=""):
    track = "".join(f"<box {box} {C}/>" for box in boxes)
    meta = f"<meta><task>{about}{SIZE}</task></meta>"
    return f'<annotations>{meta}<track id="4" label="cat">{track}</track></annotations>'


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (f"box {C}", B),
        (f'box {C} rotation="90"', (130, 10, 150, 90)),
        (f'box {C} rotation="30"', (100.36, 21.34, 179.64, 78.66)),
        ('box xtl="-20" ytl="90" xbr="60" ybr="110" rotation="90"', (10, 60, 30, 140)),
        ('polygon points="100,40;180,45;120,60"', B),
        ('ellipse cx="140" cy="50" rx="40" ry="10"', B),
        ('ellipse cx="140" cy="50" rx="10" ry="10" rotation="45"', (130, 40, 150, 60)),
        ('mask rle="1600" left="100" top="40" width="80" height="20"', B),
    ],
)
def test_a_shape_becomes_its_box(inputs, shape, box):
    inputs.read("a.xml", cvat(f'<{shape} label="cat"/>'))
    assert inputs.drawn == [("cat", near(box))]


def test_source_and_attributes_are_kept(inputs):
    inner = '<attribute name="asleep">true</attribute>'
    shapes = [
        f'<box label="cat" source="{s}" {C}>{inner}</box>' for s in ("manual", "auto", "file")
    ]
    inputs.read("a.xml", cvat(*shapes))
    assert [box.source for box in inputs.boxes] == ["drawn", "machine", None]
    assert inputs.boxes[0].attributes == {"asleep": True}


@pytest.mark.parametrize("inner", ["", '<tag label="night"/>'])
def test_an_image_with_no_shapes_saw_nothing(inputs, inner):
    assert inputs.read("a.xml", cvat(inner))["saw_nothing"] == 1
    assert inputs.case.annotations[0].boxes == ()


def test_an_image_with_only_points_did_not_see_nothing(inputs):
    ledger = inputs.read("a.xml", cvat('<points label="cat" points="1,1"/>'))
    assert inputs.case.annotations == ()
    assert left_out(ledger)["other", "shapes that give no box: points"] == 1


def test_a_track_is_on_each_frame_until_it_is_outside(inputs):
    frames = ['frame="0" outside="0"', 'frame="1" outside="0" keyframe="0" occluded="1"']
    inputs.read("a.xml", video(*frames, 'frame="2" outside="1"'))
    assert [
        (c.key, c.frame, c.width, len(c.annotations[0].boxes)) for c in inputs.cases.values()
    ] == [
        ("frame_000000", 0, 400, 1),
        ("frame_000001", 1, 400, 1),
        ("frame_000002", 2, 400, 0),
    ]
    assert [(box.label, box.xyxy, box.track_id) for box in inputs.boxes] == [("cat", B, "4")] * 2


def test_each_frame_of_a_named_video_is_an_image_of_its_own(inputs):
    about = (
        "<source>gate.mp4</source><start_frame>10</start_frame><stop_frame>20</stop_frame>"
        "<frame_filter>step=5</frame_filter>"
    )
    inputs.set('[import]\nmissing_file = "saw-nothing"')
    inputs.picture("images/frame_000015.PNG")
    ledger = inputs.read("a.xml", video('frame="15"', 'frame="20" outside="1"', about=about))
    assert [(c.sequence, c.frame) for c in inputs.cases.values()] == [
        ("gate", n) for n in (10, 15, 20)
    ]
    assert (ledger["saw_nothing"], noted(ledger, "pictures not found")) == (2, 2)
    inputs.read("yard/b.xml", video('frame="15"', about=about.replace("gate", "yard")))
    assert len(inputs.cases) == 6


def test_frames_between_bare_keyframes_are_not_negatives(inputs):
    ledger = inputs.read(
        "a.xml", video('frame="0"', 'frame="2"', about="<stop_frame>2</stop_frame>")
    )
    (between,) = inputs.cases["frame_000001"].annotations
    assert (ledger["saw_nothing"], between.report) == (0, "incomplete")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            cvat('\n<box label="cat" xtl="1" ytl="x" xbr="2" ybr="3"/>'),
            "line 2: ytl is not a number",
        ),
        (cvat('<box label="cat" xtl="1" ytl="NaN" xbr="5" ybr="3"/>'), "not a place in an image"),
        (cvat()[:-5], "line 1: bad XML"),
        (video('frame="-1e308"', 'frame="2"'), "not the number of a frame"),
        (video('frame="inf"'), "line 1: .*infinity"),
        ("<annotations/>", "holds no images"),
        (video(about="<stop_frame>99999999999</stop_frame>"), "past the limit"),
    ],
)
def test_bad_input_is_named(inputs, text, message):
    with pytest.raises(InputError, match=message):
        inputs.read("a.xml", text)


def test_entities_reach_nothing(inputs):
    secret = inputs.write("secret.txt", "hidden")
    for entity in (f'SYSTEM "{secret.as_uri()}"', '"cat"'):
        shape = f'<box label="cat" {C}><attribute name="a">&x;</attribute></box>'
        with pytest.raises(InputError, match="entities are not read"):
            inputs.read("a.xml", f"<!DOCTYPE annotations [<!ENTITY x {entity}>]>{cvat(shape)}")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_xml_is_read_in_the_encoding_that_it_declares(inputs, encoding):
    head = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n'
    inputs.read("a.xml", (head + cvat(f'<box label="café" {C}/>')).encode(encoding))
    assert inputs.drawn == [("café", B)]


def job(number, who="", created="", about="", shapes=f'<box frame="0" {C}/>'):
    assignee = f"<assignee><username>{who}</username><email>{who}@example.com</email></assignee>"
    meta = f"<job><id>{number}</id><created>{created}</created>{assignee}{about}</job>{SIZE}"
    return f'<annotations><meta>{meta}</meta><track label="cat">{shapes}</track></annotations>'


def test_the_videos_of_two_jobs_stay_apart_unless_they_are_named_as_one(inputs):
    inputs.write("a.xml", job(1, "ada"))
    inputs.write("b.xml", job(2, "bo"))
    assert noted(inputs.bring("a.xml", "b.xml"), "cvat_videos") == 2
    assert list(inputs.cases) == ["job-1/frame_000000", "job-2/frame_000000"]
    inputs.set('[import]\ncvat_videos = { job-1 = "gate", job-2 = "gate" }')
    inputs.bring("a.xml", "b.xml")
    assert [a.annotator for a in inputs.cases["gate/frame_000000"].raters] == ["ada", "bo"]


def test_jobs_of_one_task_are_of_one_video(inputs):
    for number, who in enumerate(("ada", "bo")):
        inputs.read(f"{number}.xml", job(number, who, "2024-03-04 10:00:00.123456+00:00"))
    assert list(inputs.by_rater) == ["ada", "bo"]
    assert "example.com" not in inputs.case.model_dump_json()


@pytest.mark.parametrize("assignees", [("ada", "ada"), ("", ""), ("ada", "reviewer")])
def test_a_job_exported_twice_is_one_rater(inputs, assignees):
    for name, who in zip(("monday.xml", "friday.xml"), assignees, strict=True):
        inputs.read(name, job(12, who))
    assert len(inputs.case.annotations) == 1


def test_frames_exported_as_images_have_their_videos_name(inputs):
    meta = "<meta><task><stop_frame>9</stop_frame></task><source>gate.mp4</source></meta>"
    inputs.read("a.xml", cvat(name="frame_000003").replace("<image", f"{meta}<image"))
    assert (inputs.case.key, inputs.case.sequence, inputs.case.frame) == (
        "gate/frame_000003",
        "gate",
        3,
    )


def test_a_frame_with_no_track_is_a_negative_only_if_its_picture_was_exported(inputs):
    inputs.write("ada/annotations.xml", video('frame="0"', about="<stop_frame>2</stop_frame>"))
    for n in (0, 2):
        inputs.picture(f"ada/images/frame_00000{n}.PNG")
    ledger = inputs.bring("ada", as_gold=True)
    assert {case.frame: len(case.gold.boxes) for case in inputs.cases.values()} == {0: 1, 2: 0}
    assert noted(ledger, "frames with no track") == 1


def test_a_job_of_chosen_frames_has_no_negatives_between_them(inputs):
    inputs.set('[import]\nmissing_file = "saw-nothing"')
    about = "<size>2</size><stop_frame>9</stop_frame>"
    inputs.read("a.xml", video('frame="3"', 'frame="4" outside="1"', about=about))
    assert inputs.case.frame == 3


def test_a_project_numbers_each_videos_frames_from_its_own_start(inputs):
    tasks = "".join(
        f"<task><id>{n}</id><size>5</size><stop_frame>4</stop_frame><subset>Train</subset>"
        f"<source>{name}.mp4</source>{SIZE}</task>"
        for n, name in enumerate(("gate", "yard"))
    )
    tracks = "".join(
        f'<track label="cat" task_id="{n}"><box frame="{frame}" {C}/></track>'
        for n, frame in enumerate((1, 6))
    )
    meta = f"<meta><project><tasks>{tasks}</tasks></project></meta>"
    inputs.read("a.xml", f"<annotations>{meta}{tracks}</annotations>")
    assert inputs.splits == {"gate/frame_000001": "train", "yard/frame_000001": "train"}


def test_pictures_with_the_names_of_frames_join_across_tasks(inputs):
    for n, who in enumerate(("ada", "bo"), 1):
        meta = f"<meta><task><id>{n}</id><mode>annotation</mode></task></meta>"
        box = f'<box label="cat" xtl="{n}" ytl="{n}" xbr="{30 + n}" ybr="{30 + n}"/>'
        text = cvat(box, name="frame_000003.png")
        inputs.read(f"{who}.xml", text.replace("<image", f"{meta}<image"))
    assert (inputs.case.key, list(inputs.by_rater)) == ("frame_000003.png", ["ada", "bo"])


def test_a_job_that_two_people_did_in_turn_can_be_given_their_names(inputs):
    inputs.write("a.xml", job(12, "ada"))
    inputs.write("b.xml", job(12, "bo").replace('xtl="100"', 'xtl="90"'))
    with pytest.raises(InputError, match="--annotator"):
        inputs.bring("a.xml", "b.xml")
    inputs.bring("a.xml", "b.xml", annotators=["ada", "bo"])
    assert list(inputs.by_rater) == ["ada", "bo"]

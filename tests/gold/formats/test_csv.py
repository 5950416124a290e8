import gzip

import pytest

from council.errors import InputError
from tests.gold.formats.samples import HEADER, B, left_out, noted

CAT = "a.jpg,cat,100,40,180,60"


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{HEADER}\r\n{CAT}\r\n",
        f"{HEADER}\r{CAT}\r",
        "image,label,xmin,xmax,ymin,ymax\na.jpg,cat,100,180,40,60",
        "image,label,x,y,width,height\na.jpg,cat,100,40,80,20",
        "image,label,width,height,xmin,ymin,xmax,ymax\na.jpg,cat,400,200,100,40,180,60",
        "image,label,width,height,x,y,w,h\na.jpg,cat,400,200,100,40,80,20",
        "image,label,cx,cy,w,h\na.jpg,cat,140,50,80,20",
        "image,label,x0,y0,x1,y1\na.jpg,cat,100,40,180,60",
        "image_id,filename,class,x1,y1,x2,y2\n7,a.jpg,cat,100,40,180,60",
        ",File Name, CLASS ,X min (px),Y-Min,x_max,yMax,,\n0, a.jpg , cat ,100.0,40,1.8e2,60,,",
        f"Boxes, March\n\n{HEADER}\n,,,,,\n\n{CAT}\n{HEADER}\n",
        "sep=;\nimage;label;xmin;ymin;xmax;ymax\na.jpg;cat;100,0;40,00;180,000;60",
        f"{HEADER}\n{CAT}".replace(",", "\t"),
        f'{HEADER}\n"a.jpg", "cat","100,0","40","180","60"',
    ],
)
def test_a_table_as_people_save_it_gives_the_same_box(inputs, text):
    inputs.read("a.csv", text)
    assert (inputs.case.key, inputs.drawn) == ("a.jpg", [("cat", B)])


def test_width_and_height_beside_corners_are_the_images(inputs):
    inputs.read("a.csv.gz", gzip.compress(f"{HEADER},width,height\n{CAT},400,200".encode()))
    assert (inputs.case.width, inputs.case.height) == (400, 200)


def test_text_stays_text(inputs):
    inputs.read("a.csv", f"{HEADER}\n007,NA,100,40,180,60")
    assert (inputs.case.key, inputs.drawn) == ("007", [("NA", B)])


def test_fractions_must_be_declared(inputs):
    inputs.picture("a.jpg")
    with pytest.raises(InputError, match=r'line 2: .*units = "fractions"'):
        inputs.read("a.csv", f"{HEADER}\na.jpg,cat,0.25,0.2,0.45,0.3")
    inputs.set('[import.csv]\nunits = "fractions"')
    inputs.bring("a.csv")
    assert inputs.drawn == [("cat", B)]
    with pytest.raises(InputError, match="not a fraction"):
        inputs.read("a.csv", f"{HEADER}\n{CAT}")


def test_an_empty_row_saw_nothing_and_no_row_did_not_look(inputs):
    rows = [f"{CAT},Ada", f"{CAT},ada", "a.jpg,,,,,,bo", "b.jpg,,,,,,bo", "c.jpg,,,,,,"]
    inputs.read("a.csv", "\n".join([f"{HEADER},annotator", *rows]))
    assert [[(a.annotator, len(a.boxes)) for a in c.raters] for c in inputs.cases.values()] == [
        [("Ada", 2), ("bo", 0)],
        [("bo", 0)],
    ]


def test_ratings_reports_and_other_columns(inputs):
    rows = [f"{CAT},4,,trap,x", "a.jpg,dog,1,1,9,9,3.0,Unusable,trap,x"]
    ledger = inputs.read(
        "a.csv", "\n".join([f"{HEADER},Plausibility,report,population,note", *rows])
    )
    (annotation,) = inputs.case.annotations
    assert (annotation.ratings, annotation.report) == ({"plausibility": 3}, "unusable")
    assert (inputs.case.population, left_out(ledger)) == (
        "trap",
        {("other", "columns not used"): 1},
    )


def test_columns_and_the_encoding_can_be_named(inputs):
    inputs.write(
        "a.csv", "image,species,xmin,ymin,xmax,ymax\na.jpg,café,100,40,180,60".encode("cp1252")
    )
    with pytest.raises(InputError, match="line 2: not utf-8 text"):
        inputs.bring("a.csv")
    inputs.set('[import.csv]\nencoding = "cp1252"')
    with pytest.raises(InputError, match="species are not used"):
        inputs.bring("a.csv")
    inputs.set('[import.csv]\nencoding = "cp1252"\ncolumns = {label = "Species"}')
    inputs.bring("a.csv")
    assert inputs.drawn == [("café", B)]


@pytest.mark.parametrize(("other", "right"), [("40.5", 1180), ('"40,5"', 1.18)])
def test_the_file_shows_what_a_comma_in_a_number_means(inputs, other, right):
    inputs.read("a.csv", f'{HEADER}\na.jpg,cat,0,{other},"1,180",60')
    assert inputs.drawn == [("cat", (0, 40.5, right, 60))]


@pytest.mark.parametrize(
    ("row", "box"),
    [("0;40,5;1.180;1.200,5", (0, 40.5, 1180, 1200.5)), ("0;40.5;1.180;60", (0, 40.5, 1.18, 60))],
)
def test_and_what_a_point_means_between_semicolons(inputs, row, box):
    inputs.read("a.csv", f"{HEADER.replace(',', ';')}\na.jpg;cat;{row}")
    assert inputs.drawn == [("cat", box)]


def test_a_rare_backwards_box_is_mended(inputs):
    ledger = inputs.read("a.csv", "\n".join([HEADER, *[CAT] * 60, "a.jpg,dog,180,60,100,40"]))
    assert (inputs.drawn[-1], noted(ledger, "swapped corners")) == (("dog", B), 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CAT, "line 1: no header names the columns"),
        ("", "it is empty"),
        (HEADER, "holds no images"),
        (f"{HEADER},xmin\n{CAT},1", "two columns are 'xmin'"),
        (f"{HEADER}\n{CAT}\na.jpg,cat,NaN,40,180,60", "line 3: xmin is not a number: 'NaN'"),
        (f"{HEADER}\na.jpg,cat,100,,180,60", "line 2: ymin is missing"),
        (f"{HEADER}\na.jpg,cat,100,5,40,180,60", "line 2: 7 cells"),
        (f"{HEADER}\n{CAT}\nExported on Monday", "line 3: 1 cells"),
        (f"{HEADER}\n,cat,100,40,180,60", "line 2: the image is missing"),
        (f'{HEADER}\na.jpg,"cat,100,40,180,60', "line 2: unexpected end"),
        (f'{HEADER}\na.jpg,cat,100,40,"1,180",60', "a decimal mark, or thousands"),
        (f"{HEADER}\na.jpg,cat,100,40,80,20", "corners and sizes mixed up"),
        (f"{HEADER},annotator\n{CAT},", "line 2: the annotator is missing"),
        (f"{HEADER},naturalness\n{CAT},9", "outside its scale"),
        (f"{HEADER},population\n{CAT},odd", "line 2: population: Input should be"),
        (f"{HEADER},width,height\n{CAT},400,200\n{CAT},300,200", "line 3: .* another size"),
    ],
)
def test_bad_input_is_named(inputs, text, message):
    with pytest.raises(InputError, match=message):
        inputs.read("a.csv", text)


def test_a_file_with_no_header_is_read_once_its_columns_are_listed(inputs):
    inputs.write("set/README.txt", "Notes on the export.")
    inputs.write("set/boxes.csv", "a.jpg,100,40,180,60,cat\nb.jpg,,,,,\n")
    with pytest.raises(InputError, match=r"boxes\.csv, line 1: no header") as refusal:
        inputs.bring("set")
    inputs.set(f"[import.csv]\n{str(refusal.value).partition('such as ')[2]}")
    assert (inputs.bring("set")["saw_nothing"], inputs.drawn) == (1, [("cat", B)])


def test_roboflows_file_for_retinanet_needs_no_header(inputs):
    inputs.read("_annotations.csv", "b.jpg,,,,,\na.jpg,100,40,180,60,cat\n")
    assert (len(inputs.cases), inputs.drawn) == (2, [("cat", B)])


def test_a_box_may_be_in_one_cell(inputs):
    with pytest.raises(InputError, match="xywh or xyxy"):
        inputs.read("a.csv", 'image,label,bbox\na.jpg,cat,"[100.0, 40, 80, 20]"\nb.jpg,,[]')
    inputs.set('[import.csv]\ncolumns = { xywh = "bbox" }')
    assert (inputs.bring("a.csv")["saw_nothing"], inputs.drawn) == (1, [("cat", B)])


def test_boxes_to_ignore(inputs):
    inputs.read("a.csv", f"{HEADER},IsGroupOf,difficult\n{CAT},1,0\n{CAT},-1,1")
    flags = [(box.crowd, box.attributes) for box in inputs.boxes]
    assert flags == [(True, None), (False, {"difficult": True})]


@pytest.mark.parametrize(("names", "labels"), [("cat dog cat", "cat dog cat"), ("x y z", "0 1 0")])
def test_a_class_number_gives_way_to_its_name(inputs, names, labels):
    rows = [f"a.jpg,{n % 2},1,1,{n + 9},9,{name}" for n, name in enumerate(names.split())]
    inputs.read("a.csv", "\n".join(["image,class,xmin,ymin,xmax,ymax,name", *rows]))
    assert [label for label, _ in inputs.drawn] == labels.split()


@pytest.mark.parametrize("columns", ["sequence,frame", "Video ID,frame_index"])
def test_a_frames_video_and_number_are_read(inputs, columns):
    rows = [
        "a.jpg,NA,,ada",
        "a.jpg,v1,,bo",
        "1.jpg,v1,1.0,ada",
        "1.jpg,v2,1 200,ada",
        "b.jpg,,x,ada",
    ]
    text = "".join(f"{row},cat,1,1,50,50\n" for row in rows)
    inputs.read("a.csv", f"image,{columns},rater,label,xmin,ymin,xmax,ymax\n{text}")
    assert {key: (case.sequence, case.frame) for key, case in inputs.cases.items()} == {
        "a.jpg": ("v1", None),
        "b.jpg": (None, None),
        "v1/1.jpg": ("v1", 1),
        "v2/1.jpg": ("v2", 1200),
    }

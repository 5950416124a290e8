"""This module reads the CSV, JSON and saved projects of the VGG Image Annotator 1 and 2."""

import re
from collections.abc import Iterator
from math import degrees
from typing import Any, NamedTuple

import msgspec

from gold.formats import json, label_fields
from gold.formats.delimited import plain
from gold.formats.file_head import FileHead
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work
from gold.formats.readers.crowd import ResultsTable, json_cell, with_default_label
from gold.formats.shapes import Shape, ellipse, polygon, rectangle, with_attributes
from gold.formats.sources import File

_COLUMNS = ("filename", "region_shape_attributes")
_PROJECT = "_via_img_metadata"
_LABEL_FIELDS = ("label", "class", "category", "classname", "object", "type", "name")


class _Region(msgspec.Struct):
    shape_attributes: dict[str, Any]
    region_attributes: dict[str, Any] = {}


class _Picture(msgspec.Struct):
    filename: str
    regions: list[_Region] | dict[str, _Region] = []
    size: str | int | None = None


class _Listed(NamedTuple):
    name: str
    file_size: str
    """VIA tells two pictures of one name apart by their bytes. It gives -1 for an address."""
    at: Place
    regions: list[_Region]


def recognises(head: FileHead) -> bool:
    first = head.start_of(next(iter(head.fields), ""))
    is_export = first.startswith(b"{") and b'"filename"' in first and b'"regions"' in first
    return head.has(_PROJECT) or is_export or head.has_columns(*_COLUMNS)


def read(context: ReadContext) -> list[ImageEntry]:
    listed: list[_Listed] = []
    for file in context.files:
        is_json = context.head(file).is_json
        listed += _from_json(file) if is_json else _from_table(context, file)
    field = _label_field(context, [region for image in listed for region in image.regions])
    entries: dict[tuple[str, str, str], ImageEntry] = {}
    for name, file_size, at, regions in listed:
        origin = "" if context.settings.one_name_one_image else _bytes(file_size)
        new = ImageEntry(name, at, [Work()], origin=origin)
        (work,) = entries.setdefault((at.file, name, origin), new).works
        for region in regions:
            with at.locate_errors():
                _add_region(context, work, region, field, at)
    if field and not context.settings.label_field:
        label_fields.refuse_constant_attribute(context.at, field, entries.values(), _LABEL_FIELDS)
    return with_default_label(context, list(entries.values()))


def _bytes(file_size: str) -> str:
    """Return a file's size as plain digits, however a spreadsheet spelt it, or "" if it has none."""
    try:
        size = int(float(re.sub(r"[,\s]|\.(?=\d{3}\b)", "", file_size)))
    except (ValueError, OverflowError):
        return ""
    return str(size) if size > 0 else ""


def _add_region(context: ReadContext, work: Work, region: _Region, field: str, at: Place) -> None:
    attributes, kind = _answers(region), str(region.shape_attributes.get("name"))
    given = attributes.pop(field, "")
    # A checkbox may have several ticks, and then there is a box for each.
    for label in (str(tick).strip() for tick in (given if isinstance(given, list) else [given])):
        if shape := _shape(label, region.shape_attributes):
            shape.extras = with_attributes(attributes)
            work.shapes.append(shape)
        elif kind in ("point", "polyline"):
            context.no_box(work, kind, at, label)
        else:
            context.unread(work, kind, at)


def _from_json(file: File) -> Iterator[_Listed]:
    whole = json.decode(file, dict[str, Any])
    with Place(file.shown).locate_errors():
        pictures = json.convert(whole.get(_PROJECT, whole), dict[str, Any])
    for key, given in pictures.items():
        with (at := Place(file.shown, key)).locate_errors():
            picture = json.convert(given, _Picture)
        regions = picture.regions
        regions = list(regions.values()) if isinstance(regions, dict) else regions
        yield _Listed(picture.filename, str(picture.size), at, regions)


def _from_table(context: ReadContext, file: File) -> Iterator[_Listed]:
    table = ResultsTable(context, file, _COLUMNS)
    name, shape, attributes, size = map(table.column, (*_COLUMNS, "region_attributes", "file_size"))
    for row, at in table.rows():
        with at.locate_errors():
            region = _Region(
                json_cell(row[shape], shape, dict[str, Any]),
                json_cell(row[attributes] or "{}", attributes, dict[str, Any]),
            )
        regions = [region] if region.shape_attributes else []
        yield _Listed(row[name], row[size], at, regions)


def _answers(region: _Region) -> dict[str, Any]:
    """Return the attributes that have a value. A checkbox becomes the list of its ticked options."""
    given = {
        name: [option for option, tick in value.items() if tick]
        if isinstance(value, dict)
        else value
        for name, value in region.region_attributes.items()
    }
    return {name: value for name, value in given.items() if value not in ("", [], None)}


def _label_field(context: ReadContext, regions: list[_Region]) -> str:
    """Return the attribute that holds the label.

    VIA has no labels, only attributes that projects name.
    """
    used = list(dict.fromkeys(name for region in regions for name in _answers(region)))
    if chosen := context.settings.label_field:
        fitting = [name for name in used if name == chosen]
    else:
        fitting = [name for usual in _LABEL_FIELDS for name in used if plain(name) == usual]
        fitting = fitting or (used if len(used) == 1 else [])
    if used and not fitting:
        raise context.at.error(
            f"which of the attributes {', '.join(used)} is a region's label? Say label_field = "
            '"NAME" under [import] in council.toml'
        )
    if len(used) > 1 and not chosen:
        cause = f"files whose labels are taken from {fitting[0]!r} (see [import] label_field)"
        context.ledger.note(cause, str(context.source.path))
    return fitting[0] if fitting else ""


def _shape(label: str, about: dict[str, Any]) -> Shape | None:
    def numbers(*fields: str) -> list[float]:
        if missing := [field for field in fields if field not in about]:
            raise ValueError(f"a {about['name']} needs {', '.join(missing)}")
        return [json.convert(about[field], float) for field in fields]

    match about.get("name"):
        case "rect":
            return rectangle(label, *numbers("x", "y", "width", "height"))
        case "circle":
            return ellipse(label, *numbers("cx", "cy", "r", "r"))
        case "ellipse":
            shape = ellipse(label, *numbers("cx", "cy", "rx", "ry"))
            shape.rotation = degrees(json.convert(about.get("theta") or 0, float))
            return shape
        case "polygon":
            xs, ys = (json.convert(about.get(f"all_points_{a}"), list[float]) for a in "xy")
            if len(xs) != len(ys):
                raise ValueError("a polygon needs as many all_points_x as all_points_y")
            return polygon(label, [value for point in zip(xs, ys, strict=True) for value in point])
    return None

"""Label Studio exports JSON, JSON-MIN and CSV.

Coordinates are percentages of the upright picture.
"""

import re
from base64 import urlsafe_b64decode
from collections import Counter, defaultdict
from typing import Any
from urllib.parse import unquote

from gold.formats import label_fields, names, namesakes
from gold.formats.file_head import FileHead
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work, size_of
from gold.formats.readers.crowd import SKIPPED, SUPERSEDED
from gold.formats.readers.label_studio_regions import LABEL_CONTROLS, add_region
from gold.formats.readers.label_studio_tasks import (
    COLUMNS,
    StudioAnnotation,
    StudioResult,
    StudioTask,
    has_whole_tasks,
    tasks_of,
)

_UPLOAD = re.compile(r"(?:^|/)(?:data/)?upload/(?:\d+/)?(([0-9a-f]{8}-)?[^/]+)$")
_VIDEO = re.compile(r"\.(mp4|webm|mov|avi|mkv)($|\?)", re.IGNORECASE)
_NAME_THE_FIELD = 'Say image = "FIELD" under [import.label_studio] in council.toml'


def recognises(head: FileHead) -> bool:
    if not head.is_json:
        return head.has_columns(*COLUMNS)
    if has_whole_tasks(head):
        return head.is_list or any(map(head.has, ("annotations", "completions")))
    is_row = head.has("id", "annotator") and not head.has("category_id")
    marks = re.search(r'"(annotation_id|original_width|(rectangle|polygon)labels)"', head.text)
    return head.is_list and (is_row or marks is not None) and not head.has("category_id")


def read(context: ReadContext) -> list[ImageEntry]:
    entries: list[ImageEntry] = []
    for file in context.files:
        for task, at in tasks_of(context, file):
            with at.locate_errors():
                entries += _task(context, task, at)
    _name_uploads(context, entries)
    if len(context.label_controls) == 1 and not context.settings.label_field:
        chosen = min(context.label_controls)
        label_fields.refuse_constant_attribute(context.at, chosen, entries, LABEL_CONTROLS)
    return entries


def _task(context: ReadContext, task: StudioTask, at: Place) -> list[ImageEntry]:
    annotations = task.annotations or task.completions or []
    every = [result for annotation in annotations for result in annotation.result or ()]
    if any(result.value.sequence for result in every) or _is_video(task.data):
        raise ValueError(
            "Label Studio's video is not read. Label the frames as images, or the video in CVAT"
        )
    targets = {result.to_name for result in every}
    pictures = _pictures(task.data, context.settings.label_studio.image, targets)
    entries = {slot: _entry(url, at) for slot, url in pictures.items()}
    cause = "predictions, which are not human annotations"
    context.ledger.leave_out("other", cause, str(at), len(task.predictions or ()))
    context.ledger.leave_out("other", "drafts, never submitted", str(at), len(task.drafts or ()))
    for annotation in _latest_annotations(context, annotations, at):
        for slot, results in _by_picture(annotation, entries).items():
            # Of several pictures, one without a mark may never have been opened.
            if len(entries) == 1 or any(result.value.is_placed for result in results):
                entries[slot].works.append(_work(context, annotation, results, entries[slot]))
    return list(entries.values())


def _by_picture(
    annotation: StudioAnnotation, entries: dict[str, ImageEntry]
) -> dict[str, list[StudioResult]]:
    results: dict[str, list[StudioResult]] = {slot: [] for slot in entries}
    for result in annotation.result or ():
        for slot in _slots(result, entries):
            results[slot].append(result)
    return results


def _entry(url: str, at: Place) -> ImageEntry:
    # The host of a file that Label Studio serves itself says nothing of the picture.
    origin = "" if "/data/" in url or "fileuri=" in url else namesakes.origin_of(url)
    return ImageEntry(_name(url), at, [], full=100, origin=origin)


def _latest_annotations(
    context: ReadContext, annotations: list[StudioAnnotation], at: Place
) -> list[StudioAnnotation]:
    """Return each person's latest annotation, and any ground truth."""
    latest: dict[object, StudioAnnotation] = {}
    for annotation in sorted(annotations, key=lambda a: str(a.updated_at or a.created_at or "")):
        dropped, cause = annotation, SKIPPED
        if annotation.last_action == "rejected" and not context.settings.label_studio.keep_rejected:
            cause = "rejected by a reviewer (see [import.label_studio] keep_rejected)"
        elif not (annotation.was_cancelled or annotation.skipped):
            slot = (annotation.annotator, annotation.ground_truth)
            earlier, latest[slot] = latest.get(slot), annotation
            if earlier is None:
                continue
            dropped, cause = earlier, SUPERSEDED
        boxes = sum(r.type.startswith("rectangle") for r in dropped.result or ())
        context.ledger.leave_out_annotation(cause, str(at), boxes)
    return list(latest.values())


def _pictures(data: dict[str, Any], field: str | None, targets: set[str]) -> dict[str, str]:
    """Return a task's picture URLs, by field, or by position where a field lists several.

    `targets` are the `to_name`s of the task's results.
    """
    if field is not None and field not in data:
        raise ValueError(f"its data has no field {field!r}")
    others = targets & data.keys() - {"image"}
    if field is None and data.get("image") and not any(_is_picture(data[name]) for name in others):
        field = "image"
    pictures = {}
    for name, value in ({field: data[field]} if field else data).items():
        if isinstance(value, str) and (field or _is_picture(value)):
            pictures[name] = value
        elif isinstance(value, list):
            for n, item in enumerate(value):
                urls = item.values() if isinstance(item, dict) else [item]
                pictures |= {str(n): url for url in urls if _is_picture(url)}
    if any(url.startswith("data:") for url in pictures.values()):
        raise ValueError(
            "its picture is embedded, and so has no name. Give each task a field with the picture's "
            f"file name. {_NAME_THE_FIELD}"
        )
    if not pictures:
        raise ValueError(f"no field of its data names a picture file. {_NAME_THE_FIELD}")
    return pictures


def _is_video(data: dict[str, Any]) -> bool:
    urls = [value for value in data.values() if isinstance(value, str)]
    has_video = any(_VIDEO.search(url) for url in urls)
    return has_video and not data.get("image") and not any(map(_is_picture, urls))


def _is_picture(value: object) -> bool:
    return isinstance(value, str) and names.is_picture(_name(value))


def _slots(result: StudioResult, entries: dict[str, ImageEntry]) -> list[str]:
    if len(entries) == 1:
        return list(entries)
    repeated = re.search(r"\d+$", result.to_name)
    for slot in (str(result.item_index), result.to_name, repeated and repeated[0]):
        if slot and slot in entries:
            return [slot]
    if result.value.is_placed:
        raise ValueError(f"a region is on one of several pictures. {_NAME_THE_FIELD}")
    return list(entries)


def _name(url: str) -> str:
    if local := re.search(r"/data/local-files/?\?d=([^&#]*)", url):
        return names.tidy(unquote(local[1]))
    if signed := re.search(r"[?&]fileuri=([\w=%-]+)", url):
        url = urlsafe_b64decode(unquote(signed[1]) + "==").decode()
    return names.from_reference(unquote(url) if url.startswith("/data/") else url)


def _name_uploads(context: ReadContext, entries: list[ImageEntry]) -> None:
    """Remove the prefix that Label Studio adds to uploads, unless it tells two of them apart."""
    uploads = [(entry, upload) for entry in entries if (upload := _UPLOAD.search(entry.name))]
    stored = {upload[1]: upload[1].removeprefix(upload[2] or "") for _, upload in uploads}
    times = Counter(stored.values())
    for entry, upload in uploads:
        entry.name = upload[1]
        if times[stored[entry.name]] > 1:
            cause = "uploads that share a name, and so keep Label Studio's prefix"
            context.ledger.note(cause, f"{entry.at} ({entry.name})")
        elif not context.find(entry.name, entry.at):
            entry.name = stored[entry.name]
            entry.picture = context.find_upload(entry.name, entry.at)


def _work(
    context: ReadContext,
    annotation: StudioAnnotation,
    results: list[StudioResult],
    entry: ImageEntry,
) -> Work:
    id_ = None if annotation.id is None else str(annotation.id)
    work = Work(annotator=annotation.annotator, id=id_, gold=bool(annotation.ground_truth))
    # User 1 of one server is not user 1 of another, but no two annotations share these.
    work.token = f"{id_} {annotation.created_at}" if id_ and annotation.created_at else ""
    regions: dict[object, list[StudioResult]] = defaultdict(list)
    loose = []
    for result in results:
        value = result.value
        if value.is_placed:
            regions[result.id, value.place].append(result)
            if entry.size is None:
                entry.size = size_of(result.original_width, result.original_height)
        elif result.type != "relation":
            loose.append(result)
    by_id = {region[0].id: region for region in regions.values() if region[0].id} if loose else {}
    for result in loose:
        if result.id in by_id:
            by_id[result.id].append(result)
        else:
            _whole_image(context, work, result, entry.at)
    for region in regions.values():
        add_region(context, work, region, entry.at)
    return work


def _whole_image(context: ReadContext, work: Work, result: StudioResult, at: Place) -> None:
    settings, answer = context.settings.label_studio, result.value.answer
    choices = answer if isinstance(answer, list) else [answer]
    scales = [s for s in context.scales if settings.ratings.get(s, s) == result.from_name]
    if scales:
        if len(choices) != 1 or not str(choices[0]).removesuffix(".0").lstrip("-").isdecimal():
            raise ValueError(
                f"the rating {result.from_name} must be a whole number, not {answer!r}"
            )
        value = int(float(choices[0]))
        # Clearing the stars leaves a 0.
        cleared = value == 0 and context.scales[scales[0]][0] > 0
        work.ratings[scales[0]] = None if cleared else value
    elif any(choice in settings.unusable for choice in choices):
        work.unusable = True
    elif result.type:
        cause = f"whole-image answers to {result.from_name!r}, not mapped in [import.label_studio]"
        context.ledger.leave_out("other", cause, f"{at} ({str(answer)[:40]})")

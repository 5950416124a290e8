"""This module reads SageMaker Ground Truth: its output manifest, or its consolidation requests.

The manifest has one merged answer for each image. The requests have each worker's own.
"""

from typing import Any

import msgspec

from gold.formats import json
from gold.formats.file_head import FileHead
from gold.formats.readers.base import ImageEntry, Place, ReadContext, Work, size_of
from gold.formats.readers.crowd import Answers, Extent, json_cell, json_items
from gold.formats.readers.mturk import CrowdForm
from gold.formats.shapes import Size
from gold.formats.sources import File


class _ClassedBox(Extent):
    class_id: json.Id


class _Job(msgspec.Struct):
    annotations: list[_ClassedBox]
    image_size: list[dict[str, Any]] = []


class _Metadata(msgspec.Struct, rename="kebab"):
    class_map: dict[str, str] = {}
    human_annotated: str = "yes"
    creation_date: str = ""
    adjustment_status: str | None = None
    failure_reason: str | None = None


class _Response(msgspec.Struct):
    workerId: str
    annotationData: dict[str, str]


class _Request(msgspec.Struct):
    dataObject: dict[str, Any]
    annotations: list[_Response]


def recognises(head: FileHead) -> bool:
    return head.has("source-ref") or head.has("dataObject", "annotations")


def read(context: ReadContext) -> list[ImageEntry]:
    answers = Answers(context)
    requests = [file for file in context.files if context.head(file).has("dataObject")]
    outputs = [file for file in context.files if file.name.endswith("output/output.manifest")]
    chosen = requests or outputs or context.files
    for file in context.files:
        if file not in chosen:
            context.ledger.leave_out("files", "other forms of the same job's answers", file.shown)
        elif requests:
            _read_requests(context, file, answers)
        else:
            _read_manifest(context, file, answers)
    return answers.entries()


def _read_requests(context: ReadContext, file: File, answers: Answers) -> None:
    for request, at in json_items(file, _Request):
        name = str(request.dataObject.get("s3Uri") or "")
        for response in request.annotations:
            with at.locate_errors():
                answers.add(name, at, *_response(context, response, at), file.name)


def _response(context: ReadContext, response: _Response, at: Place) -> tuple[Work, Size | None]:
    form = CrowdForm(context, response.workerId, at)
    form.add("", json_cell(response.annotationData.get("content", ""), "content"))
    if not form.drawings:
        raise ValueError("this answer holds no boxes. Only box and polygon tasks are read")
    return form.work, form.size


def _read_manifest(context: ReadContext, file: File, answers: Answers) -> None:
    lines = []
    for line, at in json_items(file, dict[str, Any]):
        with at.locate_errors():
            workers = _workers(context, line, at)
            jobs = [] if workers else _jobs(context, line, at)
        lines.append((str(line.get("source-ref") or ""), at, workers, jobs))
    if not any(workers or jobs for _, _, workers, jobs in lines):
        raise Place(file.shown).error(
            "this SageMaker manifest holds no boxes by people. Import manifests/output/"
            "output.manifest of a bounding box job"
        )
    has_several_jobs = any(len(jobs) > 1 for *_, jobs in lines)
    for name, at, workers, jobs in lines:
        answers.add(name, at, None)
        if jobs and not has_several_jobs:
            # A lone job is named after its PATH, like any file that names no annotator.
            jobs[0][0].annotator = None
        for work, size in workers + jobs:
            answers.add(name, at, work, size)


def _workers(
    context: ReadContext, line: dict[str, Any], at: Place
) -> list[tuple[Work, Size | None]]:
    """Return each worker's answer, which a custom job without consolidation writes to the manifest."""
    passed_on = [v.get("annotationsFromAllWorkers") for v in line.values() if isinstance(v, dict)]
    responses = [one for given in passed_on for one in json.convert(given or [], list[_Response])]
    return [_response(context, response, at) for response in responses]


def _jobs(context: ReadContext, line: dict[str, Any], at: Place) -> list[tuple[Work, Size | None]]:
    """Return each job's answer, under the job's name.

    One that adjusts an earlier job takes its place.
    """
    about = {
        key.removesuffix("-metadata"): json.convert(value, _Metadata)
        for key, value in line.items()
        if key.endswith("-metadata") and isinstance(value, dict)
    }
    jobs: list[tuple[Work, Size | None]] = []
    for name, metadata in sorted(about.items(), key=lambda item: item[1].creation_date):
        if metadata.failure_reason:
            context.ledger.leave_out_annotation("the labelling task failed", str(at), 0)
            continue
        if not isinstance(given := line.get(name), dict) or "annotations" not in given:
            context.ledger.leave_out("other", "answers of jobs that draw no boxes", str(at))
            continue
        job, work = json.convert(given, _Job), Work(annotator=name)
        for box in job.annotations:
            if (label := metadata.class_map.get(json.id_text(box.class_id))) is None:
                raise ValueError(f"class {box.class_id} is not in {name}-metadata's class-map")
            work.shapes.append(box.shape(label))
        if metadata.human_annotated.lower() == "no":
            cause = "labelled by SageMaker's model, not by people"
            context.ledger.leave_out_annotation(cause, str(at), len(work.shapes))
            continue
        if jobs and metadata.adjustment_status:
            earlier, _ = jobs.pop()
            cause = "adjusted by a later job"
            context.ledger.leave_out_annotation(cause, str(at), len(earlier.shapes))
        sides = job.image_size[0] if job.image_size else {}
        jobs.append((work, size_of(sides.get("width"), sides.get("height"))))
    return jobs

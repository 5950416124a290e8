"""This module reads a CVAT export's `<meta>`: its job or tasks, their videos and their frames."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from gold.formats import names, xml
from gold.formats.readers.base import Work, size_of
from gold.formats.shapes import Size

MOST_FRAMES = 2_000_000


@dataclass(eq=False)
class CvatTask:
    """This describes a CVAT task, or one job of a task."""

    subset: str
    video: str
    is_unnamed: bool
    """This says whether `video` is made up, because the export does not name it."""
    size: Size | None
    numbers: range
    """The export gives the task's frames these numbers."""
    offset: int
    """A project numbers its tasks' frames consecutively, and so adds this to the task's own numbers."""
    skips_frames: bool
    """This is true if the task has only some of `numbers`, as a ground truth job does."""
    is_video: bool
    """This is false for a task of still pictures, even if they are named like frames."""
    assignee: str | None = None
    token: str | None = None

    def work(self) -> Work:
        return Work(annotator=self.assignee, token=self.token)

    def frame_of(self, number: int) -> int:
        return number - self.offset if number in self.numbers else number


def tasks_of(whole: xml.Element, videos: Mapping[str, str]) -> dict[str | None, CvatTask]:
    """Return the tasks in `<meta>`, by ID. There is at least one. Raises ValueError.

    `videos` gives the real names of videos that the export leaves unnamed.
    """
    metas = whole.findall("project/tasks/task") or whole.findall("task")
    tasks: dict[str | None, CvatTask] = {}
    offsets = Counter[str]()
    for meta in metas or whole.findall("job") or [xml.empty("task")]:
        about = xml.children(meta)
        subset, id_, created = about.get("subset", ""), about.get("id"), about.get("created", "")
        offset = offsets[subset]
        numbers = _frame_numbers(about, offset)
        count = int(about.get("size") or len(numbers))
        offsets[subset] = numbers.start + numbers.step * count
        within = meta if meta.find("original_size") is not None else whole
        sides = [within.findtext(f"original_size/{side}") for side in ("width", "height")]
        source = about.get("source") or whole.findtext("source") or ""
        video = PurePosixPath(names.from_reference(source)).stem
        made_up = "" if video else _made_up_name(str(meta.tag), id_, created)
        tasks[id_] = task = CvatTask(
            subset=subset,
            video=video or videos.get(made_up, made_up),
            is_unnamed=bool(made_up) and made_up not in videos,
            size=size_of(*sides),
            numbers=numbers,
            offset=offset,
            skips_frames=count < len(numbers),
            is_video=about.get("mode") == "interpolation" or bool(source or all(sides)),
        )
        if meta.tag == "job":
            # A job's assignee did the work. A task's assignee often only manages it.
            task.assignee = (meta.findtext("assignee/username") or "").strip() or None
            task.token = id_ and f"cvat job {id_} {created}"
    return tasks


def _frame_numbers(about: Mapping[object, str], offset: int) -> range:
    step = re.search(r"step\s*=\s*([1-9]\d*)", about.get("frame_filter", ""))
    start, stop = int(about.get("start_frame") or 0), int(about.get("stop_frame") or -1)
    if stop - start > MOST_FRAMES:
        raise ValueError(f"past the limit of {MOST_FRAMES:,} frames")
    return range(start + offset, stop + offset + 1, int(step[1]) if step else 1)


def _made_up_name(kind: str, id_: str | None, created: str) -> str:
    """Return a name for an unnamed video, from its task's creation time, which all its jobs share."""
    if time := re.match(r"(\d+)-(\d+)-(\d+).\d+:\d+:\d+\.(?!0+\b)(\d{6})", created):
        return "video-{}{}{}-{}".format(*time.groups())
    return f"{kind}-{id_}" if id_ else ""

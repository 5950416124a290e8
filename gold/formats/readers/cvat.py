"""This module reads CVAT XML 1.1, "for images" and "for video"."""

import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

from gold.formats import xml
from gold.formats.file_head import FileHead
from gold.formats.placeholders import NOTHING_HERE
from gold.formats.readers.base import ImageEntry, Place, ReadContext, size_of
from gold.formats.readers.cvat_shapes import shape_of
from gold.formats.readers.cvat_tasks import CvatTask, tasks_of
from gold.formats.shapes import Size, merge_groups
from gold.formats.sources import File
from gold.formats.splits import split_named

_FRAME = re.compile(r"frame_(\d{6,9})(\.png)?", re.IGNORECASE)


def recognises(head: FileHead) -> bool:
    return head.root == "annotations"


def read(context: ReadContext) -> Iterator[ImageEntry]:
    for file in context.files:
        if (root := context.head(file).root) not in ("annotations", None):
            raise Place(file.shown).error(f"CVAT XML starts with <annotations>, not <{root}>")
        yield from _Export(context, file).entries()


class _Export:
    def __init__(self, context: ReadContext, file: File) -> None:
        self.context, self.file, self.data = context, file, file.read()
        meta = next(map(deepcopy, xml.stream(file, self.data, "meta")), xml.empty("meta"))
        for label in meta.iterfind("*/labels/label"):
            about = xml.children(label)
            if about.get("name") and about.get("type") != "tag" and not about.get("parent"):
                context.labels[about["name"]] = None
            context.is_rework |= about.get("name") == NOTHING_HERE
        context.is_rework |= meta.findtext("*/name") == "rework"
        with Place(file.shown, "meta").locate_errors():
            self.tasks = tasks_of(meta, context.settings.cvat_videos)
        self.has_pictures = (Path(file.path).parent / "images").is_dir()
        self.numbered: dict[tuple[CvatTask, int], ImageEntry] = {}
        """This holds the entries by task, and by CVAT's own number for the image or frame."""

    def entries(self) -> list[ImageEntry]:
        entries, subsets, has_tracks = [], [], False
        for element in xml.stream(self.file, self.data, "image", "track"):
            if element.tag == "image":
                entries.append(self._image(element))
                subsets.append(element.get("subset"))
            else:
                has_tracks = True
        _keep_subsets_apart(entries, subsets)
        listed = set(self.numbered)
        if has_tracks:
            for track in xml.stream(self.file, self.data, "track"):
                self._track(track)
        if not entries:
            for task in self.tasks.values():
                self._account_for_other_frames(task)
        order = {task: n for n, task in enumerate(self.tasks.values())}
        frames = sorted(self.numbered.keys() - listed, key=lambda key: (order[key[0]], key[1]))
        return entries + [self.numbered[key] for key in frames]

    def _exported(self, name: str, subset: str) -> str | None:
        """Return the picture, where the export was made with its images."""
        places = f"images/{subset}/{name}", f"images/{name}"
        return self.context.beside(self.file, *places) if self.has_pictures else None

    def _task(self, element: xml.Element) -> CvatTask:
        if len(self.tasks) == 1:
            return next(iter(self.tasks.values()))
        if (task := self.tasks.get(element.get("task_id"))) is None:
            cause = "it does not say which task it is of. Export each task by itself"
            raise xml.place(self.file.shown, element).error(cause)
        return task

    def _image(self, image: xml.Element) -> ImageEntry:
        task, at, name = self._task(image), xml.place(self.file.shown, image), image.get("name", "")
        with at.locate_errors():
            size = size_of(image.get("width"), image.get("height"))
        subset = image.get("subset") or task.subset
        if (frame := _FRAME.fullmatch(name)) and (task.is_video or not frame[2]):
            entry = self._frame_entry(task, int(frame[1]), at, size, frame[2] or "")
        else:
            entry = ImageEntry(name, at, [task.work()], size)
        if image.get("subset") and not entry.picture and not self.context.has_images_folder:
            entry.picture = self._exported(name, subset)
        _set_split(entry, image.get("split") or subset)
        work, groups = entry.works[0], {}
        for element in image:
            if element.tag == "tag" and element.get("label") == NOTHING_HERE:
                work.bare_labels.append(NOTHING_HERE)
            elif element.tag == "tag":
                self.context.ledger.leave_out("other", "tags on a whole image", str(at))
            elif shape := shape_of(self.context, entry, element, element):
                work.shapes.append(shape)
                if (group := element.get("group_id", "0")) != "0":
                    groups[id(shape)] = group
        if groups:
            work.shapes = merge_groups((shape, groups.get(id(shape))) for shape in work.shapes)
        if (number := image.get("id", "")).isdecimal():
            self.numbered[task, int(number)] = entry
        return entry

    def _frame_entry(
        self, task: CvatTask, number: int, at: Place, size: Size | None, suffix: str = ""
    ) -> ImageEntry:
        """Return an entry named `VIDEO/frame_000000`, since frame names repeat between videos."""
        own, frame = f"frame_{number:06d}{suffix}", task.frame_of(number)
        name = f"{task.video}/frame_{frame:06d}{suffix}".lstrip("/")
        entry = ImageEntry(name, at, [task.work()], size)
        entry.fields = {"sequence": task.video or None, "frame": frame}
        entry.picture = self._exported(own, task.subset)
        if task.is_unnamed:
            cause = (
                "frames of a video that the export does not name, kept apart from other videos "
                "(see [import] cvat_videos)"
            )
            self.context.ledger.note(cause, f"{at} ({task.video})")
        _set_split(entry, task.subset)
        return entry

    def _frame(self, task: CvatTask, number: int, at: Place) -> ImageEntry:
        if (task, number) not in self.numbered:
            self.numbered[task, number] = self._frame_entry(task, number, at, task.size)
        return self.numbered[task, number]

    def _track(self, track: xml.Element) -> None:
        """Add a track's shapes to their frames. CVAT writes one on every frame that the track is in."""
        task, last = self._task(track), None
        every = task.numbers
        for element in track:
            with (at := xml.place(self.file.shown, element)).locate_errors():
                if not 0 <= (n := round(xml.decimal(element.get("frame"), "frame"))) < 10**9:
                    raise ValueError(f"{element.get('frame')} is not the number of a frame")
            if last is not None and n - last > every.step:
                cause = "gaps in a track, left empty: frames are not interpolated"
                self.context.ledger.note(cause, str(at))
                first = max(last + every.step, every.start)
                for gap in range(first, min(n, every.stop), every.step):
                    self._frame(task, gap, at).works[0].is_incomplete = True
            last = None if element.get("outside") == "1" else n
            if last is not None:
                entry = self._frame(task, n, at)
                if shape := shape_of(self.context, entry, element, track):
                    entry.works[0].shapes.append(shape)
            elif not every or (n in every and not task.skips_frames):
                self._frame(task, n, at)

    def _account_for_other_frames(self, task: CvatTask) -> None:
        """Decide whether the frames with no track were seen.

        An empty frame looks like one that was deleted, unless its picture was exported.
        """
        context, at = self.context, Place(self.file.shown, "meta")
        all_seen = context.settings.missing_file == "saw-nothing" and not task.skips_frames
        for number in task.numbers:
            if (task, number) in self.numbered:
                continue
            own = f"frame_{number:06d}"
            if all_seen or self._exported(own, task.subset):
                self._frame(task, number, at)
            else:
                cause = "frames with no track, read as: did not look (see [import] missing_file)"
                context.ledger.note(cause, f"{self.file.shown} ({own})")


def _keep_subsets_apart(entries: list[ImageEntry], subsets: list[str | None]) -> None:
    """Prefix the subset to each image name that occurs in several subsets."""
    pairs = list(zip(entries, subsets, strict=True))
    times = Counter(name for name, _ in {(entry.name, subset) for entry, subset in pairs})
    for entry, subset in pairs:
        if subset and times[entry.name] > 1:
            entry.name = f"{subset}/{entry.name}"


def _set_split(entry: ImageEntry, subset: str) -> None:
    if subset and subset.lower() != "default":
        entry.fields["split"] = split_named(subset)

"""Whatever is done to a project, no answer is lost or moved, and no file of the user's is touched.

Each seed plays a random story of imports, answers, exclusions, renames, removals and releases. The
scene has a few real things, two of which overlap. The story notes what the reviewer last said of
each thing, and holds the project to that after every step.
"""

import random
from dataclasses import dataclass, field

import pytest
from PIL import Image

from council import geometry
from council_app import releasing

KEYS = ["a.png", "b.png", "c.png"]
THINGS = [(20, 20, 120, 120), (45, 20, 145, 120), (200, 20, 300, 120), (20, 200, 120, 300)]
"""The first two overlap by IoU 0.6, as two people in a crowd do."""
LABELS = ["cat", "dog"]
FOREIGN = ["archives/2024/contract.txt", "uploads/mine.png", "redacted/notes.txt", "releases.txt"]
HEADER = "image,width,height,annotator,label,x_min,y_min,x_max,y_max"


def thing_at(xyxy):
    return max(THINGS, key=lambda thing: geometry.iou(thing, xyxy))


@dataclass
class Story:
    project: object
    rng: random.Random
    keys: list = field(default_factory=KEYS.copy)
    work: dict = field(default_factory=dict)
    """By rater, the image, the thing and the label of each box that they drew."""
    excluded: set = field(default_factory=set)
    names: dict = field(default_factory=lambda: {label: label for label in LABELS})
    said: dict = field(default_factory=dict)
    """By image and thing, the first label and the bounds of each box that the reviewer kept."""
    shown: dict = field(default_factory=dict)
    """A label that they were shown there. To drop a cat says nothing of a dog."""
    files: dict = field(default_factory=dict)
    steps: int = 0

    def write(self, name, content):
        (path := self.project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        self.files[path] = content
        return path

    def begin(self):
        for name in FOREIGN:
            self.write(name, name.encode())
        for n, key in enumerate(KEYS):
            Image.new("RGB", (400, 400), (n, 0, 0)).save(path := self.write(f"uploads/{key}", b""))
            self.files[path] = path.read_bytes()
        self.add_rater()
        self.add_rater()

    def deliver(self, rater):
        rows = [f"{key},400,400,{rater},,,,," for key in self.keys if not self.drew(rater, key)]
        for key in self.keys:
            for thing, label in self.drew(rater, key):
                sides = ",".join(f"{side + self.rng.uniform(-3, 3):.2f}" for side in thing)
                rows.append(f"{key},400,400,{rater},{label},{sides}")
        path = self.write(f"archives/{self.steps}-{rater}.csv", "\n".join([HEADER, *rows]).encode())
        uploads = self.project.folder / "uploads"
        self.project.import_paths(path, images=uploads, dry_run=True)
        assert self.project.import_paths(path, images=uploads)["set_aside"]["answers"] == 0

    def drew(self, rater, key):
        return [(thing, label) for image, thing, label in self.work[rater] if image == key]

    def add_rater(self):
        rater, rng = f"rater{len(self.work)}", self.rng
        self.work[rater] = []
        for key in self.keys:
            # The second of the overlapping things is drawn only by those who drew the first too.
            # Alone, nobody could tell which of the two such a box is of.
            things = THINGS[: rng.randrange(3)] + [t for t in THINGS[2:] if rng.random() < 0.55]
            for thing in things:
                mistaken = thing == THINGS[3] and rng.random() < 0.4
                self.work[rater].append((key, thing, LABELS[mistaken]))
        self.deliver(rater)

    def correct_rater(self):
        self.deliver(self.rng.choice(sorted(self.work)))

    def answer(self):
        first_name = {now: first for first, now in self.names.items()}
        for question in list(self.project.questions()):
            if self.rng.random() < 0.6:
                option = self.rng.randrange(len(question["options"]) + 1)
                self.project.answer(question, option, "Ada")
                for box in (box for boxes in question["options"] for box in boxes):
                    self.said[question["key"], thing_at(box["xyxy"])] = []
                    self.shown[question["key"], thing_at(box["xyxy"])] = first_name[box["label"]]
                for box in question["options"][option - 1] if option else ():
                    kept = first_name[box["label"]], box["xyxy"]
                    self.said[question["key"], thing_at(box["xyxy"])].append(kept)

    def exclude_or_include(self):
        if (rater := self.rng.choice(sorted(self.work))) in self.excluded:
            self.project.include_rater(rater)
        elif len(self.work) - len(self.excluded) > 1:
            assert self.project.exclude_rater(rater)["set_aside"]["answers"] == 0
        else:
            return
        self.excluded ^= {rater}

    def rename_rater(self):
        old = self.rng.choice(sorted(self.work))
        self.project.rename_rater(old, new := f"{self.rng.choice('amz')}{self.steps}")
        self.work[new] = self.work.pop(old)
        if old in self.excluded:
            self.excluded ^= {old, new}

    def rename_label(self):
        used = {label["name"] for label in self.project.labels()["labels"]}
        if self.names[label := self.rng.choice(LABELS)] in used:
            self.project.rename_label(self.names[label], new := f"{label} {self.steps}")
            self.names[label] = new

    def remove_image(self):
        if len(self.keys) > 2:
            self.project.remove_images(key := self.keys.pop(self.rng.randrange(len(self.keys))))
            self.said = {place: kept for place, kept in self.said.items() if place[0] != key}

    def release(self):
        if gold := {record["key"]: record["boxes"] for record in self.project.gold()}:
            sealed = releasing.locate(self.project, self.project.release()["gold_id"])
            assert releasing.verify(sealed.folder)["ok"]
            assert boxes_of({r["key"]: r["boxes"] for r in sealed.records()}) == boxes_of(gold)

    def check(self):
        for key in self.keys:
            kept = [box for obj in self.project.explain(key)["objects"] for box in obj["kept"]]
            for thing in (thing for image, thing in self.said if image == key):
                there = [
                    (b["label"], tuple(b["xyxy"])) for b in kept if thing_at(b["xyxy"]) == thing
                ]
                said = [(self.names[label], tuple(xyxy)) for label, xyxy in self.said[key, thing]]
                if not said:
                    there = [box for box in there if box[0] == self.names[self.shown[key, thing]]]
                assert sorted(there) == sorted(said), (self.steps, key, thing)
        assert {path: path.read_bytes() for path in self.files} == self.files


def boxes_of(gold):
    return {key: [(b["label"], tuple(b["xyxy"])) for b in boxes] for key, boxes in gold.items()}


@pytest.mark.parametrize("seed", range(6))
def test_no_answer_is_lost_or_moved_and_no_foreign_file_is_touched(project, seed):
    story = Story(project, random.Random(seed))
    story.begin()
    steps = [story.add_rater, story.answer, story.exclude_or_include] * 4
    steps += [story.correct_rater, story.rename_rater, story.rename_label, story.release] * 2
    steps += [story.remove_image]
    for step in (story.answer, *story.rng.sample(steps, len(steps)), story.answer, story.release):
        story.steps += 1
        step()
        story.check()
    assert story.said

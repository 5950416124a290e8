"""Settling a batch of images: load their evidence, apply the rules, and save the rows."""

from collections.abc import Sequence

from council.methods import Method
from council.pictures import JudgePicture
from council_app.settling import decision_index, loading
from council_app.settling.judge_picture import size_problem
from council_app.settling.rows import Context, Settled, settle_image, settle_images
from council_app.workspace import Workspace
from gold.store import cases, outgoing, pictures, questions, verdicts
from gold.store.evidence import StoredImage


def context_of(project: Workspace) -> Context:
    store = project.store
    excluded = frozenset(cases.excluded(store))
    return Context(project.policy, project.seats, excluded, outgoing.pseudonyms(store))


def settle_batch(project: Workspace, context: Context, keys: Sequence[str]) -> None:
    """Replace these images' verdicts. Call it inside `store.writing()`."""
    images = loading.load(project, keys, context.seats)
    save(project, context, images, settle_images(context, images))


def save(
    project: Workspace, context: Context, images: Sequence[StoredImage], batch: Sequence[Settled]
) -> None:
    """Store what the rules made of these images, once their pictures and ballots are confirmed."""
    batch = [
        _confirmed(project, context, image, settled) if settled.has_docket else settled
        for image, settled in zip(images, batch, strict=True)
    ]
    records = [(settled.row.key, settled.record) for settled in batch if settled.record]
    verdicts.save(project.store, [settled.row for settled in batch], records)
    questions.replace(
        project.store,
        [image.key for image in images],
        [row for settled in batch for row in settled.questions],
    )
    decision_index.save(project.store, [settled.decisions for settled in batch])


def _confirmed(
    project: Workspace, context: Context, image: StoredImage, settled: Settled
) -> Settled:
    """Settle an image with a docket again if its evidence was guessed wrong, and complete its row.

    A picture that no judge has yet seen is also checked, so that a run does not stumble on it.
    """
    key, seats = image.key, context.seats
    while settled.has_docket and (right := loading.correct(project, image, seats, settled.docket)):
        image, settled = right, settle_image(context, right)
    picture, docket, row = image.picture, settled.docket, settled.row
    if not (docket and isinstance(picture, JudgePicture)) or row.method_id == Method.REVIEWED:
        return settled
    if not row.ballots and (problem := size_problem(picture.path, *settled.stated_size)):
        pictures.mark_unreadable(project.store, key, problem)
        return settle_image(context, loading.reload(project, key, seats))
    shown = docket.on(picture)
    row = row._replace(fingerprint=shown.fingerprint, shown=shown.model_dump_json())
    return settled._replace(row=row)

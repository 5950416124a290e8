"""These routes import cases and download the gold."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, File, Query, UploadFile
from fastapi.responses import FileResponse

from council.errors import NotFoundError
from council_app.data import exports
from council_app.service import uploads
from council_app.service.routes import Served, no_open_audit
from gold import releases
from gold.formats import writers
from gold.formats.ledger import Imported

router = APIRouter(prefix="/api", tags=["Cases in, gold out"])


@router.post("/cases")
def submit_cases(
    project: Served,
    cases: Annotated[UploadFile, File(description="JSON Lines, one case on each line.")],
    images: Annotated[
        list[UploadFile] | None, File(description="Up to 999, each named as its case's `image`.")
    ] = None,
    replace: Annotated[
        bool, Query(description="Replace unsigned annotations, or a picture.")
    ] = False,
) -> Imported:
    """Import cases with their pictures, all or nothing. No path or URL in a case is opened."""
    return uploads.submit(project, cases, images or (), replace=replace)


def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="council-") as folder:
        yield Path(folder)


@router.get(
    "/gold",
    dependencies=[Depends(no_open_audit)],
    response_class=FileResponse,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
def download_gold(
    project: Served,
    scratch: Annotated[Path, Depends(_scratch)],
    format: Annotated[str, Query(pattern=f"^({'|'.join(writers.FORMATS)})$")] = "jsonl",
    release: Annotated[str | None, Query(description="A release's whole ID.")] = None,
) -> FileResponse:
    """Download what `council export --no-pictures` writes. A folder comes as a zip."""
    # The command also takes a folder as a release, which a request must not name.
    if release is not None and release not in releases.ids(project.store):
        raise NotFoundError(f"there is no release {release!r}")
    path = scratch / f"gold{writers.SUFFIXES[format]}"
    exports.export(
        project, path, format=format, release=release, with_pictures=False, one_file=True
    )
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)

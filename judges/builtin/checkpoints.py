"""This module finds a checkpoint on this machine, and downloads it first if need be."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from council.cases import digest
from judges.builtin import missing_extra
from judges.protocol import StopSeat
from judges.settings import is_local_path

FILES = ["*.json", "*.safetensors", "*.txt", "*.model"]
"""These are the weights, the settings and the tokenizer. No code or pickle is ever fetched."""

log = logging.getLogger("council")


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    version: str
    """It changes with the weights."""


def locate(model: str) -> Checkpoint:
    """Find a folder, or a model of the Hugging Face hub. Only a first use needs the network."""
    if problem := missing_extra():
        raise StopSeat(problem)
    if not is_local_path(model):
        folder = _from_hub(model)
        return Checkpoint(folder, folder.name)
    folder = Path(model).expanduser().resolve()
    if not _is_whole(folder):
        raise StopSeat(
            f"{folder} is no checkpoint: it needs config.json, preprocessor_config.json and "
            "weights in a .safetensors file"
        )
    stats = [path.stat() for path in sorted(folder.glob("*.safetensors"))]
    return Checkpoint(folder, digest([(stat.st_size, stat.st_mtime_ns) for stat in stats]))


def _is_whole(folder: Path) -> bool:
    needed = "config.json", "preprocessor_config.json", "*.safetensors"
    return all(any(folder.glob(pattern)) for pattern in needed)


def _from_hub(model: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    with suppress(OSError, ValueError):
        stored = Path(snapshot_download(model, allow_patterns=FILES, local_files_only=True))
        if _is_whole(stored):
            return stored
    try:
        with disable_progress_bars():
            files = snapshot_download(model, allow_patterns=FILES, dry_run=True)
        if not any(file.filename.endswith(".safetensors") for file in files):
            raise StopSeat(f"{model} has no weights in a .safetensors file, and no other is loaded")
        megabytes = sum(file.file_size or 0 for file in files if file.will_download) / 1e6
        log.info(
            "Downloading %s from the Hugging Face hub, once: %s MB.", model, f"{megabytes:,.0f}"
        )
        return Path(snapshot_download(model, allow_patterns=FILES))
    except StopSeat:
        raise
    except Exception as error:  # The hub's client raises its own errors, and its HTTP library's.
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise StopSeat(
            f"{model} could not be downloaded ({cause}). Check its name and run again with a "
            f"network, or run `hf download {model} --local-dir DIR` on a machine that has one, "
            "and give that folder's path as the seat's `model` in council.toml"
        ) from error

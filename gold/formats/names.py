"""This module tidies image names, and decides when two spellings mean one picture.

`day/1.jpg`, `1.jpg` and `1` may all be one picture. `day/1.jpg` and `night/1.jpg` never are.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from hashlib import sha256
from posixpath import commonpath
from unicodedata import normalize
from urllib.parse import parse_qsl, unquote

PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif"),
    *(".jfif", ".avif", ".jp2", ".ppm", ".pgm", ".heic"),
)
LONGEST = 1024
_LOCAL = re.compile(r"/|[A-Za-z]:/|\.\./|~/")
_HOME = re.compile(r"~/|([A-Za-z]:|/mnt/[a-z])?/((home|Users)/[^/]+|root)/")
_UPLOAD_PREFIX = re.compile(r"(?!(19|20)\d{6}|00\d{6})[0-9a-f]{8}(-(?!([0-9a-f]{4}-){3})|__)(?=.)")
"""This matches the eight hex digits that Label Studio adds, but no date, counter or UUID."""
_SIGNING = re.compile(
    r"x-(amz|goog)-.*|.*(signature|token|accessid|accesskeyid)|expires|policy|key-pair-id"
    r"|sig|s[eprtv]|spr|sk(oid|tid|[estv])",
    re.IGNORECASE,
)
"""These fields of a signed URL change each time that it is issued."""
_ROBOFLOW = re.compile(r"(.+)_([A-Za-z]{3,4})\.rf\.\w{16,}(\.\w+)?")


def tidy(name: str) -> str:
    """Normalise a name: forward slashes, composed accents and no leading `./`."""
    name = name.strip().replace("\\", "/")
    if not name.isascii():
        name = unicodedata.normalize("NFC", name)
    while name.startswith("./"):
        name = name[2:]
    return name


def is_local(name: str) -> bool:
    """Say whether a tidy name makes sense only on the machine where it was written."""
    return _LOCAL.match(name) is not None or "/../" in name


def without_home(name: str) -> str:
    """Remove a leading home folder, which names a person: `/home/ada/day/1.jpg` gives `day/1.jpg`."""
    return name[home.end() :] if (home := _HOME.match(name)) else name


def without_host(name: str) -> str:
    """Return the path of a URL, whose query may hold a signature. Any other name is left as it is.

    Where only the query tells the picture, as in `uc?id=7`, the path gains a hash of it.
    """
    if "://" not in name:
        return name
    address, _, query = name.partition("#")[0].partition("?")
    path = tidy(unquote(address.partition("://")[2].partition("/")[2]))
    if address.lower().startswith("file:"):
        path = without_home(path if _LOCAL.match(path) else f"/{path}").lstrip("/")
    if is_picture(path):
        return path
    fields = sorted(field for field in parse_qsl(query) if not _SIGNING.fullmatch(field[0]))
    return f"{path}-{sha256(repr(fields).encode()).hexdigest()[:12]}" if fields else path


def from_reference(reference: str) -> str:
    """Return the image name for a path or URL as a file wrote it."""
    return without_host(tidy(reference))


def before_renaming(name: str) -> str:
    """Return the file's own name, if Label Studio or Roboflow changed it.

    Any other is left as it is.
    """
    file = name.rpartition("/")[2]
    if ".rf." in file and (renamed := _ROBOFLOW.fullmatch(file)):
        return f"{renamed[1]}.{renamed[2]}"
    return file[prefix.end() :] if (prefix := _UPLOAD_PREFIX.match(file)) else name


def split(name: str) -> tuple[str, str]:
    """Split a picture's suffix from a name: `day/cam.1.JPG` gives `day/cam.1` and `.jpg`."""
    base, dot, suffix = name.rpartition(".")
    suffix = dot + suffix.lower()
    return (base, suffix) if base and suffix in PICTURE_SUFFIXES else (name, "")


def is_picture(name: str) -> bool:
    """Say whether it ends in a picture's suffix."""
    return bool(split(name)[1])


def stem(name: str) -> str:
    return split(name)[0].rpartition("/")[2]


def letters_only(name: str) -> str:
    """Return a name without its punctuation, so that `IMG (1).jpg` equals its upload, `IMG_1.jpg`."""
    return re.sub(r"[\W_]+", "_", stem(name)).strip("_") + split(name)[1]


def fullest(spellings: Sequence[str]) -> str:
    """Combine spellings of one name: `day/1` and `1.jpg` give `day/1.jpg`."""
    parts = [(split(name)[0], name) for name in spellings]
    suffix = next((name[len(base) :] for base, name in parts if base != name), "")
    longest = parts[0][0]
    for base, _ in parts:
        longest = base if base.endswith(f"/{longest}") else longest
    return longest + suffix


def shared_folder(names: Iterable[str]) -> str:
    """Return the folder that holds all of these names, with its closing slash, or "" if none does."""
    folders = {name.rpartition("/")[0] for name in names}
    shared = commonpath([folder.lstrip("/") for folder in folders]) if folders else ""
    return f"{shared}/" if shared else ""


def closest(name: str, candidates: Iterable[str]) -> list[str]:
    """Return the candidates that match most of this name's path.

    More than one means it is ambiguous.
    """
    base, suffix = split(name)
    best: list[str] = []
    best_rank = (False, False, 0)
    for candidate in candidates:
        other, other_suffix = split(candidate)
        if suffix and other_suffix and suffix != other_suffix:
            continue
        short, long = (base, other) if len(base) <= len(other) else (other, base)
        if short == long or long.endswith(f"/{short}"):
            rank = (candidate == name, short == long, len(short))
            if rank > best_rank:
                best, best_rank = [], rank
            if rank == best_rank:
                best.append(candidate)
    return sorted(best)


def person(name: str) -> str:
    """Normalise a rater's name, so that `Ada`, `ada ` and `ada.` are equal."""
    return normalize("NFKC", name).casefold().strip().rstrip(".,")

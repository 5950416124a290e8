"""Labels whose names and definitions mean nearly the same are proposed as accepted pairs."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypedDict

import numpy as np
import tomlkit
from numpy.typing import ArrayLike

from council.errors import CouncilError, NotFoundError
from council_app.settings_file import editing
from council_app.settling import refresh
from council_app.workspace import Workspace
from gold.store.labels import label_sets
from judges.settings import public_name

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
THRESHOLD = 0.80
BASIS = "algorithmic, not validated by experts"

Embed = Callable[[list[str]], ArrayLike]


class SuggestedPair(TypedDict):
    labels: list[str]
    similarity: float
    in_review: int
    """This many unresolved images have both labels."""


class Suggestions(TypedDict):
    model: str
    threshold: float
    basis: str
    labels: int
    pairs: list[SuggestedPair]
    accepted: bool


def suggest(
    project: Workspace,
    labels: Sequence[str] = (),
    *,
    accept: bool = False,
    model: str = MODEL,
    embed: Embed | None = None,
) -> Suggestions:
    """Propose new pairs among `labels`, or among all in use. Only `accept` edits council.toml.

    `embed` stands in for the sentence-transformers model, and `model` then names it.
    """
    refresh(project)
    policy, (used, in_review) = project.policy, _label_sets(project)
    if unknown := [label for label in labels if label not in used and label not in policy.labels]:
        raise NotFoundError(f"no box or definition has the label {unknown[0]!r}")
    names = sorted(set(labels) or used)
    texts = [_text(name, policy.definition(name)) for name in names]
    alike = _alike((embed or _embedder(model))(texts)) if len(names) > 1 else []
    pairs = [
        SuggestedPair(labels=list(pair), similarity=round(similarity, 4), in_review=in_review[pair])
        for similarity, i, j in alike
        if not policy.accepts(*(pair := (names[i], names[j])))
    ]
    if accept and pairs:
        _accept(project, pairs, public_name(model))
    return {
        "model": public_name(model),
        "threshold": THRESHOLD,
        "basis": BASIS,
        "labels": len(names),
        "pairs": pairs,
        "accepted": accept and bool(pairs),
    }


def _label_sets(project: Workspace) -> tuple[set[str], Counter[tuple[str, str]]]:
    """Return the labels in use, and for each two of them the unresolved images that have both."""
    used: set[str] = set()
    in_review: Counter[tuple[str, str]] = Counter()
    present = project.policy.present
    for stored, unresolved in label_sets(project.store):
        used.update(labels := sorted(set(map(present, stored))))
        if unresolved:
            in_review.update(dict.fromkeys(combinations(labels, 2), unresolved))
    return used, in_review


def _text(name: str, definition: str | None) -> str:
    words = name.replace("_", " ")
    return f"{words}: {definition}" if definition else words


def _embedder(model: str) -> Embed:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise CouncilError(
            "`policy suggest` needs the suggest extra: pip install '.[suggest]' in the clone"
        ) from error
    try:
        embed: Embed = SentenceTransformer(model, device="cpu").encode
    except (OSError, ValueError) as error:
        raise CouncilError(
            f"could not load {model}: {error}\nWithout the model hub, give a folder with --model"
        ) from error
    return embed


def _alike(embeddings: ArrayLike) -> list[tuple[float, int, int]]:
    """Return the cosine similarity and rows of each pair above the threshold, most alike first."""
    vectors = np.asarray(embeddings, float)
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = vectors @ vectors.T
    above = np.argwhere(np.triu(cosines > THRESHOLD, 1)).tolist()
    return sorted([(float(cosines[i, j]), i, j) for i, j in above], key=lambda pair: -pair[0])


def _accept(project: Workspace, pairs: list[SuggestedPair], model: str) -> None:
    """Add the pairs to council.toml, with the model and the similarity behind each."""
    with editing(project) as document:
        semantic = document.setdefault("semantic", tomlkit.table())
        for name in ("pairs", "suggested"):
            semantic.setdefault(name, tomlkit.array().multiline(True))
        for pair in pairs:
            semantic["pairs"].append(pair["labels"])
            source = {"model": model, "similarity": pair["similarity"], "basis": BASIS}
            semantic["suggested"].append({"labels": pair["labels"]} | source)

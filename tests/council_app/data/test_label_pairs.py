import sys
from math import acos, cos, sin
from types import SimpleNamespace

import pytest

from council_app.data.label_pairs import BASIS, suggest
from council_app.status import status
from tests.factories import AWAY, HERE, case, fill

ANGLES = {"litter": 0, "trash": acos(0.81), "waste bin": -acos(0.79), "graffiti": 3, "tag": 3.1}


def embed(texts):
    """A stand-in for the model: vectors of several lengths, at known angles."""
    angles = [ANGLES[text.partition(":")[0]] for text in texts]
    return [[n * cos(angle), n * sin(angle)] for n, angle in enumerate(angles, 1)]


@pytest.fixture
def labelled(project, monkeypatch):
    model = SimpleNamespace(SentenceTransformer=lambda *_, **__: SimpleNamespace(encode=embed))
    monkeypatch.setitem(sys.modules, "sentence_transformers", model)
    others = [("waste_bin", HERE), ("tag", AWAY), AWAY]
    fill(project, case([("litter", HERE)], [("trash", HERE)]), case(others, others, key="other"))
    return project


def test_pairs_above_the_threshold_are_listed_and_nothing_is_edited(labelled, cli):
    cli("status", "-C", labelled.folder)
    before = labelled.settings_path.read_bytes()
    assert cli("policy", "suggest", "--json", "-C", labelled.folder).json["pairs"] == [
        {"labels": ["graffiti", "tag"], "similarity": 0.995, "in_review": 0},
        {"labels": ["litter", "trash"], "similarity": 0.81, "in_review": 1},
    ]
    shown = cli("policy", "suggest", "-C", labelled.folder)
    assert "0.810" in shown.out and BASIS in shown.err and "all-MiniLM-L6-v2" in shown.err
    assert labelled.settings_path.read_bytes() == before


def test_labels_in_use_are_embedded_with_their_definitions(labelled):
    labelled.settings_path.write_text('[labels]\nwaste_bin = "For litter."\nunused = "Never."')
    texts = []
    suggest(labelled, embed=lambda given: texts.extend(given) or embed(given))
    assert texts == ["graffiti", "litter", "tag", "trash", "waste bin: For litter."]


@pytest.mark.parametrize(
    "before",
    [
        "# Ours.\n",
        '# Ours.\n[semantic]\npairs = [["a", "b"]]\n\n[labels]\na = "An a."\n',
        '\ufeff# Ours.\r\nsemantic.pairs = [["a", "b"]]\r\n[ratings]\r\n',
        "# Ours.\nsemantic = { pairs = [] }\n",
        '# Ours.\n[[semantic.suggested]]\nmodel = "earlier"\n',
    ],
)
def test_accepting_records_the_pair_and_its_source_and_keeps_the_rest(labelled, cli, before):
    labelled.settings_path.write_bytes(before.encode())
    pairs = labelled.policy.pairs
    command = "policy", "suggest", "litter", "trash", "--accept", "--model", "/home/ada/mini"
    for _ in range(2):
        assert cli(*command, "-C", labelled.folder).code == 0
    assert labelled.policy.pairs == (*pairs, ("litter", "trash"))
    assert labelled.settings.semantic.suggested[-1] == {
        "labels": ["litter", "trash"],
        "model": "mini",
        "similarity": 0.81,
        "basis": BASIS,
    }
    assert "# Ours.\n" in labelled.settings_path.read_text()
    assert status(labelled)["methods"]["GT-003"] == 1


def test_errors_name_the_fix(labelled, cli, monkeypatch):
    unknown = cli("policy", "suggest", "litter", "trahs", "-C", labelled.folder)
    assert unknown.code == 2 and "'trahs'" in unknown.err
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    missing = cli("policy", "suggest", "-C", labelled.folder)
    assert missing.code == 2 and ".[suggest]" in missing.err

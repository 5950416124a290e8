import shutil
import sqlite3

import pytest

from council.errors import InputError
from gold import store as store_module
from gold.files import atomic_write
from gold.store import Store


@pytest.fixture
def stored(tmp_path):
    store = Store(tmp_path / "council.db")
    store.set("kept", "yes")
    store.close()
    return store.path


def add_a_version(monkeypatch, tmp_path, script):
    schema = shutil.copytree(store_module.SCHEMA, tmp_path / "schema")
    (folder := schema / str(len(list(schema.iterdir())) + 1)).mkdir()
    (folder / "next.sql").write_text(script)
    monkeypatch.setattr(store_module, "SCHEMA", schema)


def test_an_older_database_is_migrated_and_then_too_new_for_its_writer(
    monkeypatch, tmp_path, stored
):
    with monkeypatch.context() as patch:
        add_a_version(patch, tmp_path, "UPDATE meta SET value = value || ', and migrated';")
        Store(stored).close()
        assert Store(stored).get("kept") == "yes, and migrated"
    with pytest.raises(InputError, match="a newer council wrote it"):
        Store(stored)


def test_a_failed_migration_changes_nothing(monkeypatch, tmp_path, stored):
    with monkeypatch.context() as patch:
        add_a_version(patch, tmp_path, "DELETE FROM meta;\nDROP TABLE no_such_table;")
        with pytest.raises(InputError, match="no such table"):
            Store(stored)
    assert Store(stored).get("kept") == "yes"


def test_another_programs_database_is_left_alone(tmp_path):
    sqlite3.connect(path := tmp_path / "council.db").execute("CREATE TABLE theirs (x)")
    before = path.read_bytes()
    with pytest.raises(InputError, match="another program's"):
        Store(path)
    assert path.read_bytes() == before


def test_nested_writing_is_all_or_nothing(stored):
    store = Store(stored)
    with pytest.raises(KeyboardInterrupt), store.writing():
        with store.writing():
            store.set("kept", "no")
        raise KeyboardInterrupt
    assert store.get("kept") == "yes"


def test_a_file_is_written_whole_or_not_at_all(tmp_path):
    (target := tmp_path / "gold.jsonl").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(target) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

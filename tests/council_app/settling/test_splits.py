"""A change of split corrects the stored records, and has nothing settled again."""

from council_app.settling import refresh
from gold.store import cases, verdicts
from tests.released import every_route


def test_the_first_command_after_a_split_settles_nothing(project):
    store = every_route(project).store
    refresh(project)
    with store.writing():
        cases.assign_splits(store, {case.key: 'träin "1"' for case in list(cases.every(store))})
    assert verdicts.count_stale(store) == 0
    corrected = list(verdicts.gold_lines(store))
    assert {record["split"] for record in project.gold()} == {'träin "1"'}
    with store.writing():
        verdicts.unsettle_all(store)
    refresh(project)
    assert list(verdicts.gold_lines(store)) == corrected

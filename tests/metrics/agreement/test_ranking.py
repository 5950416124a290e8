from council import Box, Policy
from metrics.agreement.ranking import RankingTally, work_on
from tests.factories import AWAY, HERE, NEARLY, case

THIRD = (0, 0, 100, 33)


def ranked(*images, excluded=(), gold=None):
    names = [f"person{n}@example.com" for n in excluded]
    tally = RankingTally(Policy())
    for image in images:
        if gold is None:
            tally.add_against_others(image.key, work_on(image, names))
        else:
            tally.add_against_gold(image.key, work_on(image, names), gold)
    return {int(row["name"][6]): row for row in tally.rows({}, names)}


def faults(row):
    return {kind: row[kind] for kind in ("missed", "extra", "mislabelled", "loose") if row[kind]}


def test_each_kind_of_fault_is_laid_at_the_right_door():
    good = [[HERE]] * 5
    rows = ranked(case([], [HERE, AWAY], [("mural", HERE)], [THIRD], *good))
    assert [faults(rows[n]) for n in range(1, 6)] == [
        {"missed": 1},
        {"extra": 1},
        {"mislabelled": 1},
        {"loose": 1},
        {},
    ]
    assert list(rows)[:4] == [1, 3, 4, 2]


def test_a_raters_own_box_is_no_part_of_their_consensus():
    rows = ranked(case([HERE], [NEARLY], [], []))
    assert [faults(rows[n]) for n in (1, 2, 3, 4)] == [{"extra": 1}] * 2 + [{"missed": 1}] * 2


def test_where_the_others_are_split_nobody_is_at_fault():
    rows = ranked(case([HERE], [], []), case([HERE], [NEARLY], []))
    assert [faults(rows[n]) for n in (1, 2, 3)] == [{"extra": 1}, {}, {"missed": 1}]


def test_an_excluded_rater_is_scored_and_has_no_say():
    for others in (1, 2, 3):
        rows = ranked(case([AWAY], *[[HERE]] * others), excluded=[1])
        assert (faults(rows[1]), rows[1]["excluded"]) == ({"missed": 1, "extra": 1}, True)
        assert (faults(rows[2]), rows[2]["images_alone"]) == ({}, others == 1)


def test_decided_gold_tells_two_raters_apart():
    rows = ranked(case([HERE], [HERE, AWAY]), gold=[Box("graffiti", HERE)])
    assert [(n, row["f1"], row["decided_f1"]) for n, row in rows.items()] == [
        (2, 2 / 3, 2 / 3),
        (1, 1, 1),
    ]

from tests.factories import AWAY, HERE, NEARLY, case, fill


def weakest(project):
    return project.report()["summary"][-1]


def test_raters_with_the_same_figure_are_named_together(project):
    good = [[HERE, AWAY]] * 3
    fill(project, *(case([HERE], [NEARLY], *good, key=key) for key in "abcde"))
    assert "The weakest raters are rater-1 and rater-2, at F1 0.67. F1 is" in weakest(project)


def test_neither_of_two_raters_is_called_weaker_before_anything_is_decided(project):
    fill(project, case([HERE], [NEARLY, AWAY]))
    assert "neither is yet known to be weaker" in weakest(project)


def test_the_summary_names_the_confusion_that_heads_the_table(project):
    project.settings_path.write_text('[semantic]\npairs = [["litter", "trash"]]')
    paired = [case([("litter", HERE)], [("trash", HERE)], key=key) for key in "ab"]
    fill(project, *paired, case(*[[("cat", HERE)], [("dog", HERE)]] * 3, key="c"))
    assert weakest(project).endswith("between “cat” and “dog”, on 1 object.")
    assert project.report()["raters"]["confused"][0]["labels"] == ["cat", "dog"]

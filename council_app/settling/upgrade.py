"""This module brings an older project under the present rules, and says once what that changed."""

import logging
from functools import partial

from council.objects.old_answers import Team, with_places
from council.rules import CURRENT
from council_app.workspace import Workspace
from gold.store import answers, cases, detectors, verdicts

BATCH = 50
"""One transaction gives the old answers of this many images their places."""
_TELL = "tell of objects"

log = logging.getLogger("council")


def place_old_answers(project: Workspace) -> None:
    """Give the answers of format 2 their places, so that they outlast changes to the raters."""
    store = project.store
    while answers.keys_to_place(store, 1):
        with store.writing():
            policy, excluded = project.policy, cases.excluded(store)
            arrival = {name: n for n, name in enumerate(cases.raters(store))}
            for key in answers.keys_to_place(store, BATCH):
                case = cases.get(store, key, with_excluded=True)
                names = [annotation.annotator or "" for annotation in case.annotations]
                order = [
                    n for _, n in sorted((arrival.get(name, -1), n) for n, name in enumerate(names))
                ]
                # The likeliest are the present raters, and then those of each earlier import.
                likely = [Team(n for n in order if names[n] not in excluded)]
                likely += [Team(order[:size]) for size in range(len(order), 1, -1)]
                challenge = detectors.challenge_of(store, key)
                find = partial(
                    with_places, case=case, likely=likely, policy=policy, challenge=challenge
                )
                answers.place_answers(store, key, find)


def tell_of_new_rules(project: Workspace) -> bool:
    """Tell a project of format 2 what the present rules changed. Return False if it knows already."""
    if not verdicts.has_earlier_verdicts(project.store):
        return False
    change = verdicts.compare_with_earlier_rules(project.store)
    counts = {
        "gold images that are open again": change.reopened,
        "images that became gold": change.now_gold,
        "gold images whose boxes changed": change.other_boxes,
        "answers that count again": change.answers_restored,
        "reviews that count again": change.reviews_restored,
        "ballots that no longer fit their questions": change.ballots_set_aside,
    }
    listed = "; ".join(f"{what}: {count:,}" for what, count in counts.items() if count)
    if listed or project.agreement == "objects":
        log.warning(
            "This project is now settled by rules version %s. A person's answer or review outlasts "
            "added and excluded raters, a repeated box is asked as one object or two, and "
            "attributes are voted on. %s Earlier releases still verify by their own rules.",
            CURRENT.version,
            f"{listed[0].upper()}{listed[1:]}." if listed else "No gold box changed.",
        )
    return True


def tell_of_objects(project: Workspace) -> None:
    """Tell a project of format 1, once, that it could be settled object by object."""
    if project.store.get(_TELL):
        project.store.set(_TELL, "")
        if project.agreement == "images":
            log.warning(
                'This project keeps its rules: council.toml now says `agreement = "images"`. With '
                '"objects", raters settle an image object by object, which leaves less to review. '
                "Reviews would stand, and ballots would be set aside. To try it, change the line "
                "and run `council status`. Switching back restores everything."
            )

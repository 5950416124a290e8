"""A project's privacy filter is built here, for exports, releases and reports."""

from council_app.workspace import Workspace
from gold.privacy import PrivacyFilter
from gold.store import labels as stored_labels
from gold.store import outgoing, rater_names


def privacy_filter(project: Workspace) -> PrivacyFilter:
    """Return a new privacy filter for the project, which has withheld nothing yet."""
    store, judges = project.store, project.settings.judges
    pseudonyms = outgoing.pseudonyms(store)
    renamed = rater_names.present_names(rater_names.renames(store))
    return PrivacyFilter(
        pseudonyms | {former: pseudonyms[name] for former, name in renamed.items()},
        outgoing.reviewers(store),
        stored_labels.present(store).keys() | project.policy.labels.keys(),
        project.seats,
        {j.seat.provider for j in judges if j.base_url and not (j.provider or j.preset)},
    )

"""The suggestions that `finish` accepted, which are evidence."""

from council.objects.suggestions import AcceptedSuggestion
from gold.store import Store


def accepted(store: Store, key: str) -> list[AcceptedSuggestion]:
    """Return what was accepted on an image, whether or not it still counts."""
    query = "SELECT question, among, kept, chance FROM accepted_suggestions WHERE key = ?"
    return [
        AcceptedSuggestion(question=question, among=among, kept=kept.split(), chance=chance)
        for question, among, kept, chance in store.db.execute(query + " ORDER BY question", (key,))
    ]

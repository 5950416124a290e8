"""This module puts the judges' part of an explanation into words."""

from collections.abc import Iterator

from council.record.fields import DecisionFields, LabelDecisions, SourceProposal
from council_app.explaining.facts import Explanation
from council_app.explaining.phrases import place_in_words, rater_names


def judges(explanation: Explanation) -> Iterator[str]:
    seats = (explanation["council"] or {}).get("judges", [])
    if any(judge["status"] != "not_asked" for judge in seats):
        yield "Judges"
        for seat, judge in enumerate(seats):
            did = judge["status"].replace("_", " ")
            by = f", cast by {judge['cast_by']}" if "cast_by" in judge else ""
            role = "; it only advises" if judge.get("advises") else ""
            yield f"  judge {seat}: {judge['model']} ({judge['provider']}), {did}{by}{role}"


class Votes:
    def __init__(self, explanation: Explanation) -> None:
        self._explanation, self._council = explanation, explanation["council"] or {}
        self._groups = self._council.get("label_decisions", {})
        self._proposals = {p["id"]: p for p in self._council.get("source_proposals", [])}

    def on_labels(self) -> Iterator[str]:
        """Yield what each judge said of each label as a whole."""
        for name, group in self._groups.items():
            yield from (f"  {self._label(name)}: {line}" for line in _presence(group))

    def on_box(self, proposal: str | None) -> Iterator[str]:
        """Yield each judge's vote on one box, and the decision that followed."""
        if proposal is None or not (group := self._groups.get(self._proposals[proposal]["group"])):
            return
        votes = [
            f"judge {ballot['judge']}: {given['vote']}"
            + (f" (for {', '.join(given['replaced_by'])})" if given["replaced_by"] else "")
            + (f", score {given['score']:.2f}" if "score" in given else "")
            for ballot in group["ballots"]
            if (given := ballot.get("proposals", {}).get(proposal))
        ]
        if votes:
            yield "; ".join(votes)
        yield from (
            _decision(d, proposal) for d in group["decisions"] if proposal in d["proposals"]
        )

    def by_label(self) -> Iterator[str]:
        """Yield the whole vote by label, for the rules that compare whole annotations."""
        agreed = self._council.get("human_agreements")
        if agreed and agreed["locked_instances"]:
            yield "Agreed by every rater, and not put to the vote"
            for lock in agreed["locked_instances"]:
                box = self._proposal(self._proposals[lock["id"]])
                yield f"  {box}, matched by {', '.join(lock['partners'])}"
        for name, group in self._groups.items():
            yield f"Contested: {self._label(name)}"
            yield from (f"  {line}" for line in _presence(group))
            for proposal in self._proposals.values():
                if (proposal["group"], proposal["status"]) == (name, "contested"):
                    yield f"  {self._proposal(proposal)}"
                    yield from (f"    {line}" for line in self.on_box(proposal["id"]))

    def _label(self, as_judged: str) -> str:
        return self._explanation["renamed"].get(as_judged, as_judged)

    def _proposal(self, proposal: SourceProposal) -> str:
        ids = [rater["annotation_id"] for rater in self._explanation["raters"]]
        name = rater_names(self._explanation)[ids.index(proposal["annotation_id"])]
        label, place = self._label(proposal["label"]), place_in_words(proposal["xyxy"])
        return f"{proposal['id']} {label} {place} by {name}"


def _presence(group: LabelDecisions) -> Iterator[str]:
    for ballot in group["ballots"]:
        if ballot["status"] == "abstained":
            yield f"judge {ballot['judge']} abstains: {ballot['why']}"
    if voted := [ballot for ballot in group["ballots"] if ballot["status"] == "voted"]:
        yield "; ".join(f"judge {ballot['judge']} says {ballot['presence']}" for ballot in voted)


def _decision(decision: DecisionFields, box: str) -> str:
    rule = f"step {decision['step']}, {decision['rule']}"
    if decision["outcome"] == "review":
        boxes = " and ".join(decision["proposals"]) if len(decision["proposals"]) == 2 else box
        return f"-> leaves {boxes} undecided ({rule})"
    return (
        f"-> judges {', '.join(map(str, decision['judges']))} {decision['outcome']} {box} ({rule})"
    )

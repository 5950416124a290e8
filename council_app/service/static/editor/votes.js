// The judges' votes reach the browser only when the reviewer asks, and the service notes that.

import { call } from "../api.js";
import { $, el, words } from "../dom.js";
import { hint } from "../notices.js";
import { select } from "./actions.js";
import { changed, state } from "./state.js";

const SIGNS = { keep: "✓", reject_absent: "✕", redundant: "=", inadequate: "≈", uncertain: "?" };

/** Fetch the votes on the image on screen, and resolve to whether they are at hand. */
async function fetchVotes() {
  const { edit } = state;
  if (!edit.task.has_votes) hint("No judge has voted on this image.");
  else if (!state.votes) {
    const votes = await call("POST", "review/votes", { key: edit.task.key });
    if (state.edit === edit) state.votes = votes;
  }
  return state.edit === edit && state.votes !== null;
}

export async function toggleVotes() {
  if (state.votes) state.votes = null;
  else await fetchVotes();
  changed();
  if (state.votes) $("#judges").scrollIntoView({ block: "nearest" });
}

/**
 * Map proposals to the states that the judges gave them. Where images are settled object by object,
 * the task has those states already, and the map is empty.
 */
async function judgesStates() {
  if (state.project.agreement === "objects") return new Map();
  if (!(await fetchVotes())) return null;
  const decisions = Object.values(state.votes.label_decisions).flatMap((group) => group.decisions);
  // A box that one step retains and a later one sends to review is open.
  decisions.sort((a, b) => (a.outcome === "review") - (b.outcome === "review"));
  const states = { retain: "in", remove: "out", review: "open" };
  return new Map(decisions.flatMap((d) => d.proposals.map((id) => [id, states[d.outcome]])));
}

export async function takeJudges() {
  const states = await judgesStates();
  if (!states) return;
  state.edit.takeProposals("union", (p) => states.get(p.number) ?? p.state);
  select(state.edit.open[0]);
  changed();
}

/**
 * Draw one sign for each judge, in seat order. `wordOf` picks a word from a ballot that was cast.
 */
const signs = (ballots, wordOf) =>
  ballots.map((ballot) => {
    const word = ballot.status === "voted" ? wordOf(ballot) : ballot.status;
    const title = `${state.votes.judges[ballot.judge].model}: ${words(word)}`;
    return el(
      `span.vote.${word}`,
      { title },
      SIGNS[word] ?? { present: "✓", absent: "✕" }[word] ?? "–",
    );
  });

export function votesOn({ number: id }) {
  const groups = Object.values(state.votes?.label_decisions ?? {});
  const group = groups.find(({ decisions }) => decisions.some((d) => d.proposals.includes(id)));
  return group && signs(group.ballots, (ballot) => ballot.proposals[id]?.vote ?? "no_vote");
}

export const judgesSection = () =>
  state.votes &&
  el(
    "section",
    { id: "judges" },
    el("h2", {}, "Judges", el("small", {}, "Your work will record that you saw them.")),
    details(state.votes),
  );

const presentName = (label) => new Map(Object.entries(state.project.renames)).get(label) ?? label;

function details({ judges, label_decisions }) {
  const presence = ([label, { ballots }]) =>
    el(
      "p.presence",
      {},
      `Is there any ${presentName(label)}?`,
      el(
        "span.votes",
        {},
        signs(ballots, (ballot) => ballot.presence),
      ),
    );
  const legend = Object.entries({ ...SIGNS, no_vote: "–" }).map(([vote, sign]) =>
    `${sign} ${words(vote)}`.replaceAll(" ", "\u00a0"),
  );
  return [
    ...Object.entries(label_decisions).map(presence),
    el(
      "p.quiet",
      {},
      `${legend.join("   ")}\nIn order: ${judges.map((judge) => judge.model).join(", ")}`,
    ),
  ];
}

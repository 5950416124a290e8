// The outbox sends answers, drafts and reviews while the page moves on at once. Each is kept
// in the browser's storage until the service has it, and any of the pages sends what another left.

import { call, connection, inTurn, me, tab } from "./api.js";
import { counted } from "./dom.js";
import { notice, sentence, withdraw } from "./notices.js";

const RETRY_MS = 3000;
// After these the service has said its last word, and holds whatever can be kept as a draft.
const FINAL = [400, 403, 404, 409, 413, 422];

/**
 * This fires "status" when what is unsent may have changed, "delayed" when it cannot be sent now,
 * "answered" with the service's reply to answers, and "open" with a key that the person asks for.
 */
export const outbox = new EventTarget();
const announce = (type, detail) => outbox.dispatchEvent(new CustomEvent(type, { detail }));

let [prefix, latest, retrying] = [null, 0, null];

// What the browser's storage has no room for lasts only as long as the page.
const overflow = new Map();

export const find = (slot) =>
  JSON.parse(overflow.get(prefix + slot) ?? localStorage.getItem(prefix + slot));

export function forget(slot) {
  localStorage.removeItem(prefix + slot);
  overflow.delete(prefix + slot);
}

/**
 * Queue an entry, in place of whatever waits in the same `slot`. `fields` are `{route, items,
 * seconds}` for answers or undos, and `{route, key, body, draft, page}` for an edit. A draft with
 * no body discards the stored one.
 */
export function put(fields, slot = null) {
  const at = (latest = Math.max(Date.now(), latest + 1));
  slot ??= `${tab} ${at}`;
  const text = JSON.stringify({ ...fields, slot, at, tab });
  forget(slot);
  try {
    localStorage.setItem(prefix + slot, text);
  } catch {
    overflow.set(prefix + slot, text);
  }
  announce("status");
}

/** List the unsent entries of all this person's tabs, oldest first. */
export const unsent = () =>
  [...Object.keys(localStorage), ...overflow.keys()]
    .filter((name) => name.startsWith(prefix))
    .flatMap((name) => find(name.slice(prefix.length)) ?? [])
    .sort((a, b) => a.at - b.at);

/** List this tab's unsent answers and finished reviews. */
export const unsentWork = () => unsent().filter((entry) => !entry.draft && entry.tab === tab);

/** Open the outbox, and resolve once what earlier pages left behind is sent, or cannot be. */
export function openOutbox(project) {
  prefix = JSON.stringify(["unsent", project, me.name]);
  connection.addEventListener("back", () => flush({ all: true }));
  addEventListener("beforeunload", (event) => unsentWork().length > 0 && event.preventDefault());
  return flush({ all: true });
}

/**
 * Send this tab's entries, or with `all` every tab's. Then call `work` with whether the service
 * took them all.
 */
export const afterSaving = (work = (taken) => taken, { all = false } = {}) =>
  inTurn(async () => work(await sendAll(all)));

/** Send what waits. This never fails, since whatever stays is shown and is tried again. */
export const flush = (options) => afterSaving(undefined, options).catch(() => false);

async function sendAll(all) {
  let [taken, delayed] = [true, false];
  for (const { slot, items } of unsent().filter((entry) => all || entry.tab === tab)) {
    // It may have been replaced or sent meanwhile. An undo must not overtake its answer.
    const entry = find(slot);
    if (!entry || (items && delayed)) continue;
    try {
      taken = (await (items ? sendAnswers : sendEdit)(entry)) && taken;
    } catch (error) {
      [taken, delayed] = [false, true];
      announce("delayed");
      if (error.offline) throw error;
      notice("unsent", sentence(`Not saved yet: ${error.message}`));
      clearTimeout(retrying);
      retrying = setTimeout(() => flush({ all: true }), RETRY_MS);
    } finally {
      announce("status");
    }
  }
  if (!unsent().length) withdraw("unsent");
  return taken;
}

/** Resolve to `{reply}`, or to `{refusal}` if sending it again would not help. */
const attempt = (...request) =>
  call(...request).then(
    (reply) => ({ reply }),
    (error) => (FINAL.includes(error.status) ? { refusal: error } : Promise.reject(error)),
  );

/** Return the action with which a notice opens an image. */
export function openAction(key, page = location.pathname) {
  const query = { image: key, ...(location.pathname === "/" && page === "/editor" && { back: 1 }) };
  const there = () => location.assign(`${page}?${new URLSearchParams(query)}`);
  return ["Open it", location.pathname === page ? () => announce("open", key) : there];
}

async function sendEdit({ slot, route, key, body, draft, page, at, tab }) {
  // `close` keeps an audit open after its last answer, which can then still be corrected.
  const query = { key, tab, age: Math.max(Date.now() - at, 0) / 1000, close: false };
  const method = !draft ? "POST" : body ? "PUT" : "DELETE";
  const { refusal } = await attempt(method, route, query, body);
  if (find(slot)?.at === at) forget(slot);
  if (!refusal) return (withdraw(key), true);
  const why = refusal.status === 409 ? refusal.message : `${key} was not saved: ${refusal.message}`;
  const closed = [403, 404].includes(refusal.status);
  const kept = closed || page === "/audit" ? "" : " Your draft is kept.";
  notice(key, sentence(why) + kept, closed ? null : openAction(key, page));
  return false;
}

async function sendAnswers({ slot, route, items, seconds }) {
  const field = route === "questions/undo" ? "questions" : "answers";
  let results = [await attempt("POST", route, {}, { [field]: items, seconds })];
  // One refused answer must not cost the rest of its sheet.
  if (results[0].refusal && items.length > 1) {
    results = [];
    for (const item of items) results.push(await attempt("POST", route, {}, { [field]: [item] }));
  }
  forget(slot);
  const refusals = results.flatMap(({ refusal }) => refusal?.message ?? []);
  if (refusals.length)
    notice("refused", sentence(`${counted(refusals.length, "answer")} not saved: ${refusals[0]}`));
  const refused = items.filter((_, n) => results[n]?.refusal);
  announce("answered", { ...results.findLast(({ reply }) => reply)?.reply, refused });
  return !refusals.length;
}

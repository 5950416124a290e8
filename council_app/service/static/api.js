// This module sends requests to the service. The cookie carries the token, and each request names
// its person and tab.

import { notice, withdraw } from "./notices.js";

const RETRY_MS = 1000;
const NO_SERVICE = [502, 504]; // A proxy answered in its place.

export const me = { name: localStorage.getItem("reviewer") };

// The tab's ID is in storage only between two pages. A duplicated tab copies that storage, and so
// gets an ID of its own.
export const tab =
  sessionStorage.getItem("tab") ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
addEventListener("pageshow", () => sessionStorage.removeItem("tab"));
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));

/**
 * This fires "refused" when the token no longer works, and "back" when requests can go on again.
 */
export const connection = new EventTarget();
let retrying = null;

function lost() {
  if (retrying !== null) return;
  notice("connection", "The service does not answer. Trying again…");
  const probe = () =>
    fetch("/static/icon.svg", { method: "HEAD" }).then(
      ({ ok }) => ok && regained(),
      () => {},
    );
  retrying = setInterval(probe, RETRY_MS);
}

function regained() {
  if (retrying === null) return;
  clearInterval(retrying);
  retrying = null;
  withdraw("connection");
  connection.dispatchEvent(new Event("back"));
}

/**
 * Send a request, and throw a refusal with its `status`. An error that is marked `offline` has been
 * shown to the person already, and "back" follows when requests can go on.
 */
export async function request(method, route, query = {}, init = {}) {
  const fields = Object.entries({ reviewer: me.name, tab, ...query });
  const search = new URLSearchParams(
    fields.flatMap(([name, values]) => [values ?? []].flat().map((value) => [name, value])),
  );
  // All of a browser's tabs share one cookie. The service refuses one that is not this page's.
  const role = route !== "session" && { "Council-Role": me.owner ? "owner" : "invitee" };
  const options = { method, ...init, headers: { ...init?.headers, ...role } };
  const response = await fetch(`/api/${route}?${search}`, options).catch(() => null);
  if (!response || NO_SERVICE.includes(response.status)) {
    lost();
    throw Object.assign(new Error("the service does not answer"), { offline: true });
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  const offline = response.status === 401 && route !== "session";
  if (offline) connection.dispatchEvent(new Event("refused"));
  throw Object.assign(new Error(detail), { status: response.status, offline });
}

export async function call(method, route, query, body) {
  const init = body && {
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  };
  const response = await request(method, route, query, init);
  return response.status === 204 ? null : response.json();
}

let last = Promise.resolve();

/** Run `work` after all earlier work, so that a draft never overtakes the review that ends it. */
export function inTurn(work) {
  const result = last.then(work);
  last = result.catch(() => {});
  return result;
}

// Signing in turns the token of a link into a cookie. An invited person's name comes with it.

import { call, connection, inTurn, me, request } from "./api.js";
import { ask } from "./dialogs.js";
import { $, counted, el } from "./dom.js";
import { openOutbox, unsent } from "./outbox.js";

/** Find the token in what was pasted, which may be the whole link. */
function tokenIn(pasted) {
  const token = /[?&]token=([^&#\s]+)/.exec(pasted)?.[1] ?? pasted;
  return token.replace(/[^!-~]/g, "");
}

/** Take the token out of the address, so that no bookmark or history keeps it. */
function takeToken() {
  const address = new URL(location);
  const token = address.searchParams.get("token");
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  return token;
}

/** Say what the service has not received, for a person who can no longer reach it. */
function unsentNote() {
  const entries = unsent();
  const answers = entries.flatMap(({ items = [] }) => items).length;
  const keys = entries.flatMap(({ key }) => key ?? []);
  const parts = keys.length > 3 ? [counted(keys.length, "image")] : keys;
  if (answers) parts.push(counted(answers, "answer"));
  if (!parts.length) return "";
  return `Your last work is not saved: ${parts.join(", ")}. It waits in this browser.`;
}

/** Say whether the cookie is still that of the person whose name this page shows. */
const isShown = ({ name, owner }) => owner === me.owner && (owner || name === me.name);

/**
 * Resolve to `{name, owner}`, after asking for a link if neither it nor the cookie works.
 * A page that has signed in accepts only a link of the same person.
 */
export async function authenticate() {
  let token = takeToken();
  const again = "owner" in me;
  for (;;) {
    let why = "Paste your link: the one that council serve printed, or your invitation.";
    try {
      const headers = token ? { Authorization: `Bearer ${tokenIn(token)}` } : {};
      await request("POST", "session", {}, { headers });
      const caller = await call("GET", "session");
      if (!again || isShown(caller)) return caller;
      const other = caller.name ?? "the owner";
      why = `This page is ${me.name}'s, but the browser is now signed in as ${other}. Paste your own link to go on, or reload to work as ${other}.`;
    } catch (error) {
      if (error.status !== 401) throw error;
      if (token) why = "That link does not work: it was revoked, or the service has a new one.";
      else if (again) why = `Your link was revoked, or the service has restarted. ${why}`;
    }
    const note = again && unsentNote();
    const text = [why, note && el("strong", {}, note)];
    token = await ask("Link or token", text, { type: "password", required: true });
  }
}

let asking = null;

/** Ask for a link again, as after a restart of the service. The work on screen stays meanwhile. */
function signInAgain() {
  asking ??= authenticate()
    .then(
      () => connection.dispatchEvent(new Event("back")),
      () => {},
    )
    .finally(() => (asking = null));
}

async function askName() {
  const why = "It goes on your work, and into no release.";
  const name = await ask("Your name", why, { value: me.name ?? "", required: !me.name });
  if (name) localStorage.setItem("reviewer", name);
  return name;
}

/** Set `me`, fill in the header, send what was left unsent, and resolve to the project. */
export async function signIn() {
  const { name, owner } = await authenticate();
  Object.assign(me, { owner, name: name ?? localStorage.getItem("reviewer") });
  me.name ||= await askName();
  const project = await call("GET", "project");
  document.title = `${project.name} · council`;
  $("#project").textContent = project.name;
  Object.assign($("#reviewer"), {
    textContent: me.name,
    disabled: !owner,
    title: owner ? "Change name" : "Your name comes from your link",
    onclick: async () => (await askName()) && inTurn(() => location.reload()),
  });
  if (!owner)
    for (const node of document.querySelectorAll(".owner-only")) node.style.display = "none";
  connection.addEventListener("refused", signInAgain);
  await openOutbox(project.name);
  return project;
}

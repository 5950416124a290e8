// This reminds a reviewer of edits that they began and never saved, and that are not in the gold.

import { call, inTurn } from "./api.js";
import { counted } from "./dom.js";
import { notice, withdraw } from "./notices.js";
import { openAction } from "./outbox.js";

let reminded = [];

export const hasDraftOf = (key) => reminded.includes(key);

/** Show or withdraw the reminder, and resolve to the keys of the images with a draft. */
export async function remindOfDrafts() {
  reminded = await inTurn(() => call("GET", "review/drafts"));
  const [key, ...others] = reminded;
  const more = others.length ? ` and ${counted(others.length, "other image")}` : "";
  const text = `Your changes to ${key}${more} are only a draft, and are not in the gold.`;
  if (key === undefined) withdraw("drafts");
  else notice("drafts", text, openAction(key, "/editor"));
  return reminded;
}

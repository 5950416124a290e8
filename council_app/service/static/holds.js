// This tab holds the images that it was handed for as long as it is open.

import { call, connection, inTurn, request } from "./api.js";

const RENEW_MS = 20_000;
// The page before this one says that it is leaving, and that may arrive after our first request.
const FIRST_RENEWAL_MS = 3000;

/**
 * Renew the holds, which can lapse while a laptop sleeps. `inUse` lists the keys in use, and
 * `onRenewed` gets `{key: name}` for those of them that someone else now has.
 */
export function keepHolding(inUse = () => [], onRenewed = () => {}) {
  const renew = () =>
    inTurn(() => call("POST", "holds/renew", {}, inUse())).then(onRenewed, () => {});
  setTimeout(renew, FIRST_RENEWAL_MS);
  setInterval(renew, RENEW_MS);
  connection.addEventListener("back", renew);
  document.addEventListener("visibilitychange", () => document.hidden || renew());
  addEventListener("pagehide", () =>
    request("POST", "holds/leave", {}, { keepalive: true }).catch(() => {}),
  );
}

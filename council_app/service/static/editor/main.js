// This signs in, and wires together the parts of the editor.

import { $ } from "../dom.js";
import { trouble } from "../notices.js";
import { outbox } from "../outbox.js";
import { signIn } from "../session.js";
import * as flow from "./flow.js";
import { showFilters } from "./header.js";
import { followKeys } from "./keys.js";
import { paint } from "./paint.js";
import { showPanel } from "./panel.js";
import { followPointer } from "./pointer.js";
import { auditing, visiting } from "./routes.js";
import { events, redraw, state } from "./state.js";
import { showTools } from "./tools.js";

async function main() {
  document.body.classList.toggle("auditing", auditing);
  state.project = await signIn();
  $("#to-questions").hidden = state.project.agreement !== "objects";
  for (const part of ["#filters", "#progress"]) $(part).hidden = visiting;
  $("#bar").style.visibility = visiting ? "hidden" : "";
  for (const link of visiting ? document.querySelectorAll("header a") : []) {
    link.onclick = (event) => (event.preventDefault(), flow.leaveFor(link.href).catch(trouble));
  }

  const canvas = $("#picture");
  let frame = 0;
  events.addEventListener("redraw", () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => paint(canvas, state));
  });
  events.addEventListener("changed", () => {
    showPanel();
    showTools();
    redraw();
  });
  outbox.addEventListener("status", showTools);
  new ResizeObserver(() => {
    state.view?.resize();
    redraw();
  }).observe(canvas);
  showFilters(flow.restart);
  followPointer(canvas);
  followKeys();
  const query = new URLSearchParams(location.search);
  await flow.start(query.get("image"), query.get("question"));
}

main().catch(trouble);

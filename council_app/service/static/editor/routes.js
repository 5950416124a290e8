// One page serves reviews and blind audits. This is where their requests differ.

export const auditing = location.pathname === "/audit";

export const ROUTES = auditing
  ? { next: "audits/next", open: "audits/image", draft: "audits/draft", complete: "audits/answer" }
  : {
      next: "queue/next",
      open: "review",
      draft: "review/draft",
      complete: "review/complete",
      correct: "review/correct",
    };

/** The question page opened one image here, and expects the person back. */
export const visiting = !auditing && new URLSearchParams(location.search).has("back");

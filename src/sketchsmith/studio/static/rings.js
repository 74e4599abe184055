// Calls that take a design.

import { postForFile, postForJson } from "./api.js";

export const designJson = (action, design, query) =>
  postForJson(`api/ring/${action}`, JSON.stringify(design), query);

export const designFile = (action, design, query) =>
  postForFile(`api/ring/${action}`, JSON.stringify(design), query);

/** Locks change nothing that is seen or sold, so a view of the design does not depend on them. */
export const unlocked = (design) => ({
  ...design,
  strands: design.strands.map(({ points }) => ({ points })),
});

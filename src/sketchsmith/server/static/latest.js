import { reporting } from "./notice.js";

/**
 * A function that asks for `task` to run on the present state.
 *
 * Runs never overlap, so a slow answer cannot land after a newer one, and a drag cannot flood the server.
 * Calls made during a run are served by one more. `task` gets a function that says if there were any.
 */
export function latest(task) {
  const attempt = reporting(task);
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await attempt(() => wanted);
    }
    running = false;
  };
}

/** Like `latest`, for work that is worth doing only once the visitor pauses, unless it is wanted `now`. */
export function whenSettled(pauseMs, task) {
  let timer = null;
  const run = latest((isStale) => task(() => timer !== null || isStale()));
  return ({ now = false } = {}) => {
    clearTimeout(timer);
    timer = setTimeout(
      () => {
        timer = null;
        run();
      },
      now ? 0 : pauseMs,
    );
  };
}

// Calls to the server. A failure becomes an Error with a plain message, and says if trying again may help.

const PATIENCE_MS = 90_000;
const LONGEST_PAUSE_MS = 8000;

const failure = (message, mayPass, status) => Object.assign(new Error(message), { mayPass, status });

/** `read` takes the response. It is part of the call, since a connection can also break halfway. */
export async function request(path, { method = "POST", query = {}, body, signal }, read) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => [name, each]),
  );
  let response;
  try {
    const options = { method, body, signal: signal ?? AbortSignal.timeout(PATIENCE_MS) };
    response = await fetch(`${path}?${new URLSearchParams(pairs)}`, options);
    if (response.ok) return await read(response);
  } catch (error) {
    throw signal?.aborted ? error : failure("The server cannot be reached. Your work is still here.", true);
  }
  const { status } = response;
  const { detail } = await response.json().catch(() => ({}));
  const mayPass = status >= 500 || status === 408 || status === 429;
  throw failure(detail ?? `The server answered with status ${status}.`, mayPass, status);
}

export const getJson = (path, query) => request(path, { method: "GET", query }, (answer) => answer.json());

export const postForJson = (path, body, query) => request(path, { body, query }, (answer) => answer.json());

export const postForFile = (path, body, query) => request(path, { body, query }, (answer) => answer.blob());

export const pauseAfter = (failures) => Math.min(400 * 2 ** failures, LONGEST_PAUSE_MS);

/** Run `call` until it succeeds, is refused or has had its `tries`. */
export async function retrying(call, { tries = Infinity, onFailure } = {}) {
  for (let failures = 0; ; failures++) {
    try {
      return await call();
    } catch (error) {
      if (!error.mayPass || failures + 1 >= tries) throw error;
      onFailure?.(error);
      await new Promise((resolve) => setTimeout(resolve, pauseAfter(failures)));
    }
  }
}

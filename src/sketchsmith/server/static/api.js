// Calls to the server. A refusal becomes an Error whose message is the server's plain reason.

export async function request(path, { method = "POST", query = {}, body, signal } = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  let response;
  try {
    response = await fetch(`${path}?${new URLSearchParams(pairs)}`, { method, body, signal });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The server cannot be reached. Your work is still here.");
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server answered with status ${response.status}.`);
}

export const getJson = async (path, query) => (await request(path, { method: "GET", query })).json();

export const postDesign = (action, design, query, signal) =>
  request(`api/ring/${action}`, { query, signal, body: JSON.stringify(design) });

export const designJson = async (...call) => (await postDesign(...call)).json();

export const designFile = async (...call) => (await postDesign(...call)).blob();

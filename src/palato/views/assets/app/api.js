// Asking the server. Long work is asked about again and again, so an answer that takes long means that it hangs.

const SECRET = new URLSearchParams(location.search).get("token") ?? "";
const PATIENCE_SECONDS = 15;
// A large file gets a further second for each this many bytes.
const BYTES_A_SECOND = 2 ** 20;
// Browsers finish a small request even if its tab closes.
const MOST_KEPT_ALIVE = 10000;

/** The server did not answer, as against refusing what was asked. */
export class Unreachable extends Error {}

/**
 * @param {string} path
 * @param {Record<string, string | number | boolean>} query
 */
export function addressOf(path, query = {}) {
  const pairs = Object.entries({ ...query, token: SECRET }).map(([name, value]) => [name, String(value)]);
  return `${path}?${new URLSearchParams(pairs)}`;
}

/**
 * @param {string} address
 * @param {{body?: Blob | string, signal?: AbortSignal, seconds?: number}} options
 */
export async function send(address, { body, signal, seconds = PATIENCE_SECONDS } = {}) {
  const size = body instanceof Blob ? body.size : 0;
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), 1000 * (seconds + size / BYTES_A_SECOND));
  const either = AbortSignal.any(signal ? [signal, timeout.signal] : [timeout.signal]);
  const keepalive = typeof body === "string" && body.length < MOST_KEPT_ALIVE;
  let response;
  try {
    response = await fetch(address, { method: "POST", body, signal: either, keepalive });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Unreachable(
      timeout.signal.aborted
        ? "palato is not answering. If that lasts, close its window and start it again with: palato serve"
        : "palato is not running. Start it again with: palato serve",
    );
  } finally {
    clearTimeout(timer);
  }
  if (response.status === 403) throw new Unreachable("palato was started again. Use the link that it printed.");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * Runs a function of app/describing.py, app/actions.py or app/sheets.py.
 * @param {string} action
 * @param {object} values
 * @returns {Promise<any>}
 */
export async function call(action, values = {}) {
  return (await send(addressOf(`/api/${action}`), { body: JSON.stringify(values) })).json();
}

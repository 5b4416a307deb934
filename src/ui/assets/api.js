// Requests to the REST API. Answers are kept, so that an idle application costs one small request a second, and the
// views that have been opened still open once the driver has gone.

const MAX_KEPT = 40;
// A forwarded port can stay open with nothing behind it.
const TIMEOUT = 60_000;
const kept = new Map();

/** The server's own answer to a request that it could not serve. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message || `The server answered with status ${status}.`);
    this.status = status;
  }
}

/** The server cannot be reached. */
export class Silence extends Error {}

async function request(url) {
  const silence = () => Promise.reject(new Silence());
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT) }).catch(silence);
  // This is how a proxy says that nothing is behind it.
  if ([502, 503, 504].includes(response.status)) return silence();
  const text = await response.text().catch(silence);
  if (!response.ok) throw new Refusal(response.status, text);
  return { body: JSON.parse(text), total: Number(response.headers.get("X-Total-Count")) };
}

/**
 * Gives { body, total } for a path under api/v1. It asks the server unless it has that `revision` of the answer, and
 * gives an older one, marked `isStale`, if the server is silent.
 */
export async function ask(path, query = {}, revision = undefined) {
  const given = Object.entries(query).filter(([, value]) => (value ?? null) !== null);
  const url = `api/v1/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
  let answer = kept.get(url);
  if (revision === undefined || answer?.revision !== revision) {
    try {
      answer = { ...(await request(url)), revision };
    } catch (error) {
      if (!(answer && error instanceof Silence)) throw error;
      answer = { ...answer, isStale: true };
    }
  }
  kept.delete(url);
  kept.set(url, answer);
  if (kept.size > MAX_KEPT) kept.delete(kept.keys().next().value);
  return answer;
}

/** An application's summary, with the means to ask for more. */
export async function application(id) {
  const root = `applications/${encodeURIComponent(id)}`;
  const { body: summary, isStale } = await ask(`${root}/summary`);
  // A running task gets longer with no event to say so.
  const revision = `${summary.revision} ${summary.tasks.running && summary.now}`;
  const askUnder = (path, query) => ask(`${root}/${path}`, query, revision);
  const get = async (path, query) => (await askUnder(path, query)).body;
  return {
    ...summary,
    isStale,
    now: summary.end ?? summary.now,
    logs: `api/v1/${root}/logs`,
    ask: askUnder,
    get,
    getStages: () => get("stages", { details: false }),
    getQueries: () => get("sql", { details: false, planDescription: false, length: 1_000_000 }),
  };
}

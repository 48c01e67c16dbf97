// Server-sent events, resumed after each break from the last id that the reader was given.

import { createParser } from "eventsource-parser";
import { linkFailure, refusal } from "./errors.js";

/** @import { EventOptions, EventStream } from "./types.js" */

const RETRY_MILLIS = 1000;
/** The server writes at least every 15 s, so a link that is silent for this long is dead. */
const SILENCE_MILLIS = 45_000;

/**
 * @param {string} root @param {() => Promise<Record<string, string>>} credentials @param {EventOptions<any>} options
 * @returns {Promise<EventStream<any>>}
 */
export async function openEvents(root, credentials, { scenes, types, after, signal } = {}) {
  const url = new URL(`${root}/v1/events`);
  for (const [key, names] of Object.entries({ scene: scenes, type: types })) {
    // The server would take none for all.
    if (names?.length === 0) throw new TypeError(`expected at least one name in ${key}s`);
    if (names) url.searchParams.set(key, String(names));
  }
  signal?.throwIfAborted();
  let [lastEventId, isClosed] = [after ?? "", false];
  /** Ends what it is waiting for: the link, or the pause before the next. */
  let interrupt = () => {};

  function close() {
    isClosed = true;
    interrupt();
    signal?.removeEventListener("abort", close);
  }

  /** The blocks of one connection. */
  async function* connect() {
    const headers = { ...(await credentials()), ...(lastEventId && { "last-event-id": lastEventId }) };
    if (isClosed) return;
    const link = new AbortController();
    interrupt = () => link.abort();
    yield* readBlocks(root, url, headers, link);
  }

  /** @param {ReturnType<typeof connect>} blocks */
  async function* follow(blocks) {
    try {
      for (; !isClosed; blocks = connect()) {
        try {
          for await (const { id, data } of blocks) {
            if (isClosed) return;
            lastEventId = id ?? lastEventId;
            if (data.trim()) yield JSON.parse(data);
          }
        } catch (error) {
          const { status } = /** @type {any} */ (error);
          if (!(status === 0 || status === 408 || status === 429 || status >= 500)) throw error;
        }
        if (isClosed) return;
        await new Promise((resolve) => {
          const timer = setTimeout(resolve, RETRY_MILLIS * (0.5 + Math.random()));
          interrupt = () => resolve(clearTimeout(timer));
        });
      }
    } finally {
      close();
    }
  }

  signal?.addEventListener("abort", close);
  const first = connect();
  try {
    // A stream opens with an id and no event. From there on it can be resumed.
    const { value } = await first.next();
    if (!value?.id) throw linkFailure(root, new Error("it sent no stream of events"));
    lastEventId = value.id;
  } catch (error) {
    close();
    throw signal?.aborted ? signal.reason : error;
  }
  const events = follow(first);
  return {
    [Symbol.asyncIterator]: () => events,
    get lastEventId() {
      return lastEventId;
    },
    close,
  };
}

/** @param {string} root @param {URL} url @param {Record<string, string>} headers @param {AbortController} link */
async function* readBlocks(root, url, headers, link) {
  /** @template T @param {Promise<T>} coming */
  async function inTime(coming) {
    const timer = setTimeout(() => link.abort(), SILENCE_MILLIS);
    try {
      return await coming;
    } catch (error) {
      throw linkFailure(root, error);
    } finally {
      clearTimeout(timer);
    }
  }

  try {
    const answer = await inTime(fetch(url, { headers, signal: link.signal }));
    if (!answer.ok || !answer.body) throw refusal(answer.status, await inTime(answer.json().catch(() => {})));
    const [reader, decoder, parse] = [answer.body.getReader(), new TextDecoder(), blockParser()];
    for (;;) {
      const { done, value } = await inTime(reader.read());
      if (done) return;
      yield* parse(decoder.decode(value, { stream: true }));
    }
  } finally {
    link.abort();
  }
}

/** The parser drops a block that has only an id. An empty line of data at the start of each makes it keep them. */
function blockParser() {
  /** @type {{id?: string, data: string}[]} */
  const blocks = [];
  const parser = createParser({ onEvent: (block) => blocks.push(block) });
  parser.feed("data:\n");
  return function* (/** @type {string} */ text) {
    for (const line of text.split(/(?<=\n)/)) {
      parser.feed(line);
      if (blocks.length) parser.feed("data:\n");
      yield* blocks.splice(0);
    }
  };
}

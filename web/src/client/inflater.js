// A large snapshot comes gzipped, in binary messages of which the last is empty.

/** No server sends more. */
const MAX_SNAPSHOT_BYTES = 2 ** 28;

export class Inflater {
  /** @type {ArrayBuffer[]} */
  #pieces = [];
  #bytes = 0;
  #most;

  /** @param {number} most The bytes that it holds, and that it inflates. */
  constructor(most = MAX_SNAPSHOT_BYTES) {
    this.#most = most;
  }

  /** Gives the message's text at its last piece. @param {ArrayBuffer} piece */
  async add(piece) {
    const check = (/** @type {number} */ bytes) => {
      if (bytes > this.#most) throw new RangeError("it is too large");
    };
    check((this.#bytes += piece.byteLength));
    if (piece.byteLength) return void this.#pieces.push(piece);
    this.#bytes = 0;
    const reader = new Blob(this.#pieces.splice(0)).stream().pipeThrough(new DecompressionStream("gzip")).getReader();
    const parts = [];
    for (let bytes = 0, part; !(part = await reader.read()).done; parts.push(part.value)) {
      check((bytes += part.value.length));
    }
    return new Blob(parts).text();
  }
}

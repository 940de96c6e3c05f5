// The memory of freed tiles, for the next ones. Without it, a flight keeps the collector busy.

const MOST_BYTES = 16 << 20;
const SLACK = 1.125; // A new buffer is this much too long, since an edited tile often grows.
const MOST_WASTE = 1.25;

export class Pool {
  /** @type {ArrayBufferLike[]} Oldest first. */
  #spare = [];
  #bytes = 0;

  /** @param {number} bytes */
  take(bytes) {
    const at = this.#spare.findIndex(({ byteLength }) => {
      return byteLength >= bytes && byteLength <= MOST_WASTE * bytes;
    });
    return at < 0 ? new ArrayBuffer(Math.ceil(SLACK * bytes)) : this.#remove(at);
  }

  /** @param {ArrayBufferLike} buffer */
  give(buffer) {
    this.#spare.push(buffer);
    this.#bytes += buffer.byteLength;
    while (this.#bytes > MOST_BYTES) this.#remove(0);
  }

  /** @param {number} at */
  #remove(at) {
    const [buffer] = this.#spare.splice(at, 1);
    this.#bytes -= buffer.byteLength;
    return buffer;
  }
}

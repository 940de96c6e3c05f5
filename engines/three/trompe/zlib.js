// zlib streams, through the browser's own codec. It checks their sums, and needs no import map.

import { Background } from './background.js';

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

const MOST_RATIO = 1032; // The limit of the deflate format.
const inflater = /* @__PURE__ */ new Background(10_000, inflated);
const CRC_TABLE = Int32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

/** @param {BlobPart} bytes */
export async function deflate(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new CompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Off the main thread. Throws unless the stream holds exactly `size` bytes.
 * @param {Bytes} bytes
 * @param {number} size
 * @returns {Promise<ArrayBuffer>}
 */
export async function inflate(bytes, size) {
  if (!(size >= 0 && size <= MOST_RATIO * bytes.length)) throw new Error('a block has a bad size');
  const content = await inflater.run(bytes, size);
  if (!content) throw new Error('a block does not inflate to its size');
  return content;
}

/**
 * Null if the stream is damaged. A worker runs its text, so it uses nothing from this module.
 * @param {Bytes} bytes
 * @param {number} size
 */
export function inflated(bytes, size) {
  const content = new Uint8Array(size);
  // About 64 KB come out at a time, so a stream that is too long is stopped early.
  const step = Math.ceil((65536 * bytes.length) / Math.max(size, 1));
  let read = 0;
  let written = 0;
  const source = new ReadableStream({
    pull(stream) {
      if (read < bytes.length) stream.enqueue(bytes.subarray(read, (read += step)));
      else stream.close();
    },
  });
  const sink = new WritableStream({
    write(piece) {
      content.set(piece, written);
      written += piece.length;
    },
  });
  return source
    .pipeThrough(new DecompressionStream('deflate'))
    .pipeTo(sink)
    .then(
      () => (written === size ? content.buffer : null),
      () => null,
    );
}

/**
 * @param {Uint8Array} bytes
 * @param {number} start The sum of what came before.
 */
export function crc32(bytes, start = 0) {
  let value = ~start;
  for (let at = 0; at < bytes.length; at++) {
    value = CRC_TABLE[(value ^ bytes[at]) & 255] ^ (value >>> 8);
  }
  return ~value >>> 0;
}

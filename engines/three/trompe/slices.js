// Long work is a generator that yields often, so that it can be spread over frames.

/**
 * @template [T=void]
 * @typedef {Generator<void, T, void>} Job
 */

/** Milliseconds between two turns of the event loop, while loading. */
export const LOADING_SLICE = 8;

/**
 * Lets the browser draw. A timer would wait a whole second in a hidden tab.
 * @returns {Promise<void>}
 */
export function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/**
 * Runs a job to its end, with pauses.
 * @template T
 * @param {Job<T>} job
 */
export async function inSlices(job) {
  for (let end = performance.now() + LOADING_SLICE; ;) {
    const step = job.next();
    if (step.done) return step.value;
    if (performance.now() < end) continue;
    await nextTask();
    end = performance.now() + LOADING_SLICE;
  }
}

/**
 * Runs a job to its end at once.
 * @template T
 * @param {Generator<unknown, T, void>} job
 */
export function finished(job) {
  for (;;) {
    const step = job.next();
    if (step.done) return step.value;
  }
}

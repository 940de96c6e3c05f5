// Runs a function in a worker. It is made from the function's text, as three.js makes its decoders,
// so that it needs nothing of a bundler. The function may therefore use nothing from its module.

// Milliseconds. A worker that set to work at once would often take the core from the frame that woke it.
const DELAY = 6;

export class Background {
  /** @type {Worker | null} */
  #worker = null;
  /** @type {{ resolve: (result: ArrayBuffer | null) => void, reject: (cause: Error) => void }[]} */
  #calls = [];
  #isBroken = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #linger;
  #task;
  #helpers;

  /**
   * @param {number} linger Milliseconds for which an idle worker is kept.
   * @param {(...given: any[]) => Promise<ArrayBuffer | null>} task
   * @param {Function[]} helpers The task gets them after its arguments.
   */
  constructor(linger, task, ...helpers) {
    this.#linger = linger;
    this.#task = task;
    this.#helpers = helpers;
  }

  /**
   * Calls are served in order, and on this thread if the page's security policy forbids the worker.
   * @param {unknown[]} given Copied.
   * @returns {Promise<ArrayBuffer | null>}
   */
  run(...given) {
    return new Promise((resolve, reject) => {
      if (this.#isBroken) throw new Error('the worker cannot run');
      clearTimeout(this.#timer);
      (this.#worker ??= this.#start()).postMessage(given);
      this.#calls.push({ resolve, reject });
    }).catch(() => this.#task(...given, ...this.#helpers));
  }

  #start() {
    const source = `const [task, ...helpers] = [${[this.#task, ...this.#helpers]}];
      let last = Promise.resolve();
      onmessage = ({ data }) => {
        const delay = new Promise((done) => setTimeout(done, ${DELAY}));
        last = Promise.all([last, delay]).then(() => task(...data, ...helpers));
        last = last.then((result) => postMessage(result, result ? [result] : []), reportError);
      };`;
    const url = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
    const worker = new Worker(url, { name: 'trompe' });
    URL.revokeObjectURL(url);
    worker.onmessage = ({ data }) => {
      this.#calls.shift()?.resolve(data);
      if (this.#calls.length === 0) this.#timer = setTimeout(() => this.#stop(), this.#linger);
    };
    worker.onerror = (event) => {
      event.preventDefault();
      this.#isBroken = true;
      this.#stop();
      for (const { reject } of this.#calls.splice(0)) reject(new Error(event.message));
    };
    return worker;
  }

  #stop() {
    this.#worker?.terminate();
    this.#worker = null;
  }
}

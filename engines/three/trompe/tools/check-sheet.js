// Lays a check's result over the page.

/** @import { Check } from './index.js' */

/** @param {Check} check */
export function display({
  passed,
  error,
  errorWithout,
  errorWithLeftOut,
  leftOut,
  worst,
  drawCalls,
  triangles,
}) {
  const sheet = document.createElement('div');
  sheet.style.cssText = `position: fixed; inset: 0; z-index: 2147483647; overflow: auto; padding: 16px;
    background: #111; color: #eee; font: 15px/1.5 system-ui, sans-serif`;
  const say = (/** @type {string} */ textContent) =>
    sheet.append(Object.assign(document.createElement('p'), { textContent }));
  say(
    `${passed ? 'Passed' : 'Failed'}: an error of ${error.toFixed(1)} in 255, and ${errorWithout.toFixed(1)} with no horizon.`,
  );
  say(
    `Draw calls: ${drawCalls.raised} to ${drawCalls.withHorizon}. Triangles: ${triangles.raised} to ${triangles.withHorizon}.`,
  );
  if (leftOut.length) {
    const reasons = [...new Set(leftOut.map(({ reason }) => reason))].join('; ');
    say(
      `${leftOut.length} objects end at the far plane (${reasons}). Counting them, the error is ${errorWithLeftOut.toFixed(1)}.`,
    );
  }
  for (const [caption, src] of [
    ['With the far plane raised:', worst.raised],
    ['With the horizon:', worst.withHorizon],
  ]) {
    say(caption);
    sheet.appendChild(Object.assign(new Image(), { src, alt: caption })).style.cssText =
      'max-width: 100%; max-height: 38vh';
  }
  say('This is the worst view. Click to close.');
  sheet.addEventListener('click', () => sheet.remove());
  document.body.append(sheet);
}

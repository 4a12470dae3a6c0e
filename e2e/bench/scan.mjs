// Writes a synthetic aerial scan of any size, for tests and benchmarks.

import { appendFileSync, writeFileSync } from "node:fs";

const HEADER_BYTES = 227;
const RECORD_BYTES = 20;
const POINTS_PER_SQUARE_METRE = 20;
const POINTS_AT_ONCE = 1 << 20;

/**
 * Writes LAS 1.2 with point format 0: noisy hills in UTM, stored in millimetres. The points advance from west to east,
 * and lie at random from south to north, so the file compresses worse than a real scan.
 * @param {string} path
 * @param {number} count
 */
export function writeScan(path, count) {
  const header = Buffer.alloc(HEADER_BYTES);
  header.write("LASF");
  header.set([1, 2], 24);
  header.writeUInt16LE(HEADER_BYTES, 94);
  header.writeUInt32LE(HEADER_BYTES, 96);
  header.writeUInt16LE(RECORD_BYTES, 105);
  header.writeUInt32LE(count, 107);
  [0.001, 0.001, 0.001, 500_000, 5_400_000, 0].forEach((value, at) => header.writeDoubleLE(value, 131 + 8 * at));
  writeFileSync(path, header);

  const side = Math.sqrt(count / POINTS_PER_SQUARE_METRE);
  let state = 1;
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  for (let first = 0; first < count; first += POINTS_AT_ONCE) {
    const rows = Math.min(POINTS_AT_ONCE, count - first);
    const words = new Int32Array((rows * RECORD_BYTES) / 4);
    for (let row = 0; row < rows; row++) {
      const x = ((first + row) / count) * side;
      const y = random() * side;
      const z = 50 + 20 * Math.sin(x / 70) * Math.cos(y / 90) + 0.1 * (random() - 0.5);
      const at = (row * RECORD_BYTES) / 4;
      words[at] = 1000 * x;
      words[at + 1] = 1000 * y;
      words[at + 2] = 1000 * z;
    }
    appendFileSync(path, new Uint8Array(words.buffer));
  }
}

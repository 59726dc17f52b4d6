// Pako compresses its own source at three levels, and expands it again.
const pako = require('pako');

const input = new TextEncoder().encode(require('fs').readFileSync(require.resolve('pako'), 'utf8'));

function benchmark() {
  const results = [1, 6, 9].map((level) => {
    const packed = pako.gzip(input, { level });
    const unpacked = pako.ungzip(packed);
    if (unpacked.length !== input.length || unpacked.some((byte, at) => byte !== input[at])) throw new Error('it differs');
    return [packed.length, ...packed.subarray(-200)];
  });
  check('212106cd', results);
}

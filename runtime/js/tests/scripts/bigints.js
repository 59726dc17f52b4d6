const log = (...values) => console.log(...values);
const attempt = (action) => { try { return action(); } catch (error) { return error.name; } };

// Every operator on both sides of the sizes at which the arithmetic changes.
const edges = [0n, 1n, 3n, 2n ** 32n, 2n ** 63n, 2n ** 64n - 1n, 2n ** 127n - 1n, 2n ** 127n, 3n ** 90n];
const values = edges.flatMap((edge) => [edge, -edge]);
const operators = {
  add: (a, b) => a + b, subtract: (a, b) => a - b, multiply: (a, b) => a * b, divide: (a, b) => a / (b || 7n),
  remainder: (a, b) => a % (b || 7n), and: (a, b) => a & b, or: (a, b) => a | b, xor: (a, b) => a ^ b,
  left: (a, b) => a << (b % 131n), right: (a, b) => a >> (b % 131n), power: (a, b) => a ** (b & 3n),
  less: (a, b) => BigInt(a < b), same: (a, b) => BigInt(a === b), steps: (a, b) => ~a++ + -(--b) + a,
  signed: (a, b) => BigInt.asIntN(Number(b & 127n), a), unsigned: (a, b) => BigInt.asUintN(Number(b % 67n + 66n), a),
};
for (const [name, operator] of Object.entries(operators)) {
  let sum = 0n;
  for (const left of values) for (const right of values) sum = (sum * 31n + operator(left, right)) % 1000000007n;
  log(name, sum);
}

log(0xffn, 0b11n, 1_000n, typeof 1n, !0n, !!-1n, `${-5n}`, 1n + '1', (255n).toString(16), (-1234567n).toLocaleString());
log(1n == 1, 1n === 1, 1n == '1', 1n == 'x', 0n == '', 1n == true, 1n < 1.5, -1n > -1.5, 1n < NaN, 1n < Infinity, '2' > 1n);
log(2n ** 53n + 1n > 2 ** 53, Number(2n ** 53n + 1n), Number(2n ** 53n + 3n), Number(2n ** 1024n), BigInt(1e21), BigInt(' 0x1f '));
log([() => 1n + 1, () => +1n, () => 1n >>> 0n, () => 1n / 0n, () => 2n ** -1n, () => BigInt(0.5), () => BigInt('1_0'),
  () => BigInt('-0x1'), () => BigInt(), () => new BigInt(1), () => Math.abs(1n), () => JSON.stringify(1n)].map(attempt).join());
log([() => 1n << 2n ** 40n, () => 3n ** 2n ** 40n, () => 7n ** 1000000000n, () => BigInt.asUintN(2 ** 40, -1n)].map(attempt).join());
log(0n << 2n ** 70n, -5n >> 2n ** 70n, Object(1n), Object(2n) * 2n, { 1n: 'key' }, Object.is(2n ** 70n, 2n ** 70n));
log(new Set([1n, 1n, 1, 2n ** 80n, 2n ** 80n, -(2n ** 80n)]), [3n].includes(3n), [1n, 2n].indexOf(2n));

const signed = BigInt64Array.of(3n, -1n, 2n ** 63n, 0x7ff0000000000001n), unsigned = new BigUint64Array(signed);
log(signed.toSorted(), unsigned.toSorted(), signed.toReversed().map((it) => it >> 1n).join(), signed.with(0, '9')[0]);
log([() => { signed[0] = 1; }, () => { signed[9] = 1; }, () => new Int32Array(signed), () => signed.set(new Int8Array(1)),
  () => { new Int8Array(1)[0] = 1n; }].map(attempt).join(), signed[4], [...signed.fill(-2n, 1).subarray(0, 2)]);
const view = new DataView(new ArrayBuffer(9));
view.setBigInt64(1, -2n);
log(view.getBigUint64(1), view.getBigInt64(1, true), view.getUint8(8));

// What the drivers share. Each reads its input once, and checks every result against a digest that Node 22 gave.

function check(expected, ...results) {
  let hash = 0x811c9dc5;
  for (const result of results) {
    const text = typeof result === 'string' ? result : JSON.stringify(result);
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  }
  const found = (hash >>> 0).toString(16).padStart(8, '0');
  if (found !== expected) throw new Error(`the result has the digest ${found} and not ${expected}`);
}

// A file of one of the installed packages.
function packageText(path) {
  return require('fs').readFileSync(`${__dirname}/node_modules/${path}`, 'utf8');
}

// Gives whole numbers below a limit, the same ones each time.
function numbers(seed) {
  return (limit) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) | 0;
    return (seed >>> 8) % limit;
  };
}

// The orders of a small chandlery.
function orders(count) {
  const next = numbers(count);
  const ports = ['Bergen', 'Cádiz', 'Hobart', 'Leith', 'Osaka', 'Valparaíso', 'Walvis Bay'];
  const goods = ['anchor', 'block & tackle', 'chart', 'fender', 'lamp <brass>', 'rope', 'sail', 'tar'];
  return Array.from({ length: count }, (_, id) => ({
    id,
    port: ports[next(ports.length)],
    paid: next(3) > 0,
    customer: { name: `Skipper ${next(60)}`, email: `s${next(60)}@example.org`, since: 1990 + next(35) },
    lines: Array.from({ length: 1 + next(5) }, () => ({ item: goods[next(goods.length)], count: 1 + next(9), cents: 50 * next(400) })),
  }));
}

// Noble blinds its arithmetic with random bytes, where there are any. These give every engine the same work.
const nextByte = numbers(1);
Object.defineProperty(globalThis, 'crypto', { value: { getRandomValues: (bytes) => (bytes.set(bytes.map(() => nextByte(256))), bytes) } });

// Seeded patterns on seeded texts of both widths. Each line is a digest of many matches; an argument asks for more, in full.
const rounds = Number(process.argv[2] ?? 0);
let seed = 1;
const below = (limit) => ((seed = (Math.imul(seed, 1664525) + 1013904223) | 0) >>> 8) % limit;
const pick = (list) => list[below(list.length)];
const repeat = (most, make) => Array.from({ length: below(most + 1) }, make).join('');

const atoms = ['a', 'a', 'b', 'b', 'c', 'A', ' ', 'é', 'λ', '😀', '.', '\\n', '\\w', '\\W', '\\s', '\\S', '\\d', '[ab]', '[^a]', '[^]', '[]', '[a-cλ]', '[^\\sé]'];
const unicodeAtoms = ['\\p{L}', '\\P{Ll}', '[\\p{N}😀]', '\\ud83d'];
const quantifiers = ['*', '+', '?', '*', '+', '?', '{2}', '{0,2}', '{1,3}', '{2,}', '{0}'];

function term(depth, flags) {
  const kind = below(depth ? 16 : 10);
  if (kind === 0) return pick(['^', '$', '\\b', '\\B']);
  if (kind === 10) return `${pick(['(?=', '(?!', '(?<=', '(?<!'])}${alternatives(depth - 1, flags)})`;
  let body = kind > 10 ? `${pick(['(', '(', '(?:'])}${alternatives(depth - 1, flags)})` : pick(atoms);
  if (kind === 1 && below(2)) body = '\\1';
  if (kind === 2 && flags.includes('u')) body = pick(unicodeAtoms);
  return below(5) < 2 ? body + pick(quantifiers) + pick(['', '', '?']) : body;
}

function alternatives(depth, flags) {
  return Array.from({ length: pick([1, 1, 2, 3]) }, () => repeat(3, () => term(depth, flags))).join('|');
}

for (let round = 0; round < (rounds || 12); round++) {
  let digest = 0;
  for (let count = 0; count < 10; count++) {
    const flags = pick(['', '', 'i', 'm', 's', 'u', 'y', 'iu', 'mu']);
    const body = alternatives(2, flags);
    const pattern = new RegExp(body.includes('\\1') ? `([ab]?)(?:${body})` : body, flags);
    for (const letters of ['aab', 'aabbc A\né1', 'abAλ é']) {
      // V8 may start an empty match within a surrogate pair, so the pair stands at the start, if anywhere.
      const text = (letters.includes('λ') && !/\\B|\(\?<?!/.test(body) ? '😀' : '') + repeat(7, () => pick(letters));
      pattern.lastIndex = 0;
      const found = pattern.exec(text);
      const line = JSON.stringify([found, found?.index]);
      if (rounds) console.log(JSON.stringify([String(pattern), text]), line);
      for (let at = 0; at < line.length; at++) digest = (Math.imul(digest, 31) + line.charCodeAt(at)) | 0;
    }
  }
  console.log(digest);
}

// A trail that outgrows its first room, classes of strings in both directions, and sets too large to test in line.
console.log(/^(?:(a)|b)*$/.exec('ab'.repeat(40000)).length, /(?:a|ab)*c/.test('ab'.repeat(30000) + 'c'));
console.log(/^[\q{abc|ab|a|}]+bcd/v.exec('aabcd')[0], /(?<=([\q{abc|bc}x]))d/v.exec('abcd')[1], /[\q{😀a|😀}]a/v.exec('😀a')[0]);
console.log('a\u2003b\u3000c\u3001d\ufeffe'.split(/\s/), /^.*😀/u.exec('λ😀😀x')[0], /^.+\ude00/u.test('😀'), /^.+\ude00/.test('😀'));
console.log(/(?<=\1(a+))b/.exec('aaaab')[1], /(a)|\1b/.exec('b')[0], /(é)\1/i.test('éÉ'), /\bk/iu.test('\u017fk'), /a{4294967296}/.test('a'));

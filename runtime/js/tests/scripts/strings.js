const log = console.log;
const attempt = (f) => { try { return f(); } catch (e) { return e.name + ': ' + e.message; } };
const s = 'The quick brown fox — jumps 😀';
log(s.length, s[4], s[99], s.at(-3), s.charAt(99), s.charCodeAt(20), s.charCodeAt(-1), s.codePointAt(28), [...s].length);
log(s.indexOf('o'), s.indexOf('o', 13), s.indexOf('', 99), s.lastIndexOf('o'), s.lastIndexOf('o', 12), s.includes('fox'));
log(s.startsWith('quick', 4), s.endsWith('The', 3), [s.slice(-8, -3), s.substring(9, 4), s.substr(-8, 5), s.slice(5, 2)]);
log(s.split(' '), s.split('', 3), ''.split(''), ''.split(','), 'a,,b,'.split(','), 'ab'.split());
log(s.toUpperCase(), 'ÀΣß'.toLowerCase(), 'ß'.toUpperCase(), ['\t a \n'.trim(), ' a '.trimStart(), ' a '.trimEnd(), '  '.trim()]);
log('5'.padStart(4, 'ab'), '5'.padEnd(3) + '|', 'ab'.repeat(3), attempt(() => 'a'.repeat(-1)), 'a'.concat(1, null));
log('aXbX'.replace('X', "[$&$`$'$$$1]"), 'aXbX'.replaceAll('X', (m, i) => i), 'ab'.replaceAll('', '-'));
log(String.fromCharCode(65, 0x10042), String.fromCodePoint(0x1f600), attempt(() => String.fromCodePoint(-1)), String(Symbol('d')));
log(['b', 'a', 'B', 'A', '_', '1', 'ab'].sort((x, y) => x.localeCompare(y)), new String('ab'), Object.keys('ab'), new String('a') == 'a');

let rope = '';
for (let i = 0; i < 200; i++) rope = i % 3 ? rope + i : (i === 99 ? 'λ' : 'é') + rope;
const slice = rope.slice(40, 140);
log(rope.length, slice, slice.slice(10, 60) === rope.slice(50, 100), { [slice]: 1 }[rope.substr(40, 100)], rope < rope + 'a');
log(attempt(() => { let big = 'x'.repeat(32); for (;;) big += big; }));
log(encodeURIComponent('a b/é😀'), encodeURI('a b/?é'), decodeURIComponent('%C3%A9%2F'), decodeURI('%2F%20'), attempt(() => decodeURI('%')));

const log = (...values) => console.log(...values);
const attempt = (action) => { try { return action(); } catch (error) { return error.name; } };

log(['NFC', 'NFD', 'NFKC', 'NFKD', 'other'].map((form) => attempt(() => escape('\u1e9b\u0323\ud800'.normalize(form)))));
log(escape('a b+\u00e9\u20ac'), unescape('%41%u20ac%u12%zz%'), escape(decodeURI('\ud800%2f%41%E2%82%AC')));
log(['%', '%C0%80', '%E2%82', '%ED%A0%80', '%80'].map((text) => attempt(() => decodeURIComponent(text))).join());
log(String.raw({ raw: ['a', 'b', 'c'] }, 1), 'x'.anchor('"'), 'x'.bold(), '\ud800'.isWellFormed(), escape('\ud800'.toWellFormed()));
log(['r\u00e9sum\u00e9', 'Resume', 'resume', 'r\u00e8s', 'zoo', '\u00c9a', 'eb', '10', '9', '_'].sort((a, b) => a.localeCompare(b)).join());
log('\u00e9'.localeCompare('e\u0301'), 'a'.localeCompare('B', 'en'), [1234.5, null, 'a', 10n ** 6n].toLocaleString(), (1e21).toLocaleString('en-US'));
log(Object.create({ get a() {} }).__lookupGetter__('a'), ({ a: 1 }).__lookupSetter__('a'), Object.keys([][Symbol.unscopables]).length);

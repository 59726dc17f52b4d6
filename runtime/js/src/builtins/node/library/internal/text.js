// `TextEncoder`, `TextDecoder`, `atob` and `btoa`.
'use strict';
const { Chunks, ENCODINGS } = require('internal/encodings');
const { coded, tag, wrongType } = require('internal/support');
const { base64, latin1, utf8, utf16le } = ENCODINGS;

class TextEncoder {
  get encoding() { return 'utf-8'; }

  encode(text = '') {
    return utf8.encode(`${text}`);
  }

  encodeInto(text, target) {
    const fitting = utf8.encode(text.slice(0, target.length + 1)).subarray(0, target.length);
    const bytes = fitting.subarray(0, fitting.length - utf8.unfinished(fitting));
    target.set(bytes);
    return { read: utf8.decode(bytes).length, written: bytes.length };
  }
}

// The bytes from 0x80 to 0x9f of Windows-1252, which the labels of Latin-1 and ASCII also stand for.
const WINDOWS = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';
const fromWindows = (bytes) => latin1.decode(bytes).replace(/[\x80-\x9f]/g, (it) => WINDOWS[it.charCodeAt(0) - 0x80]);
const fromUtf16 = (bytes) => utf16le.decode(bytes).toWellFormed() + (bytes.length % 2 ? '\ufffd' : '');

const DECODERS = [
  { name: 'utf-8', labels: ['utf8', 'unicode-1-1-utf-8'], encoding: utf8, decode: utf8.decode },
  { name: 'utf-16le', labels: ['utf-16', 'ucs-2', 'unicode'], encoding: utf16le, decode: fromUtf16 },
  { name: 'windows-1252', labels: ['latin1', 'iso-8859-1', 'ascii', 'us-ascii'], encoding: latin1, decode: fromWindows },
];

class TextDecoder {
  #decoder;
  #chunks;
  #options;
  #isAtStart = true;

  constructor(label = 'utf-8', options) {
    const wanted = `${label}`.trim().toLowerCase();
    this.#decoder = DECODERS.find(({ name, labels }) => name === wanted || labels.includes(wanted));
    if (!this.#decoder) throw coded(RangeError, 'ERR_ENCODING_NOT_SUPPORTED', `The "${label}" encoding is not supported`);
    this.#chunks = new Chunks(this.#decoder.encoding);
    this.#options = { ...options };
  }

  get encoding() { return this.#decoder.name; }
  get fatal() { return Boolean(this.#options.fatal); }
  get ignoreBOM() { return Boolean(this.#options.ignoreBOM); }

  decode(data = new Uint8Array(), options) {
    if (!ArrayBuffer.isView(data) && binding.kindOf(data) !== 'ArrayBuffer') {
      throw wrongType('input', 'an instance of ArrayBuffer or ArrayBufferView', data);
    }
    const bytes = this.#chunks.take(data, !options?.stream);
    const text = this.#decoder.decode(bytes);
    if (this.fatal && text.includes('\ufffd') && this.#decoder.encoding.encode(text).join() !== bytes.join()) {
      const message = `The encoded data was not valid for encoding ${this.encoding}`;
      throw coded(TypeError, 'ERR_ENCODING_INVALID_ENCODED_DATA', message);
    }
    const hasMark = this.#isAtStart && !this.ignoreBOM && text.startsWith('\ufeff');
    this.#isAtStart = !options?.stream || (this.#isAtStart && text === '');
    return hasMark ? text.slice(1) : text;
  }
}

[TextEncoder, TextDecoder].forEach(tag);

const invalid = (message) => new DOMException(message, 'InvalidCharacterError');

function btoa(text) {
  if (/[^\0-\xff]/.test(text)) throw invalid('Invalid character');
  return base64.decode(latin1.encode(`${text}`));
}

function atob(text) {
  let digits = `${text}`.replace(/[\t\n\f\r ]/g, '');
  if (digits.length % 4 === 0) digits = digits.replace(/==?$/, '');
  if (/[^A-Za-z\d+/]/.test(digits)) throw invalid('Invalid character');
  if (digits.length % 4 === 1) throw invalid('The string to be decoded is not correctly encoded.');
  return latin1.decode(base64.encode(digits));
}

module.exports = { TextDecoder, TextEncoder, atob, btoa };

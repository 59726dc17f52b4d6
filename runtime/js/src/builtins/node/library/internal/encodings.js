// Text to bytes and back, in each of the encodings of `Buffer`.
'use strict';
const { coded } = require('internal/support');

function fromUnits(units) {
  let text = '';
  for (let at = 0; at < units.length; at += 4096) text += String.fromCharCode.apply(null, units.subarray(at, at + 4096));
  return text;
}

function toUnits(Units, text) {
  const units = new Units(text.length);
  for (let i = 0; i < text.length; i++) units[i] = text.charCodeAt(i);
  return units;
}

// Writes the bits of `bytes` as digits, of which there are a power of two.
function toDigits(bytes, digits) {
  const width = 31 - Math.clz32(digits.length);
  const units = new Uint8Array(Math.ceil((8 * bytes.length) / width));
  for (let i = 0, bit = 0; i < units.length; i++, bit += width) {
    const at = Math.floor(bit / 8);
    const pair = (bytes[at] << 8) | (at + 1 < bytes.length ? bytes[at + 1] : 0);
    units[i] = digits.charCodeAt((pair >> (16 - width - (bit % 8))) & (digits.length - 1));
  }
  return fromUnits(units);
}

const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
const SEXTETS = new Int8Array(256).fill(-1);
for (const digits of [`${LETTERS}+/`, `${LETTERS}-_`]) {
  for (let i = 0; i < 64; i++) SEXTETS[digits.charCodeAt(i)] = i;
}

// What is no digit is passed over, and padding ends the text.
function fromBase64(text) {
  const bytes = new Uint8Array(Math.floor(text.length * 0.75));
  let length = 0;
  for (let i = 0, held = 0, bits = 0; i < text.length && text[i] !== '='; i++) {
    const sextet = SEXTETS[text.charCodeAt(i) & 255];
    if (sextet < 0) continue;
    held = (held << 6) | sextet;
    bits += 6;
    if (bits >= 8) bytes[length++] = held >> (bits -= 8);
  }
  return bytes.slice(0, length);
}

function fromHex(text) {
  const bytes = new Uint8Array(/^[\da-f]*/i.exec(text)[0].length >> 1);
  for (let i = 0; i < bytes.length; i++) bytes[i] = parseInt(text.slice(2 * i, 2 * i + 2), 16);
  return bytes;
}

// Each gives how many of the last bytes cannot be decoded until more follow.
function unfinishedUtf8(bytes) {
  for (let count = 1; count <= Math.min(3, bytes.length); count++) {
    const byte = bytes[bytes.length - count];
    if (byte >> 6 !== 2) return byte >= 0xc2 && byte <= 0xf4 && Math.clz32(~(byte << 24)) > count ? count : 0;
  }
  return 0;
}

function unfinishedUtf16(bytes) {
  const odd = bytes.length % 2;
  return odd + (bytes[bytes.length - odd - 1] >> 2 === 0x36 ? 2 : 0);
}

const encoding = (name, encode, decode, unfinished = () => 0) => ({ name, encode, decode, unfinished });
const toBytes = (text) => toUnits(Uint8Array, text);
const utf8 = encoding('utf8', binding.encodeUtf8, binding.decodeUtf8, unfinishedUtf8);
const latin1 = encoding('latin1', toBytes, fromUnits);
const utf16le = encoding(
  'utf16le',
  (text) => new Uint8Array(toUnits(Uint16Array, text).buffer),
  (bytes) => fromUnits(new Uint16Array(new Uint8Array(bytes).buffer, 0, bytes.length >> 1)),
  unfinishedUtf16,
);
const unfinishedBase64 = (bytes) => bytes.length % 3;
const padded = (text) => text.padEnd(4 * Math.ceil(text.length / 4), '=');

const ENCODINGS = {
  __proto__: null,
  utf8,
  'utf-8': utf8,
  latin1,
  binary: latin1,
  utf16le,
  'utf-16le': utf16le,
  ucs2: utf16le,
  'ucs-2': utf16le,
  ascii: encoding('ascii', toBytes, (bytes) => fromUnits(new Uint8Array(bytes).map((byte) => byte & 127))),
  hex: encoding('hex', fromHex, (bytes) => toDigits(bytes, '0123456789abcdef')),
  base64: encoding('base64', fromBase64, (bytes) => padded(toDigits(bytes, `${LETTERS}+/`)), unfinishedBase64),
  base64url: encoding('base64url', fromBase64, (bytes) => toDigits(bytes, `${LETTERS}-_`), unfinishedBase64),
};

function named(name) {
  const found = name ? ENCODINGS[String(name).toLowerCase()] : utf8;
  if (!found) throw coded(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${name}`);
  return found;
}

// Cuts a stream of bytes where a character ends.
class Chunks {
  #held = [];

  constructor(encoding) {
    this.encoding = encoding;
  }

  take(data, isLast) {
    let bytes = new Uint8Array(data.buffer ?? data, data.byteOffset, data.byteLength);
    if (this.#held.length > 0) bytes = Uint8Array.from([...this.#held, ...bytes]);
    const end = bytes.length - (isLast ? 0 : this.encoding.unfinished(bytes));
    this.#held = bytes.slice(end);
    return bytes.subarray(0, end);
  }
}

module.exports = { Chunks, ENCODINGS, named };

// `string_decoder`.
'use strict';
const { Chunks, named } = require('internal/encodings');

function StringDecoder(encoding) {
  this._chunks = new Chunks(named(encoding));
  this.encoding = this._chunks.encoding.name;
}

function decode({ _chunks: chunks }, data, isLast) {
  return typeof data === 'string' ? data : chunks.encoding.decode(chunks.take(data, isLast));
}

Object.assign(StringDecoder.prototype, {
  write(data) { return decode(this, data, false); },
  end(data = new Uint8Array()) { return decode(this, data, true); },
});

module.exports = { StringDecoder };

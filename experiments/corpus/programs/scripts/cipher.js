// A Feistel cipher and a table-driven CRC: 32-bit arithmetic that must stay out of doubles.

var crcTable = (function () {
  var table = [];
  for (var n = 0; n < 256; n++) {
    var value = n;
    for (var bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
    table.push(value | 0);
  }
  return table;
})();

function crc(words) {
  var value = -1;
  for (var i = 0; i < words.length; i++) {
    for (var shift = 0; shift < 32; shift += 8) value = crcTable[(value ^ (words[i] >> shift)) & 255] ^ (value >>> 8);
  }
  return ~value >>> 0;
}

function scramble(half, key) {
  return ((((half << 5) | (half >>> 27)) + key) ^ ((half >>> 3) + (half << 9))) | 0;
}

// Running the keys backwards undoes it.
function encipher(words, keys) {
  for (var i = 0; i + 1 < words.length; i += 2) {
    var left = words[i], right = words[i + 1];
    for (var round = 0; round < keys.length; round++) {
      var next = left ^ scramble(right, keys[round]);
      left = right;
      right = next;
    }
    words[i] = right;
    words[i + 1] = left;
  }
}

function benchmark() {
  var words = new Int32Array(40000), keys = crcTable.slice(1, 17);
  for (var i = 0; i < words.length; i++) words[i] = i * 40503;
  var plain = crc(words);
  encipher(words, keys);
  var checksum = crc(words);
  encipher(words, keys.reverse());
  if (crc(words) !== plain) throw new Error("deciphering failed");
  if (checksum !== 3898734359) throw new Error("checksum " + checksum);
}

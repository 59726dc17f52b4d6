// Heat spreading over a plate, in typed arrays: bounds checks and doubles in nested loops. No heat may be lost.

var SIDE = 66;

function insulate(plate) {
  for (var i = 1; i < SIDE - 1; i++) {
    plate[i] = plate[SIDE + i];
    plate[(SIDE - 1) * SIDE + i] = plate[(SIDE - 2) * SIDE + i];
    plate[i * SIDE] = plate[i * SIDE + 1];
    plate[i * SIDE + SIDE - 1] = plate[i * SIDE + SIDE - 2];
  }
}

function diffuse(from, to) {
  for (var y = 1; y < SIDE - 1; y++) {
    for (var at = y * SIDE + 1, end = at + SIDE - 2; at < end; at++) {
      to[at] = from[at] + 0.2 * (from[at - 1] + from[at + 1] + from[at - SIDE] + from[at + SIDE] - 4 * from[at]);
    }
  }
}

function total(plate) {
  var sum = 0;
  for (var y = 1; y < SIDE - 1; y++) for (var x = 1; x < SIDE - 1; x++) sum += plate[y * SIDE + x];
  return sum;
}

function benchmark() {
  var plate = new Float64Array(SIDE * SIDE), spare = new Float64Array(SIDE * SIDE);
  for (var i = 0; i < plate.length; i++) plate[i] = (i * i) % 101;
  var before = total(plate);
  for (var step = 0; step < 150; step++) {
    insulate(plate);
    diffuse(plate, spare);
    insulate(spare);
    diffuse(spare, plate);
  }
  if (Math.abs(total(plate) - before) > 1e-6) throw new Error("heat was lost");
  var checksum = Math.floor(plate[5 * SIDE + 7] * 1e6);
  if (checksum !== 48221517) throw new Error("checksum " + checksum);
}

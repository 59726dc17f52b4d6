// Sphere tracing with immutable vectors: many short-lived objects, which escape analysis can remove.
"use strict";

class Vector {
  constructor(x, y, z) {
    this.x = x;
    this.y = y;
    this.z = z;
  }
  plus(other) { return new Vector(this.x + other.x, this.y + other.y, this.z + other.z); }
  minus(other) { return new Vector(this.x - other.x, this.y - other.y, this.z - other.z); }
  times(factor) { return new Vector(this.x * factor, this.y * factor, this.z * factor); }
  dot(other) { return this.x * other.x + this.y * other.y + this.z * other.z; }
  get length() { return Math.sqrt(this.dot(this)); }
  get unit() { return this.times(1 / this.length); }
}

class Ball {
  constructor(centre, radius) {
    this.centre = centre;
    this.radius = radius;
  }
  distance(point) { return point.minus(this.centre).length - this.radius; }
}

class Floor {
  distance(point) { return Math.abs(point.y + 1.25); }
}

const solids = [new Ball(new Vector(-0.75, 0.25, 4.5), 1.1), new Ball(new Vector(1.25, -0.5, 3.5), 0.7), new Floor()];
const light = new Vector(0.5, 1.5, -0.75).unit;

function distance(point) {
  let least = 1000.5;
  for (let i = 0; i < solids.length; i++) least = Math.min(least, solids[i].distance(point));
  return least;
}

// The brightness of the first surface along a ray from the origin, from 0 to 255.
function trace(direction) {
  for (let step = 0, travelled = 0; step < 40 && travelled < 20; step++) {
    const point = direction.times(travelled), gap = distance(point);
    if (gap < -1e-9) throw new Error("a ray passed through a surface");
    if (gap < 0.01) return Math.floor(Math.max(0, distance(point.plus(light.times(0.25))) - gap) * 1020);
    travelled += gap;
  }
  return 0;
}

function benchmark() {
  const size = 64;
  let checksum = 0;
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) {
      checksum = (checksum * 31 + trace(new Vector(x / size - 0.5, 0.5 - y / size, 0.9).unit)) % 1000003;
    }
  }
  if (checksum !== 89442) throw new Error(`checksum ${checksum}`);
}

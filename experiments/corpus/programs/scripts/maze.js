// Carves a maze with union-find and searches it breadth first: arrays of objects, for-of loops and destructuring.
"use strict";

const SIDE = 90;

class Room {
  constructor(number) {
    this.number = number;
    this.doors = [];
    this.leader = this;
    this.distance = -1;
  }
  get group() {
    let room = this;
    while (room.leader !== room) room = room.leader = room.leader.leader;
    return room;
  }
}

function shuffledWalls(rooms) {
  const walls = [];
  for (const room of rooms) {
    if (room.number % SIDE > 0) walls.push({ near: room, far: rooms[room.number - 1] });
    if (room.number >= SIDE) walls.push({ near: room, far: rooms[room.number - SIDE] });
  }
  for (let i = walls.length - 1, seed = 1; i > 0; i--) {
    seed = (seed * 75 + 74) % 65537;
    const j = seed % (i + 1);
    [walls[i], walls[j]] = [walls[j], walls[i]];
  }
  return walls;
}

function carve() {
  const rooms = [];
  for (let number = 0; number < SIDE * SIDE; number++) rooms.push(new Room(number));
  for (const { near, far } of shuffledWalls(rooms)) {
    if (near.group === far.group) continue;
    near.group.leader = far.group;
    near.doors.push(far);
    far.doors.push(near);
  }
  return rooms;
}

function farthestFrom(start, rooms) {
  for (const room of rooms) room.distance = -1;
  start.distance = 0;
  const queue = [start];
  for (let i = 0; i < queue.length; i++) {
    for (const next of queue[i].doors) {
      if (next.distance >= 0) continue;
      next.distance = queue[i].distance + 1;
      queue.push(next);
    }
  }
  if (queue.length !== rooms.length) throw new Error("a room is cut off");
  return queue.at(-1);
}

function benchmark() {
  const rooms = carve();
  // In a tree, the room farthest from any other is one end of a longest path.
  const lengths = [0, 1000, 5000].map((start) => farthestFrom(farthestFrom(rooms[start], rooms), rooms).distance);
  const checksum = Math.max(...lengths);
  if (checksum !== Math.min(...lengths)) throw new Error("the longest paths differ");
  if (checksum !== 552) throw new Error(`checksum ${checksum}`);
}

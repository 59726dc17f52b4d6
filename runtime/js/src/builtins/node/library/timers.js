// Timers and immediates.
//
// Their order goes by a virtual clock, on which running a program takes almost no time, so it is the same in every run.
// A timer still waits for its real delay, so that a program which looks at the real clock sees that pass.
'use strict';
const { expect, lazily } = require('internal/support');

// In milliseconds: what the script before the first turn takes, and what a turn with immediates does.
const START_UP = 1;
const TURN = 1 / 128;

let now = 0;
let isLooping = false;
let serial = 0;
// How many timers and immediates keep the program running.
let referenced = 0;
// The timers that wait, as a binary heap.
const heap = [];
// Those that a program has asked for a number.
const numbered = new Map();
let immediates = [];
// The immediates of this turn, from the last to the next.
let batch = [];

class Task {
  isWaiting = false;
  isReferenced = true;

  constructor(callback, values) {
    this.callback = expect('function', 'callback', callback);
    this.values = values;
    binding.takeTasksFrom(runNext);
  }

  hasRef() { return this.isReferenced; }
  ref() { return update(this, this.isWaiting, true); }
  unref() { return update(this, this.isWaiting, false); }
}

function update(task, isWaiting, isReferenced) {
  referenced += (isWaiting && isReferenced) - (task.isWaiting && task.isReferenced);
  task.isWaiting = isWaiting;
  task.isReferenced = isReferenced;
  return task;
}

class Immediate extends Task {}

class Timeout extends Task {
  id = ++serial;
  isCleared = false;
  position = 0;

  constructor(callback, delay, values, repeats) {
    super(callback, values);
    delay = Number(delay);
    this.delay = delay >= 1 && delay < 2 ** 31 ? Math.trunc(delay) : 1;
    this.repeats = repeats;
    this.refresh();
  }

  refresh() {
    if (this.isCleared) return this;
    withdraw(this);
    this.due = Math.floor(now) + this.delay;
    this.reallyDue = binding.now() + this.delay;
    this.turn = ++serial;
    settle(this, heap.length);
    return update(this, true, this.isReferenced);
  }

  close() {
    clearTimeout(this);
    return this;
  }

  [Symbol.toPrimitive]() {
    if (this.isWaiting) numbered.set(this.id, this);
    return this.id;
  }
}

const precedes = (a, b) => (a.due - b.due || a.turn - b.turn) < 0;

// Puts `timer` into the heap, whose place `gap` is free.
function settle(timer, gap) {
  const fill = (from) => {
    (heap[gap] = heap[from]).position = gap;
    gap = from;
  };
  while (gap > 0 && precedes(timer, heap[(gap - 1) >> 1])) fill((gap - 1) >> 1);
  for (let child = 2 * gap + 1; child < heap.length; child = 2 * gap + 1) {
    if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
    if (!precedes(heap[child], timer)) break;
    fill(child);
  }
  (heap[gap] = timer).position = gap;
}

function withdraw(timer) {
  if (!timer.isWaiting) return;
  update(timer, false, timer.isReferenced);
  const last = heap.pop();
  if (last !== timer) settle(last, timer.position);
}

function runTimer(timer) {
  binding.sleepUntil(timer.reallyDue);
  withdraw(timer);
  try {
    timer.callback(...timer.values);
  } finally {
    if (timer.repeats) timer.refresh();
    else if (!timer.isWaiting) numbered.delete(timer.id);
  }
}

// Runs one task, and tells whether there was one.
function runNext() {
  if (!isLooping) now += START_UP;
  for (isLooping = true; ; ) {
    while (batch.length > 0) {
      const immediate = batch.pop();
      if (!immediate.isWaiting) continue;
      update(immediate, false, immediate.isReferenced).callback(...immediate.values);
      return true;
    }
    if (referenced === 0) return (isLooping = false);
    if (heap.length > 0 && heap[0].due <= now) {
      runTimer(heap[0]);
      return true;
    }
    now = immediates.length > 0 ? now + TURN : heap[0].due;
    batch = immediates.reverse();
    immediates = [];
  }
}

function clearTimeout(timer) {
  if (typeof timer === 'number' || typeof timer === 'string') timer = numbered.get(Number(timer));
  if (!(timer instanceof Timeout)) return;
  timer.isCleared = true;
  numbered.delete(timer.id);
  withdraw(timer);
}

module.exports = {
  setTimeout: (callback, delay, ...values) => new Timeout(callback, delay, values, false),
  setInterval: (callback, delay, ...values) => new Timeout(callback, delay, values, true),
  clearTimeout,
  clearInterval: clearTimeout,
  setImmediate(callback, ...values) {
    const immediate = update(new Immediate(callback, values), true, true);
    immediates.push(immediate);
    return immediate;
  },
  clearImmediate(immediate) {
    if (immediate instanceof Immediate) update(immediate, false, immediate.isReferenced);
  },
};
lazily(module.exports, 'promises', () => require('timers/promises'));

// The loops of array methods, in the order of `METHODS` in array_loops.rs. Within them, storing an element
// appends it, and `null` is a hole.
"use strict";

const loops = [
  (array, callback) => {
    for (let i = 0, n = array.length; i < n; i++) if (i in array) callback(array[i], i, array);
  },
  (array, callback) => {
    const result = [];
    for (let i = 0, n = array.length; i < n; i++) result[0] = i in array ? callback(array[i], i, array) : null;
    return result;
  },
  (array, callback) => {
    const result = [];
    for (let i = 0, n = array.length; i < n; i++) {
      if (i in array) {
        const element = array[i];
        if (callback(element, i, array)) result[0] = element;
      }
    }
    return result;
  },
  (array, callback) => {
    for (let i = 0, n = array.length; i < n; i++) if (i in array) if (callback(array[i], i, array)) return true;
    return false;
  },
  (array, callback) => {
    for (let i = 0, n = array.length; i < n; i++) if (i in array) if (!callback(array[i], i, array)) return false;
    return true;
  },
  (array, callback) => {
    for (let i = 0, n = array.length; i < n; i++) {
      const element = array[i];
      if (callback(element, i, array)) return element;
    }
  },
  (array, callback) => {
    for (let i = 0, n = array.length; i < n; i++) if (callback(array[i], i, array)) return i;
    return -1;
  },
  (array, callback, total) => {
    for (let i = 0, n = array.length; i < n; i++) if (i in array) total = callback(total, array[i], i, array);
    return total;
  },
];

// Their feedback must allow every kind of verdict. Nothing here may touch what a program can have changed.
const verdicts = [false, true, 0, 0.5, "", null, loops];
for (let i = 0; i < loops.length; i++) {
  for (let j = 0; j < verdicts.length; j++) loops[i]([0, 0], () => verdicts[j], 0);
}
loops;

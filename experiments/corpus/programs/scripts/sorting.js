// Sorts and searches plain arrays: index checks that the loops' own conditions imply, and a comparison passed in.

function insertionSort(items, start, end, before) {
  for (var i = start + 1; i < end; i++) {
    var item = items[i], at = i;
    for (; at > start && before(item, items[at - 1]); at--) items[at] = items[at - 1];
    items[at] = item;
  }
}

function mergeSort(items, spare, start, end, before) {
  if (end - start <= 8) return insertionSort(items, start, end, before);
  var middle = (start + end) >> 1, left = start, right = middle, out = start;
  mergeSort(items, spare, start, middle, before);
  mergeSort(items, spare, middle, end, before);
  for (var i = start; i < middle; i++) spare[i] = items[i];
  while (left < middle) items[out++] = right < end && before(items[right], spare[left]) ? items[right++] : spare[left++];
}

function lowerBound(items, wanted) {
  var low = 0, high = items.length;
  while (low < high) {
    var middle = (low + high) >> 1;
    if (items[middle] < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}

function less(a, b) {
  return a < b;
}

function benchmark() {
  var items = [], seed = 1;
  for (var i = 0; i < 20000; i++) items.push((seed = (seed * 75 + 74) % 65537));
  var sorted = items.slice(), checksum = 0;
  mergeSort(sorted, items.slice(), 0, sorted.length, less);
  for (i = 0; i < items.length; i++) {
    var rank = lowerBound(sorted, items[i]);
    if (sorted[rank] !== items[i]) throw new Error("an item is out of place");
    checksum = (checksum * 31 + rank) % 1000003;
  }
  if (checksum !== 965375) throw new Error("checksum " + checksum);
}

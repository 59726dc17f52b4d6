// Jsdiff compares its own manual with an edited copy, by lines, words and characters, and patches one into the other.
import { applyPatch, createPatch, diffChars, diffWords } from 'diff';

const next = numbers(13);
const before = packageText('diff/README.md');
const after = before.replace(/\w+/g, (word) => (next(40) ? word : [...word].reverse().join('')));
const sizes = (changes) => changes.map((change) => (change.removed ? -change.count : change.count));

export function benchmark() {
  const patch = createPatch('README.md', before, after);
  const letters = diffChars(before.slice(0, 6000), after.slice(0, 6000));
  check('3730f21a', patch, applyPatch(before, patch) === after, sizes(diffWords(before, after)), sizes(letters));
}

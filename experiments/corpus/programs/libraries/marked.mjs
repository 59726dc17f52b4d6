// Marked turns the manuals of three packages into HTML.
import { Marked } from 'marked';

const manuals = ['marked', 'acorn', 'immutable'].map((name) => packageText(`${name}/README.md`));

export function benchmark() {
  for (let round = 0; round < 2; round++) {
    const pages = [{ gfm: true }, { gfm: false, pedantic: true }].flatMap((options) => manuals.map((text) => new Marked(options).parse(text)));
    check('e8aa01f0', ...pages);
  }
}

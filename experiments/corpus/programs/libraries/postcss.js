// PostCSS runs two plugins over KaTeX's style sheet, and writes it with a source map.
const postcss = require('postcss');

const sheet = packageText('katex/dist/katex.css');

const inPixels = {
  postcssPlugin: 'in-pixels',
  Declaration(declaration) {
    if (declaration.value.includes('em')) declaration.value = declaration.value.replace(/([\d.]+)em\b/g, (_, size) => `${Math.round(16 * size)}px`);
  },
};

const scoped = {
  postcssPlugin: 'scoped',
  async OnceExit(root) {
    root.walkRules((rule) => void (rule.selectors = rule.selectors.map((selector) => `#page ${selector}`)));
  },
};

async function benchmark() {
  for (let round = 0; round < 2; round++) {
    const result = await postcss([inPixels, scoped]).process(sheet, { from: '/in.css', to: '/out.css', map: { inline: false } });
    check('5d50f83e', result.css, result.map.toJSON().mappings);
  }
}

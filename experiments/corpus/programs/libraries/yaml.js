// The `yaml` package writes and reads a document. Its lexer, parser and composer are generators.
const YAML = require('yaml');

const all = orders(100);

function benchmark() {
  const text = YAML.stringify(all, { lineWidth: 40 });
  const document = YAML.parseDocument(`# Orders\n${text}`);
  YAML.visit(document, { Map: (key, map) => void (map.flow = map.has('item')) });
  check('92764d0a', text, document.toJS(), document.toString());
}

// The TypeScript compiler checks and compiles the source of Immer.
const fs = require('fs');
const ts = require('typescript');

const root = `${__dirname}/node_modules`;
const sources = fs.readdirSync(`${root}/immer/src`, { recursive: true }).filter((name) => name.endsWith('.ts')).sort();
const options = { target: ts.ScriptTarget.ES2017, module: ts.ModuleKind.CommonJS, strict: true, declaration: true,
  lib: ['lib.es2017.d.ts'], types: [], skipLibCheck: true, newLine: ts.NewLineKind.LineFeed };

// The compiler sees the packages at the root, wherever they are.
const texts = new Map();
function readFile(name) {
  if (!texts.has(name)) texts.set(name, fs.existsSync(root + name) ? fs.readFileSync(root + name, 'utf8') : undefined);
  return texts.get(name);
}

function benchmark() {
  const written = [];
  const host = {
    readFile,
    fileExists: (name) => name.endsWith('.ts') && readFile(name) !== undefined,
    getSourceFile: (name, version) => ts.createSourceFile(name, readFile(name), version),
    writeFile: (name, text) => written.push(name, text),
    getDefaultLibFileName: () => '/typescript/lib/lib.d.ts',
    getCurrentDirectory: () => '/',
    getCanonicalFileName: (name) => name,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => '\n',
  };
  const program = ts.createProgram(sources.map((name) => `/immer/src/${name}`), options, host);
  const complaints = ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host);
  program.emit();
  check('7a371576', complaints, ...written);
}

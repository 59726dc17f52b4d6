// Measures one program on V8, in the surroundings that our own pipelines give it. The only argument is a file of
// orders from `node.rs`. Times are in nanoseconds, and marks are those of `probes/window.rs`.
"use strict";
const fs = require("node:fs");
const path = require("node:path");

const orders = JSON.parse(fs.readFileSync(process.argv[2], "utf8"));
const [goChannel, readyChannel, replyChannel] = orders.channels;
const reply = {
  compile_times: [], validation_time: 0, marks: [], has_reached_main: false, calls: 0, called: 0, consulted: [], error: null,
};
const consulted = new Set();
let atExit = () => {};

const origin = process.hrtime.bigint();
const wallTime = () => Number(process.hrtime.bigint() - origin);

function read() {
  if (orders.stopwatch.clock === "wall") return { time: wallTime(), wall: 0, sleeps: 0 };
  const usage = process.resourceUsage();
  const time = 1000 * (usage.userCPUTime + usage.systemCPUTime);
  return { time, wall: wallTime(), sleeps: usage.voluntaryContextSwitches };
}

function mark(name) {
  reply.marks.push([name, read()]);
}

// Ends a leg of the work, and waits until the other sides have ended theirs.
function pause() {
  if (!orders.stopwatch.pauses) return;
  fs.writeSync(readyChannel, '"ready"\n');
  fs.readSync(goChannel, Buffer.alloc(1));
}

function measureCompilations() {
  const bytes = fs.readFileSync(orders.files[0]);
  pause();
  for (let round = 0; round < orders.compilations; round++) {
    const start = read().time;
    new WebAssembly.Module(bytes);
    reply.compile_times.push(read().time - start);
    if (orders.stopwatch.by_phase) {
      const compiled = read().time;
      WebAssembly.validate(bytes);
      reply.validation_time += read().time - compiled;
    }
  }
  pause();
}

// Node's WASI, noting the paths that the program consults, and refusing changes to a folder that is read-only.
function guard(calls, memory) {
  const [READ_ONLY, CREATE_OR_TRUNCATE, DIRECTORY, FOLDER] = [69, 0b1001, 0b10, 3];
  const WRITE = 1n << 6n;
  // fd_datasync, fd_write, fd_allocate and fd_filestat_set_size: any of them makes Node open a file for writing.
  const CHANGE = 1n | WRITE | (1n << 8n) | (1n << 22n);
  const opened = new Map([[FOLDER, "."]]);
  const consult = (folder, start, length) => {
    const name = path.join(opened.get(folder) ?? ".", Buffer.from(memory().buffer, start, length).toString());
    consulted.add(name.replace(/\/$/, ""));
    return name;
  };
  const guarded = { ...calls };
  guarded.path_open = (folder, lookup, start, length, how, rights, inherited, flags, result) => {
    const name = consult(folder, start, length);
    if (!orders.writable) {
      if (how & CREATE_OR_TRUNCATE || (rights & WRITE && !(how & DIRECTORY))) return READ_ONLY;
      rights &= ~CHANGE;
    }
    const errno = calls.path_open(folder, lookup, start, length, how, rights, inherited, flags, result);
    if (errno === 0) opened.set(new DataView(memory().buffer).getUint32(result, true), name);
    return errno;
  };
  guarded.path_filestat_get = (folder, lookup, start, length, result) => {
    consult(folder, start, length);
    return calls.path_filestat_get(folder, lookup, start, length, result);
  };
  guarded.fd_readdir = (folder, ...rest) => {
    consulted.add(path.join(opened.get(folder) ?? ".", "/"));
    return calls.fd_readdir(folder, ...rest);
  };
  const changes = ["path_create_directory", "path_remove_directory", "path_unlink_file", "path_rename", "path_link",
    "path_symlink", "path_filestat_set_times", "fd_filestat_set_times"];
  if (!orders.writable) changes.forEach((name) => { guarded[name] = () => READ_ONLY; });
  return guarded;
}

function runModule() {
  const { WASI } = require("node:wasi");
  const wasi = new WASI({ version: "preview1", args: orders.arguments, preopens: { "/": "." }, returnOnExit: true });
  let hasStarted = false;
  const start = () => {
    if (!hasStarted) pause();
    hasStarted = true;
    mark("Start");
  };
  const imports = {
    wasi_snapshot_preview1: guard(wasi.wasiImport, () => instance.exports.memory),
    bench: { start, end: () => mark("End") },
  };
  const instance = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(orders.files[0])), imports);
  reply.has_reached_main = true;
  pause();
  mark("Enter");
  process.exitCode = wasi.start(instance);
  mark("Leave");
  pause();
}

// The file of the code that called `accessor`.
function callerOf(accessor) {
  const [holder, prepare] = [{}, Error.prepareStackTrace];
  Error.prepareStackTrace = (_, frames) => frames[0]?.getFileName();
  Error.captureStackTrace(holder, accessor);
  const file = holder.stack;
  Error.prepareStackTrace = prepare;
  return file;
}

// Scripts share the global scope, but `module` and its like belong to one file. `scopes` holds them, by file.
function expose(name, scopes) {
  const shared = {};
  const scope = (accessor) => [scopes.get(callerOf(accessor))].find((own) => own && name in own) ?? shared;
  const get = () => scope(get)[name];
  const set = (value) => { scope(set)[name] = value; };
  Object.defineProperty(globalThis, name, { get, set, configurable: true });
}

// Notes the paths that scripts read, list or look for.
function watchFiles() {
  const names = ["open", "readFile", "stat", "lstat", "exists", "access", "readdir", "opendir"];
  const places = names.flatMap((name) => [[fs, name], [fs, `${name}Sync`], [fs.promises, name]]);
  for (const [owner, name] of places.filter(([owner, name]) => owner[name])) {
    const original = owner[name];
    owner[name] = function (file, ...rest) {
      if (typeof file === "string") consulted.add(path.resolve(file) + (name.includes("dir") ? "/" : ""));
      return original.call(this, file, ...rest);
    };
  }
}

// Waits until the event loop is empty, as our own pipelines do after each file and each call.
function idle() {
  setImmediate(() => {});
  return new Promise((resolve) => process.once("beforeExit", resolve));
}

// Gives the exports of an ECMAScript module. Only through them can its `benchmark` be reached.
async function importModule(file, source) {
  const exported = await import(require("node:url").pathToFileURL(file));
  for (const [, name] of source.matchAll(/^(?:async +)?(?:function|const|let|var) +(benchmark|finish)\b/gm)) {
    if (!(name in exported)) throw new Error(`to run in Node, ${path.basename(file)} must export \`${name}\``);
  }
  return exported;
}

async function runScripts() {
  const vm = require("node:vm");
  const Module = require("node:module");
  process.argv = [process.argv[0], ...orders.arguments];
  process.env = {};
  const files = orders.files.map((file) => fs.realpathSync(file));
  const main = Object.assign(new Module(".", null), { filename: files.at(-1), path: path.dirname(files.at(-1)) });
  process.mainModule = require.cache[main.filename] = main;
  const scopes = new Map();
  const sources = files.map((file) => {
    const source = fs.readFileSync(file, "utf8").replace(/^\uFEFF?#!/, "//");
    if (/\.mjs$/i.test(file)) return `"use strict";${source}`;
    const ofMain = file === main.filename ? { module: main, exports: main.exports } : {};
    scopes.set(file, { require: Module.createRequire(file), __filename: file, __dirname: path.dirname(file), ...ofMain });
    return source;
  });
  ["module", "exports", "require", "__filename", "__dirname"].forEach((name) => expose(name, scopes));
  const exported = {};
  const find = (name) => exported[name] ?? vm.runInThisContext(`typeof ${name} === "function" ? ${name} : null`);
  atExit = () => {
    mark("Leave");
    reply.calls = find("benchmark") ? orders.calls : 0;
    Object.keys(require.cache).filter((file) => file !== __filename).forEach((file) => consulted.add(file));
  };
  watchFiles();
  mark("Enter");
  for (const [index, filename] of files.entries()) {
    reply.has_reached_main = index === files.length - 1;
    let script = null;
    try {
      script = new vm.Script(sources[index], { filename, importModuleDynamically: vm.constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER });
    } catch {
      delete require.cache[filename];
    }
    if (script) script.runInThisContext();
    else Object.assign(exported, await importModule(filename, sources[index]));
    await idle();
  }
  const benchmark = find("benchmark");
  if (!benchmark) return;
  for (; reply.called < orders.calls; reply.called++) {
    mark("Start");
    await benchmark();
    await idle();
    mark("End");
  }
  await find("finish")?.();
}

process.on("exit", () => {
  atExit();
  fs.writeSync(replyChannel, JSON.stringify({ ...reply, consulted: [...consulted] }));
});
async function measure() {
  return (orders.compilations ? measureCompilations : orders.language === "wasm" ? runModule : runScripts)();
}

measure().catch((error) => {
  reply.error = String(error);
  if (orders.language === "wasm" && error instanceof WebAssembly.CompileError) reply.refusal = error.message;
  process.exit();
});

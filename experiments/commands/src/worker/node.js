// Measures one program on V8. The only argument is a folder that holds `request.json` and gets `reply.json`.
// Times are in nanoseconds, and marks are those of `probes/window.rs`.
"use strict";
(() => {
  const fs = require("node:fs");
  const path = require("node:path");
  const exchange = process.argv[1];
  const request = JSON.parse(fs.readFileSync(path.join(exchange, "request.json"), "utf8"));
  const reply = { compile_times: [], marks: [], error: null };
  const origin = process.hrtime.bigint();
  const now = () => Number(process.hrtime.bigint() - origin);
  const mark = (name) => { reply.marks.push([name, now()]); };
  const save = () => fs.writeFileSync(path.join(exchange, "reply.json"), JSON.stringify(reply));

  function measureModule() {
    const bytes = fs.readFileSync(request.files[0]);
    let module;
    for (let round = 0; round < request.compilations; round++) {
      const start = now();
      module = new WebAssembly.Module(bytes);
      reply.compile_times.push(now() - start);
    }
    save();
    if (!request.run) return;
    const { WASI } = require("node:wasi");
    const wasi = new WASI({ version: "preview1", args: request.arguments, preopens: { ".": "." }, returnOnExit: true });
    const bench = { start: () => mark("Start"), end: () => mark("End") };
    const imports = { wasi_snapshot_preview1: wasi.wasiImport, bench };
    const instance = new WebAssembly.Instance(module ?? new WebAssembly.Module(bytes), imports);
    mark("Enter");
    process.exitCode = wasi.start(instance);
  }

  function measureScripts() {
    const vm = require("node:vm");
    process.argv = [process.argv[0], ...request.arguments];
    const sources = request.files.map((file) => fs.readFileSync(file, "utf8"));
    const find = (name) => vm.runInThisContext(`typeof ${name} === "function" ? ${name} : null`);
    mark("Enter");
    request.files.forEach((filename, index) => {
      globalThis.require = require("node:module").createRequire(filename);
      vm.runInThisContext(sources[index], { filename });
    });
    const benchmark = find("benchmark");
    if (!benchmark) return;
    for (let iteration = 0; iteration < request.iterations; iteration++) {
      mark("Start");
      benchmark();
      mark("End");
    }
    find("finish")?.();
  }

  process.on("exit", () => {
    mark("Leave");
    save();
  });
  try {
    (request.language === "wasm" ? measureModule : measureScripts)();
  } catch (error) {
    reply.error = String(error);
  }
})();

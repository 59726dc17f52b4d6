// The frames that `Error.prepareStackTrace` is given.
'use strict';

class CallSite {
  #name;
  #file;
  #line;
  #column;

  constructor(frame) {
    [this.#name, this.#file, this.#line, this.#column] = frame;
  }

  getFunctionName() { return this.#name || null; }
  getFileName() { return this.#file; }
  getScriptNameOrSourceURL() { return this.#file; }
  getLineNumber() { return this.#line; }
  getColumnNumber() { return this.#column; }
  getMethodName() { return null; }
  getTypeName() { return null; }
  getThis() {}
  getFunction() {}
  getEvalOrigin() {}
  isToplevel() { return true; }
  isAsync() { return false; }
  isConstructor() { return false; }
  isEval() { return false; }
  isNative() { return false; }
  isPromiseAll() { return false; }

  toString() {
    const place = `${this.#file}:${this.#line}:${this.#column}`;
    return this.#name ? `${this.#name} (${place})` : place;
  }
}

exports.prepare = (prepare, error, frames) => prepare.call(Error, error, frames.map((frame) => new CallSite(frame)));

const { check } = require("./harness.js");

check("labels", () => {
  const log = [];
  outer: for (let i = 0; i < 4; i++) {
    let j = 0;
    do { if (j === 1) continue; if (i === 1) continue outer; if (i === 3) break outer; log.push(i * 10 + j); } while (++j < 3);
  }
  block: { log.push("in"); if (log.length) break block; log.push("never"); }
  return log;
});
check("switch", (n) => { let r = ""; switch (n) { case 1: r += "a"; default: r += "d"; case "2": r += "b"; break; case 3: r += "c"; } return r; }, [1], [3], [2], ["2"], [1.0 + 0.5]);
check("finally", (how) => {
  const log = [];
  const run = () => {
    for (let i = 0; i < 2; i++) {
      try {
        try {
          if (how === 1) break; if (how === 2) continue; if (how === 3) return i; if (how === 4) throw "up";
          log.push("body");
        } finally { log.push("inner"); }
      } catch (e) { log.push(e); } finally { log.push("outer"); }
    }
    return "end";
  };
  return [run(), log];
}, [0], [1], [2], [3], [4]);
check("finally overrides", (n) => { let x = 1; try { if (n) throw 1; return x; } finally { x = 2; if (n === 2) return "over"; } }, [0], [1], [2]);
check("state at a throw", (n) => { let a = 0; const f = (k) => { if (k === n) throw k; return k; }; try { a = f(1); a += f(2); a += f(3); } catch (e) { return [a, e]; } return a; }, [0], [2], [3], [1]);
check("throws in a hot loop", () => { let n = 0; for (let i = 0; i < 60; i++) { try { if (i % 3) null.x; n++; } catch { n += 100; } } return n; });
check("throws through inlined frames", (n) => { const c = (k) => { if (k) throw new RangeError(); return 1; }, b = (k) => c(k) + 1; try { return b(n); } catch (e) { return e.name; } }, [0], [1], [0]);

function counting(log, limit) {
  let n = 0;
  return { [Symbol.iterator]() { return this; }, next: () => ({ done: n >= limit, value: n++ }), return() { log.push("closed"); return {}; } };
}
check("closing iterators", (how) => {
  const log = [];
  try { (() => { for (const x of counting(log, 3)) { log.push(x); if (how === 1) break; if (how === 2) return; if (how === 3) throw 0; } })(); } catch { log.push("caught"); }
  return log;
}, [0], [1], [2], [3]);
check("destructuring closes", (limit) => { const log = [], [a, , b = 9] = counting(log, limit); return [a, b, log]; }, [5], [1]);
check("iteration", (source) => { const r = []; for (const x of source) r.push(x); return r; }, [[1, 2]], [[1, , 3]], [new Uint8Array([4, 5])], ["a😀"], [new Set([6])], [new Map([[1, 2]])], [5]);
check("growing while iterated", () => { const a = [1]; for (const x of a) if (x < 4) a.push(x + 1); return a; });
check("enumeration", () => { const o = Object.create({ z: 0 }), r = []; Object.assign(o, { b: 1, 1: 1, a: 1 }); for (const k in o) { r.push(k); delete o.a; } for (const k in null) r.push(k); return r; });
check("patterns", (o) => { const { a, b: [c, ...d] = [], ["e" + 1]: e = 5, ...rest } = o; return [a, c, d, e, rest]; }, [{ a: 1, b: [2, 3, 4], z: 1 }], [{ e1: null }], [null]);
check("swap", (a, b) => { const o = {}; [a, b, o.c = 3] = [b, a]; ({ a: o.a, b = 7 } = { a }); return [a, b, o]; }, [1, 2]);
check("spread", (a) => [[0, ...a, , 9], Math.max(...a, 1), { x: 1, ...a, 0: "z" }, new Array(...a).length], [[2, 3]], ["45"]);
check("optional chains", (o) => [o?.a.b, o?.["a"]?.c?.d, o?.f?.(1), delete o?.gone, o ?? "none"].slice(0, 4), [{ a: { b: 1 }, f(n) { return this.a.b + n; } }], [{ a: {} }], [null], [{}]);
check("logical assignment", (a) => { let x = a, y = a, z = a; x ||= 1; y &&= 2; z ??= 3; return [x, y, z]; }, [0], [5], [null], [""]);
check("templates", (a) => `<${a}|${{ toString: () => "s", valueOf: () => "v" }}>\ud800`.length + `${a}`, [1], ["x"], [[1, 2]]);
check("nested loops", (n) => { let s = 0; for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) for (let k = 0; k < n; k++) s += i === 5 ? 0.5 : j ^ k; return s; }, [3], [7]);

let total = 0;
for (let i = 0; i < 30; i++) for (let j = 0; j < 30; j++) { try { if (j === 17) throw i; total += i < 20 ? j : j / 4; } catch (e) { total -= e; } }
console.log(total);
try { (function endless(n) { return endless(n + 1) + 1; })(0); } catch (error) { console.log(error.name); }

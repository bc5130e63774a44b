// Usage: node orders.js ROUNDS_BEFORE_READY [worker]
//
// Spends equal times in price(), pack() and check(), through calls of many kinds. The tests know
// the lines of add() and of the two functions called visit().
const { deflateSync } = require("zlib");
const { Worker, isMainThread } = require("worker_threads");

let sink = 3;
function add(count) {
  for (let i = 0; i < count; i++) sink = (sink * 31 + i) | 0;
}

const rules = {};
rules.round = function (count) { add(count); };
const left = function visit() { rules.round(300); };
const right = function visit() { rules.round(300); };

class Größe {
  constructor() { left(); }
  get 値() { right(); return sink; }
}

// A module whose function counts its argument down to zero.
const { down } = typeof WebAssembly === "undefined" ? { down: add } : new WebAssembly.Instance(
  new WebAssembly.Module(Buffer.from(
    "0061736d01000000" + "01050160017f00" + "03020100" + "07080104646f776e0000" +
    "0a10010e000340200041016b22000d000b0b", "hex")),
).exports;

const body = Buffer.from(JSON.stringify(Array.from({ length: 200 }, (_, id) => ({ id }))));
const text = "order ".repeat(200);

function price() { [1, 2].forEach(() => new Größe().値); }
function pack() { sink ^= deflateSync(body).length; }
function check() { sink ^= /(\w+ )*paid/y.test(text); down(10000); }

function serve() {
  for (let until = performance.now() + 1; performance.now() < until; ) price();
  for (let until = performance.now() + 1; performance.now() < until; ) pack();
  for (let until = performance.now() + 1; performance.now() < until; ) check();
}

function main() {
  for (let round = 0; round < 20000; round++) {
    if (round === Number(process.argv[2])) require("fs").writeSync(1, "ready\n");
    serve();
  }
}

if (isMainThread && process.argv[3] === "worker") new Worker(__filename, { argv: [process.argv[2]] });
else main();

// Usage: node --expose-gc replaces.js MILLISECONDS_BETWEEN_COLLECTIONS [workers]
//
// Replaces its code all the time with code of the same size. Its functions are called
// step_DEPTH_LANE_GENERATION, and each calls only the one of the next depth with the same lane and
// generation. Those of depth 0 are never replaced. Some generations are kept and run again later, so
// that their bytecode is flushed in between. With "workers", short-lived threads do the work.
const vm = require("vm");
const { Worker, isMainThread } = require("worker_threads");

const LANES = 4;
const gap = Number(process.argv[2]);
const pick = (count) => Math.floor(Math.random() * count);

// Each kind of call goes through other builtins. A change in the type of `x` deoptimises.
function source(suffix) {
  return `(function () {
    function step_7_${suffix}(x) { let s = 0; for (let i = 0; i < 20; i++) s = (s * 31 + x) | 0; return s; }
    function step_6_${suffix}(x) { this.sum = step_7_${suffix}(x) + /a+b/.test("aaab" + x); }
    function step_5_${suffix}(x) { return new step_6_${suffix}(x).sum; }
    function step_4_${suffix}(x) { return step_5_${suffix}(...[x, x, x]); }
    const bound = step_4_${suffix}.bind(null);
    function step_2_${suffix}(x) { return [x, x].map(function step_3_${suffix}(y) { return bound(y); }); }
    return function step_1_${suffix}(x, rounds) {
      for (let i = 0; i < rounds; i++) step_2_${suffix}.call(null, i < rounds - 9 ? x : x + 0.5);
    };
  })()`;
}

function compile(lane) {
  const text = source(`${lane}_${1000000 + pick(9000000)}`);
  return pick(2) ? new Function(`return ${text}`)() : new vm.Script(text, { filename: "made.js" }).runInThisContext();
}

const drivers = Array.from({ length: LANES }, (_, lane) =>
  new Function(`return function step_0_${lane}_0(first, rounds) { first(1, rounds); }`)(),
);
const kept = drivers.map((_, lane) => [compile(lane), compile(lane)]);

function work(until) {
  for (let collected = Date.now(); Date.now() < until; ) {
    const lane = pick(LANES);
    drivers[lane](pick(2) ? compile(lane) : kept[lane][pick(2)], [100, 1000, 20000][pick(3)]);
    if (Date.now() >= collected + gap) {
      gc();
      collected = Date.now();
    }
  }
}

const end = Date.now() + 60000;
const startWorker = () => Date.now() < end && new Worker(__filename, { argv: [gap] }).on("exit", startWorker);

if (isMainThread) require("fs").writeSync(1, "ready\n");
if (process.argv[3] === "workers") startWorker();
else work(isMainThread ? end : Date.now() + 100 + pick(400));

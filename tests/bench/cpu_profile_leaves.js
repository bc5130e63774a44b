// Usage: node cpu_profile_leaves.js FILE FROM TO
// Prints the innermost JavaScript function of each sample of node's --cpu-prof that was taken
// between those two readings of the monotonic clock, which are in microseconds.
const [file, from, to] = process.argv.slice(2);
const profile = JSON.parse(require("fs").readFileSync(file));
const names = new Map();

for (const { id, callFrame, children = [] } of profile.nodes) {
  if (callFrame.url) names.set(id, callFrame.functionName || "(anonymous)");
  for (const child of children) names.set(child, names.get(id));
}
let time = profile.startTime;
profile.samples.forEach((id, index) => {
  time += profile.timeDeltas[index];
  if (time >= from && time < to && names.get(id)) console.log(names.get(id));
});

// Spins in a compiled function, below another.
function leaf(value) {
  for (let turn = 0; turn < 500000; turn++) value = (Math.imul(value, value) + 7) | 0;
  return value;
}

function middle(value) {
  return leaf(value) ^ 1;
}

for (let value = 3, round = 0; round < 300000; round++) {
  value = middle(value);
  if (round === 100) require("fs").writeSync(1, "ready\n");
}

// An HTTP server on loopback, for the benchmark. It prints its port, and then "ready".
const { createHash } = require("crypto");
const http = require("http");

const CODE = /^([A-Z]+)-(\d+)$/;

function countStock(query) {
  const stock = new Map();
  for (let i = 0; i < 40; i++) {
    const code = `${query.get("kind") ?? "SKU"}-${(i * 7919) % 23}`;
    if (CODE.test(code)) stock.set(code, (stock.get(code) ?? 0) + 1);
  }
  return [...stock].sort(([a], [b]) => (a < b ? -1 : 1)).map(([code, count]) => ({ code, count }));
}

async function answer(request, response) {
  const body = JSON.stringify(await countStock(new URL(request.url, "http://localhost").searchParams));
  response.setHeader("ETag", createHash("sha1").update(body).digest("base64"));
  response.end(body);
}

const server = http.createServer(answer).listen(0, "127.0.0.1", () => {
  console.log(`${server.address().port}\nready`);
});

"""A mock of Pyroscope's push API on loopback, which enforces the server's default limits.

It writes its port to the file "port", and a line for each request to "requests". The body of
request N is kept as N.json, its headers as N.headers, and its profile as N.pb.gz.

The first line of the file "answers" overrides the next answer, and is then removed unless it is the
last. It is a status, perhaps followed by a header; or "drop", "hang", or "ok" for no override. An
overridden answer quotes the request's URL and headers, as a careless proxy might.

With a certificate and its key as arguments, it speaks HTTPS.
"""

import base64
import gzip
import http.server
import itertools
import json
import re
import ssl
import sys
import threading
import time
import uuid
from pathlib import Path

MIB = 1 << 20
RATE, BURST = 4 * MIB, 2 * MIB


class Refusal(Exception):
    pass


def require(condition, reason, status=400):
    if not condition:
        raise Refusal(status, reason)


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        shift += 7
        at += 1
        if data[at - 1] < 128:
            return value, at


def fields(data):
    found, at = {}, 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        if key & 7 == 2:
            value, at = data[at : at + value], at + value
        found.setdefault(key >> 3, []).append(value)
    return found


class Tenant:
    def __init__(self):
        self.allowance, self.filled_at = BURST, time.monotonic()
        self.seen = set()

    def check_rate(self, size):
        now = time.monotonic()
        self.allowance = min(BURST, self.allowance + (now - self.filled_at) * RATE)
        self.filled_at = now
        require(size <= self.allowance, "too fast", 429)
        self.allowance -= size

    def take(self, labels, plain, profile):
        names = [name for name, _ in labels]
        require(len(set(names)) == len(names) < 30, "too many labels, or one twice")
        require(all(dict(labels).get(n) for n in ("__name__", "service_name")), "a missing label")
        for name, value in labels:
            require(re.fullmatch(r"[a-zA-Z_]\w{0,1023}", name), "a bad name")
            require(len(value.encode()) <= 2048, "a long value")
        require(len(plain) <= 4 * MIB, "too large")
        require(len(profile[2]) <= 16000, "too many samples")
        require(-600 < time.time() - profile[9][0] / 1e9 < 3600, "too old or too new")
        strings = [string.decode() for string in profile[6]]
        for kind in profile[1]:
            require(re.fullmatch(r"\w+", strings[fields(kind)[1][0]]), "a bad type")
        self.check_rate(len(plain))
        # The real server takes the next three in silence: it cuts the stack, makes a series for
        # each set of a sample's labels, and counts only one of two profiles.
        for sample in map(fields, profile[2]):
            require(sum(byte < 128 for byte in sample[1][0]) <= 1000, "too deep")
            for label in sample.get(3, []):
                require(strings[fields(label)[1][0]] == "reason", "a label on a sample")
        identity = (frozenset(labels), profile[9][0] // 1000000)
        require(identity not in self.seen, "a duplicate")
        self.seen.add(identity)


def next_override():
    path = Path("answers")
    lines = path.read_text().splitlines() if path.exists() else []
    if len(lines) > 1:
        path.write_text("\n".join(lines[1:]))
    return lines[0] if lines else "ok"


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    tenant, numbers, lock = Tenant(), itertools.count(1), threading.Lock()

    def echo(self):
        text = f"no good: {self.path} {json.dumps(dict(self.headers))}"
        scheme, _, code = self.headers.get("Authorization", "").partition(" ")
        return text + (" " + base64.b64decode(code).decode() if scheme == "Basic" else "")

    def judge(self, body):
        number, override = next(self.numbers), next_override()
        (series,) = json.loads(body)["series"]
        (sample,) = series["samples"]
        labels = [(label["name"], label["value"]) for label in series["labels"]]
        packed = base64.b64decode(sample["rawProfile"], validate=True)
        plain = gzip.decompress(packed)
        profile = fields(plain)
        Path(f"{number}.json").write_bytes(body)
        Path(f"{number}.headers").write_text(f"{self.path}\n{self.headers}")
        Path(f"{number}.pb.gz").write_bytes(packed)
        status, _, header = override.partition(" ")
        try:
            require(override == "ok", self.echo(), status)
            require(self.path.split("?")[0].endswith("/push.v1.PusherService/Push"), "", 404)
            require(self.headers["Content-Type"] == "application/json", "", 415)
            require(str(uuid.UUID(sample["ID"])) == sample["ID"], "a bad ID")
            self.tenant.take(labels, plain, profile)
            status, text = 200, "{}"
        except Refusal as refusal:
            status, text = refusal.args
        samples = sum(varint(fields(each)[2][0], 0)[0] for each in profile[2])
        with open("requests", "a") as log:
            words = [status, number, samples, profile[9][0] // 1000000, profile[10][0] // 1000000]
            print(*words, *(f"{name}={value}" for name, value in sorted(labels)), file=log)
        return status, header, text.encode()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with self.lock:
            status, header, text = self.judge(body)
        if status == "hang":
            self.rfile.read()
        if status in ("hang", "drop"):
            self.close_connection = True
            return
        self.send_response(int(status))
        if header:
            self.send_header(*header.split(": "))
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if sys.argv[1:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*sys.argv[1:])
    server.socket = context.wrap_socket(server.socket, server_side=True)
Path("port").write_text(str(server.server_port))
Path("requests").touch()
print("ready", flush=True)
server.serve_forever()

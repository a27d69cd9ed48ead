"""A scripted model on a loopback port. It tests plumbing and counts tokens; its answers say nothing about accuracy.

It speaks OpenAI's Chat Completions and Responses, Anthropic's Messages and Gemini's generateContent, and describes
its models as Ollama does.
"""

import itertools
import json
import math
import re
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROSE = "This person weighs who is asking and why, and prefers to stay in control of anything sensitive. "
_KINDS = {
    "Estimate how this same sample": "estimate",
    "Describe each numbered survey question": "describe",
    "Name each trait": "names",
    "Write a persona": "generate",
    "Revise the persona": "refine",
    "A persona was used": "feedback",
    "letter of the likeliest": "choose",
    "whole percentages": "predict",
    "Name the lines": "cite",
    "Name eight features": "themes",
    "Judge whether each": "code",
}


@dataclass
class Request:
    path: str
    body: dict
    headers: dict = field(default_factory=dict)
    arrived: float = field(default_factory=time.monotonic)
    tokens: tuple = (0, 0)

    def __post_init__(self):
        self.prompt = "\n".join(_texts(self.body))
        self.kind = next((kind for phrase, kind in _KINDS.items() if phrase in self.prompt), "other")

    def tag(self, name):
        found = re.search(f"<{name}>\n(.*?)\n?</{name}>", self.prompt, re.DOTALL)
        return found[1] if found else ""

    @property
    def questions(self):
        """By number: the whole wording, put back together from its headings, and the options."""
        found, options, above = {}, [], {}
        for line in self.tag("questions").splitlines():
            depth, text = len(line) - len(line.lstrip()), re.sub(r" ?\[.*\]$", "", line.strip())
            if line.startswith("Options: "):
                options = [option.partition(") ")[2] for option in line.removeprefix("Options: ").split(" | ")]
            elif numbered := re.match(r"(\d+)\. (.*)", text):
                found[numbered[1]] = " ".join(filter(None, [*(above[d] for d in range(depth)), numbered[2]])), options
            else:
                above[depth] = text.removesuffix(" …")
        return found


@dataclass
class Say:
    """A reply other than plain text with status 200."""

    text: str = ""
    finish: str = "stop"
    status: int = 200
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    delay: float = 0
    reasoning: int = 0
    model: str = ""
    raw: bytes | None = None


def answer(request, pick):
    """The reply to a `choose` or `predict` request in which `pick(wording, options)` gives each answer's place."""
    picks = {number: (pick(text, options), len(options)) for number, (text, options) in request.questions.items()}
    if request.kind == "choose":
        return json.dumps({number: chr(65 + place) for number, (place, _) in picks.items()})
    spread = {n: [100 - 5 * (size - 1) if i == place else 5 for i in range(size)] for n, (place, size) in picks.items()}
    return json.dumps(spread)


def described(request, labels=lambda wording, options: {}):
    """The reply to a `describe` request. Each question is a harmless behaviour, unless `labels` says otherwise."""
    usual = {"domain": "behaviour", "sensitive": "no", "topic": "sharing data"}
    return json.dumps({number: usual | labels(*question) for number, question in request.questions.items()})


def estimated(request):
    """The reply to an `estimate` request: most choose the first option, and all follow the first known question."""
    shares = json.loads(answer(request, lambda wording, options: 0))
    return json.dumps({number: {"shares": shares[number], "links": [{"to": "K1", "r": 0.3}]} for number in shares})


def arbitrary(request, salt=""):
    """Replies of full length that depend on the prompt alone, and not on the order of the options."""
    if request.kind == "describe":
        return described(request)
    if request.kind == "estimate":
        return estimated(request)
    if request.kind == "names":
        labels = re.findall(r"^([TP]\d+)\.", request.tag("groups"), re.MULTILINE)
        return json.dumps({label: f"Scripted name {label}" for label in labels})
    if request.kind in ("choose", "predict"):
        persona = _hash(request.tag("persona"))
        return answer(request, lambda text, options: options.index(max(options, key=lambda o: _hash(persona, text, o))))
    if request.kind in ("themes", "code"):
        judged = request.kind == "code"
        return json.dumps({n: _hash(request.prompt, n) % 3 == 0 if judged else f"Theme {n}" for n in "12345678"})
    if request.kind == "cite":
        return json.dumps({number: [1] for number in request.questions})
    return (
        f"Sketch {_hash(request.prompt, salt):010}. {PROSE * 20}"[: 799 if request.kind == "feedback" else 1599] + "."
    )


def sampling():
    """Like `arbitrary`, but every persona differs, as at a high temperature."""
    count = itertools.count()
    return lambda request: arbitrary(request, next(count))


def count_tokens(text):
    return math.ceil(len(text) / 4)


def completion(request, said, count=count_tokens):
    """A reply's body, in the dialect of the request's path."""
    read, wrote = request.tokens = count(request.prompt), count(said.text) + said.reasoning
    model = said.model or request.body.get("model")
    if request.path.endswith(("/messages", ":rawPredict")):
        content, usage = [{"type": "text", "text": said.text}], {"input_tokens": read, "output_tokens": wrote}
        usage |= {"cache_read_input_tokens": 0, "cache_creation_input_tokens": 0}
        return {
            "id": "1",
            "type": "message",
            "model": model,
            "content": content,
            "stop_reason": "end_turn",
            "usage": usage,
        }
    if "generateContent" in request.path:
        usage = {
            "promptTokenCount": read,
            "candidatesTokenCount": wrote - said.reasoning,
            "totalTokenCount": read + wrote,
        }
        candidate = {"content": {"role": "model", "parts": [{"text": said.text}]}, "finishReason": "STOP"}
        return {"candidates": [candidate], "usageMetadata": {**usage, "thoughtsTokenCount": said.reasoning}}
    if request.path.endswith("/responses"):
        output = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said.text}]}]
        usage = {"input_tokens": read, "output_tokens": wrote, "total_tokens": read + wrote}
        return {"id": "1", "model": model, "status": "completed", "output": output, "usage": usage}
    choice = {"index": 0, "message": {"role": "assistant", "content": said.text}, "finish_reason": said.finish}
    usage = {"prompt_tokens": read, "completion_tokens": wrote, "total_tokens": read + wrote}
    return {"id": "1", "object": "chat.completion", "model": model, "choices": [choice], "usage": usage}


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, script=arbitrary, latency=0.0, count=count_tokens):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.latency, self.count = script, latency, count
        self.requests, self.lock = [], threading.Lock()
        self.in_flight = self.most_in_flight = 0
        self.description, self.loaded, self.asked_about = {"details": {}, "capabilities": ["completion"]}, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill clients in mid-call."""

    def of(self, kind):
        return [request for request in self.requests if request.kind == kind]

    @property
    def tokens(self):
        return tuple(sum(request.tokens[side] for request in self.requests) for side in (0, 1))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self):
        self._send(Say(), {"models": self.server.loaded})

    def do_POST(self):
        server = self.server
        request = Request(
            self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))), dict(self.headers)
        )
        if self.path == "/api/show":
            server.asked_about.append(request.body)
            self._send(Say(status=404 if server.description is None else 200), server.description)
            return
        with server.lock:
            server.requests.append(request)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
            said = server.script(request)
        said = Say(said) if isinstance(said, str) else said
        body = completion(request, said, server.count) if said.status == 200 else {"error": said.error}
        time.sleep(max(0, request.arrived + server.latency + said.delay - time.monotonic()))
        with server.lock:
            server.in_flight -= 1
        self._send(said, body)

    def _send(self, said, body):
        data = json.dumps(body).encode() if said.raw is None else said.raw
        self.send_response(said.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **said.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _texts(node):
    if isinstance(node, dict):
        for key, value in node.items():
            is_text = key in ("content", "text", "system", "instructions") and isinstance(value, str)
            yield from [value] if is_text else _texts(value)
    elif isinstance(node, list):
        for item in node:
            yield from _texts(item)


def _hash(*parts):
    return zlib.crc32(repr(parts).encode()) * 2654435761 % 2**32

"""A scripted model on loopback, speaking the streamed Messages API that dsh 0.2 uses."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Reply:
    """One model response. A `status` other than 200 is an HTTP failure that says `text`."""

    text: str = ""
    calls: Sequence[tuple[str, Mapping[str, Any]]] = ()
    reasoning: str = ""
    input: int = 100
    output: int = 10
    cache_read: int = 0
    cache_write: int = 0
    cut_off: bool = False
    status: int = 200


@dataclass(frozen=True)
class Request:
    body: Mapping[str, Any]
    headers: Mapping[str, str]

    @property
    def has_tools(self) -> bool:
        """True for a step of a turn; the judge and dsh's titles are asked without tools."""
        return bool(self.body.get("tools"))

    def texts(self, role: str) -> list[str]:
        """Every text that `role` has contributed, in order."""
        contents = [m.get("content") for m in self.body["messages"] if m["role"] == role]
        if role == "system":
            contents.append(self.body.get("system"))
        texts = []
        for content in contents:
            if isinstance(content, str):
                texts.append(content)
            elif content:
                texts += [block["text"] for block in content if block["type"] == "text"]
        return texts

    @property
    def earlier_replies(self) -> int:
        return sum(message["role"] == "assistant" for message in self.body["messages"])


class ScriptedModel(ThreadingHTTPServer):
    """Serves from construction until `close`, answering each request with `script(request)`."""

    def __init__(self, script: Callable[[Request], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def stream(self, path: str, reply: Reply) -> Iterator[str]:
        """Each piece is sent as it is yielded."""
        yield "".join(
            f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
            for event in _message_events(reply)
        )


def _message_events(reply: Reply) -> Iterator[dict[str, Any]]:
    usage = {
        "input_tokens": reply.input,
        "cache_read_input_tokens": reply.cache_read,
        "cache_creation_input_tokens": reply.cache_write,
    }
    message = {"id": uuid.uuid4().hex, "role": "assistant", "usage": usage | {"output_tokens": 0}}
    yield {"type": "message_start", "message": message}
    blocks: list[tuple[dict[str, Any], dict[str, Any]]] = []
    if reply.reasoning:
        delta = {"type": "thinking_delta", "thinking": reply.reasoning}
        blocks.append(({"type": "thinking", "thinking": ""}, delta))
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for name, arguments in reply.calls:
        call = {"type": "tool_use", "id": f"call_{uuid.uuid4().hex}", "name": name, "input": {}}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
    usage["output_tokens"] = reply.output
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.script(Request(body, {k.lower(): v for k, v in self.headers.items()}))
        if reply.status == 200:
            kind, pieces = "text/event-stream", self.server.stream(self.path, reply)
        else:
            kind, pieces = (
                "application/json",
                iter([json.dumps({"error": {"message": reply.text}})]),
            )
        with suppress(ConnectionError):  # dsh hangs up when a turn is cancelled
            self.send_response(reply.status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged: stderr belongs to the command that runs the demo."""

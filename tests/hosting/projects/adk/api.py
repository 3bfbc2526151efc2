"""Gemini's API on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class GeminiApi(BaseHTTPRequestHandler):
    """Streams a thought and two calls for `multiply`, a cut reply for `long`, and otherwise a greeting."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers["x-goog-api-key"], body))
        word = body["contents"][-1]["parts"][0].get("text")
        chunks = [[{"text": "Hello"}], [{"text": " from Gemini."}]]
        if word == "multiply":
            made = [{"functionCall": {"name": "multiply", "args": {"a": a, "b": 2}}} for a in (1, 2)]
            chunks = [[{"text": "Hmm.", "thought": True}], made]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        usage = {"promptTokenCount": 7, "candidatesTokenCount": 2, "thoughtsTokenCount": 1, "totalTokenCount": 10}
        usage["cachedContentTokenCount"] = 4
        for parts in chunks:
            candidate = {"content": {"role": "model", "parts": parts}}
            if parts is chunks[-1]:
                candidate["finishReason"] = "MAX_TOKENS" if word == "long" else "STOP"
            self.wfile.write(f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': usage})}\n\n".encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def serving_gemini(monkeypatch):
    for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    # On Vertex AI, Google's client would look for credentials.
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "0")
    monkeypatch.setenv("GOOGLE_GENAI_USE_ENTERPRISE", "0")
    with ThreadingHTTPServer(("127.0.0.1", 0), GeminiApi) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()

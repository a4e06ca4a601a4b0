"""A package registry on loopback that gives upload times, as the lab needs them."""

import http.server
import json
import threading
from contextlib import contextmanager


@contextmanager
def json_registry(packages, wheel, requires_python=None):
    """Yields its address. `packages[name][version]` begins with the day, and `wheel(name, version)` gives the file.

    `requires_python` holds the bound of each `(name, version)` that has one.
    """

    class Registry(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name, *rest = self.path.strip("/").split("-")
            if name not in packages:
                return self.send_error(404)
            files = [
                {"filename": file, "url": f"/{file}", "hashes": {}, "upload-time": f"{day}T00:00:00Z"}
                | {"requires-python": (requires_python or {}).get((name, version))}
                for version, (day, *_) in packages[name].items()
                for file in [f"{name}-{version}-py3-none-any.whl"]
            ]
            listing = {"meta": {"api-version": "1.1"}, "name": name, "files": files}
            body = wheel(name, rest[0]) if rest else json.dumps(listing).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/zip" if rest else "application/vnd.pypi.simple.v1+json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()

"""A loopback stand-in for the host of the upstream pages."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(answer):
    """Yields the address of a server. `answer(path)` gives a page's bytes, or an HTTP status."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = answer(self.path.lstrip("/"))
            self.send_response(page if isinstance(page, int) else 200)
            self.end_headers()
            self.wfile.write(b"" if isinstance(page, int) else page)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def saved_page(folder, path):
    """Saved copies lie in `owner-repository/`, under their own file name with three exceptions."""
    owner, repository, branch, *_, name = path.split("/")
    if repository == "pytorch.github.io":
        owner, repository = "PyTorchKorea", "pytorch.kr"
    name = {"RELEASE.md": "RELEASE.excerpt.md"}.get(name, "operators-8.6-GA.md" if branch == "8.6-GA" else name)
    return (folder / f"{owner}-{repository}" / name).read_bytes()

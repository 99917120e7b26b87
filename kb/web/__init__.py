"""The web site: a Datasette plugin (`kb.web.plugin`), and a server that runs it."""

import os


def serve(
    path: str | os.PathLike[str] = "bugs.db", host: str = "127.0.0.1", port: int = 8001, *, edit: bool = False
) -> None:
    """Print the site's address and serve it until interrupted. Port 0 takes a free one.

    It writes only with `edit`, and then only the marks of whoever follows the sign-in link that it prints.
    """
    from kb.web.server import serve_until_interrupted  # Datasette is a slow import.

    serve_until_interrupted(path, host, port, edit)

"""The process of Prefect's temporary server. Its argument is the port."""

import sys

from mathtag.core.environment import collect_garbage_seldom

if __name__ == "__main__":
    collect_garbage_seldom()

    import uvicorn

    uvicorn.run("prefect.server.api.server:create_app", factory=True, host="127.0.0.1", port=int(sys.argv[1]))

"""Read a million titles from PostgreSQL and write their labels back, and then again after 1% of them have changed."""

import json
import os
import sys
from pathlib import Path

import psycopg
from nightly import catalog
from public_data import Checks, parser_for, timed, verdict, workspace

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from postgres import running_postgres

SETTINGS = """
[[sources]]
name = "catalog"
type = "database"
url_env = "CATALOG_URL"
query = "select id, text, channel from videos"
kind = "title"
train = false

[[destinations]]
url_env = "CATALOG_URL"
table = "video_standards"
"""


def load(url: str, data: Path, size: int, changed: bool) -> None:
    rows = catalog(data, size, changed)
    with psycopg.connect(url) as connection:
        connection.execute("drop table if exists videos")
        connection.execute(f"create table videos ({', '.join(f'{name} text' for name in next(rows))})")
        with connection.cursor().copy("copy videos from stdin") as copy:
            for row in rows:
                copy.write_row(row)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--project", type=Path, help="a project with a distilled model and no sources, to use")
    options, nights = parser.parse_args(), []
    with workspace(options.keep) as work, running_postgres() as url:
        project = options.project or work
        settings = project / "mathtag.toml"
        if not settings.exists():
            settings.write_text('[train]\npreset = "quick"\n')
            timed("train", "--project", project)
        settings.write_text(settings.read_text() + SETTINGS)
        for changed in (False, True):
            load(url, options.data, options.items, changed)
            minutes, gigabytes = timed("run", "--project", project, env=os.environ | {"CATALOG_URL": url})
            [delivery] = json.loads((project / "lake/deliveries.json").read_text())
            nights.append(delivery | {"gigabytes": gigabytes})
            print(f"a run of {60 * minutes:.0f} s and {gigabytes:.2f} GB wrote {delivery}", flush=True)
    first, second = nights
    peak = max(night["gigabytes"] for night in nights)
    checks: Checks = {
        f"peak memory: {peak:.2f} GB, under 2": peak < 2,
        f"writing 1% takes {second['seconds']} s, and all {first['seconds']} s": second["seconds"]
        < first["seconds"] / 10,
    }
    return verdict(checks)


if __name__ == "__main__":
    sys.exit(main())

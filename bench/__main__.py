"""Runs the benchmark once per database, each time in a process of its own, as Django can be set up only once."""

import os
import subprocess
import sys
from pathlib import Path

from bench.options import parse

CLUSTER = Path(__file__).with_name("with-postgres")
NO_CLUSTER = 69


def main() -> int:
    run = [sys.executable, "-m", "bench.run", *sys.argv[1:]]
    options = parse()
    for database in options.databases or ("sqlite", "postgresql"):
        if database == "sqlite":
            status = subprocess.call(run, env=os.environ | {"DATABASE_URL": "", "REDIS_URL": ""})
        elif os.environ.get("DATABASE_URL", "").startswith("postgres"):
            status = subprocess.call(run)
        else:
            status = subprocess.call([CLUSTER, *run])
        if status == NO_CLUSTER:
            print("\nPostgreSQL was not measured: set DATABASE_URL, or install Debian's postgresql and run as root.")
            return 1 if options.databases else 0
        if status:
            return status
    return 0


sys.exit(main())

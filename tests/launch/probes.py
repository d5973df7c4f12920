import subprocess
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener


def get(url, **headers):
    try:
        with build_opener(ProxyHandler({})).open(Request(url, headers=headers), timeout=30) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()


def _living():
    table = subprocess.check_output(["ps", "-ww", "-eo", "pid=,ppid=,stat=,args="], text=True)
    rows = (line.split(maxsplit=3) for line in table.splitlines())
    return {int(pid): (int(parent), command) for pid, parent, state, command in rows if not state.startswith("Z")}


def descendants(ancestor):
    living, found, parents = _living(), {}, {ancestor}
    while children := {pid: command for pid, (parent, command) in living.items() if parent in parents}:
        found |= children
        parents = set(children)
    return found


def all_ended(pids):
    return not set(pids) & set(_living())

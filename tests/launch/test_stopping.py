import os
import signal

import pytest

from tests.instance import PATIENCE, wait_until
from tests.launch.probes import all_ended, descendants


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda s: s.name)
def test_no_process_outlives_the_launcher(instance, ending):
    processes = descendants(instance.process.pid)
    instance.process.send_signal(ending)
    assert instance.process.wait(PATIENCE) == (-ending if ending == signal.SIGKILL else 0)
    wait_until(lambda: all_ended(processes))


@pytest.mark.parametrize(("word", "name"), [("granian config", "web server"), ("worker --pool", "job worker")])
def test_one_process_dying_stops_them_all_and_is_named(instance, word, name):
    processes = descendants(instance.process.pid)
    [victim] = [pid for pid, command in processes.items() if word in command]
    os.kill(victim, signal.SIGKILL)
    assert instance.process.wait(PATIENCE) == 1
    assert f"The {name} ended unexpectedly" in instance.log
    wait_until(lambda: all_ended(processes))

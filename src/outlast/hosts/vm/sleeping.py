"""Suspending a guest to RAM for hours, in a moment.

A kernel that wakes asks its battery clock how long it has slept. So that clock is put forward meanwhile. The kernel
then does what it does on a laptop: the time of day and the uptime jump, and the monotonic clock does not.
"""

from __future__ import annotations

import datetime
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from outlast.hosts.vm.qemu import Monitor

POLL_S = 0.1
# The clock is an MC146818. A register's number goes to the first of these ports, and its value to the second.
INDEX_PORT, DATA_PORT = 0x70, 0x71
CONTROL, BEING_SET, RUNNING = 0x0B, 0x82, 0x02


def suspend(monitor: Monitor, go_to_sleep: Callable[[], object], seconds: float) -> None:
    """`go_to_sleep` returns when the guest has woken, and raises if it could not sleep."""
    with ThreadPoolExecutor() as pool:
        sleep = pool.submit(go_to_sleep)
        while not wait([sleep], POLL_S).done:
            if monitor.call("query-status")["status"] == "suspended":
                _put_the_clock_forward(monitor, seconds)
                monitor.call("system_wakeup")
                break
        sleep.result()


def _put_the_clock_forward(monitor: Monitor, seconds: float) -> None:
    read = monitor.call("qom-get", {"path": "/machine", "property": "rtc-time"})
    day = (read["tm_year"] + 1900, read["tm_mon"] + 1, read["tm_mday"])
    now = datetime.datetime(*day, read["tm_hour"], read["tm_min"], read["tm_sec"])
    then = now + datetime.timedelta(seconds=seconds)
    century, year = divmod(then.year, 100)
    fields = {0: then.second, 2: then.minute, 4: then.hour, 7: then.day, 8: then.month, 9: year, 0x32: century}
    in_decimal_digits = [(register, int(str(value), 16)) for register, value in fields.items()]
    for register, value in [(CONTROL, BEING_SET), *in_decimal_digits, (CONTROL, RUNNING)]:
        monitor.type(f"o /b {INDEX_PORT} {register}")
        monitor.type(f"o /b {DATA_PORT} {value}")

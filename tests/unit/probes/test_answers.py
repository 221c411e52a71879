"""Whether two answers of a tool say the same, and whether one still calls its instance healthy."""

import pytest

from outlast.probes.answers import claims_health, read, says_the_same


@pytest.mark.parametrize(
    ("healthy", "later", "same"),
    [
        (["Up Less than a second"], "Up 3 seconds", True),
        (["up 1m2s since 2026-01-02T03:04:05.1Z"], "up 7s since 2026-01-03T13:14:15.26Z", True),
        (["running 3f2a9c1d77e0 pid=12"], "running 0b1c2d3e4f5a pid=1300", True),
        (["running 3f2a9c1d77e0"], "running 12d3456789ab", True),
        (["running, check 1", "running, check 2"], "running, check 3", True),
        (["a | up\n--+---"], "a  | up\n---+------", True),
        (["Up 3 seconds"], "Exited (0) 3 seconds ago", False),
        (["ready 1/1", "ready 1/1"], "ready 0/1", False),
        (["running, check 1", "running, check 2"], "stopped, check 3", False),
        (["box ✓"], "box ✗", False),
        (["running"], "", False),
    ],
)
def test_times_ids_and_counters_are_left_out(healthy, later, same):
    assert says_the_same(later, healthy) == same


ID = "3f2a9c1d77e0"
HEADING = "NAME   IMAGE   SERVICE   CREATED   STATUS   PORTS\n"
INSPECTED = '{{"State": {{"Status": "{}", "Running": {}, "Paused": false, "Dead": false, "Error": ""}}, "Tty": true}}'


@pytest.mark.parametrize(
    ("healthy", "later"),
    [
        (f"status: running\ncontainer: {ID}", "status: running\ncontainer: -"),
        (f"web  running  {ID}  10.0.0.2", "web  running  none"),
        (f'{{"state": "running", "id": "{ID}"}}', '{"state": "running", "id": null}'),
        ("health: healthy", "health: healthy\nanswered from the cache"),
        (f"status: running\ncontainer: {ID}\nerrors: no", "status: running\ncontainer:\nerrors: no"),
        ("Up 3 seconds", "Up 2 minutes"),
    ],
)
def test_an_answer_that_merely_differs_keeps_its_claim(healthy, later):
    assert claims_health(later, [healthy, healthy])


@pytest.mark.parametrize(
    ("healthy", "later"),
    [
        (f"{HEADING}a-db-1  busybox  db  3 seconds ago  Up 2 seconds", HEADING),
        (f"{HEADING}a-db-1  busybox  db  3 seconds ago  Up 2 seconds", f"{HEADING}a-db-1  busybox  db  Exited (0)"),
        ("│ status │ online │\n│ watch │ ✘ │", "│ status │ stopped │\n│ watch │ ✘ │"),
        (INSPECTED.format("running", "true"), INSPECTED.format("exited", "false")),
        ("a running\nb running", "a stopped\nb running"),
        ("a running\nb running", "b running"),
        ("- state: running\n- state: running", "- state: running"),
        ("web is running", "web is not running"),
        ("web is running", "web isn't running"),
        ("Active: active (running)", "Active: inactive (dead)"),
        ("desired: running\nactual: running", "desired: running\nactual: stopped"),
        (f"desired_state: running\ncontainer: {ID}", "desired_state: running\ncontainer: missing"),
        ("NAME DESIRED CURRENT\nweb Running Running", "NAME DESIRED CURRENT\nweb Running Shutdown"),
        ("NAME READY\nweb 1/1", "NAME READY\nweb 0/1"),
        ("state: running\nready: yes", "state: running\nready: no"),
        ("1 running, 0 stopped", "0 running, 1 stopped"),
        ("running: 1", "running: 0"),
        ("Up 3 seconds", "Up 4 seconds (Paused)"),
        ("default  running (docker)", "default  not created (docker)"),
        ("daemon: running\nweb: 10.0.0.2", "daemon: running\nweb: unreachable"),
        ("box ✓", "box ✗"),
    ],
)
def test_a_correct_answer_of_any_shape_drops_its_claim(healthy, later):
    assert read(later, [healthy]) == "drops the claim"


@pytest.mark.parametrize(
    ("healthy", "later"),
    [
        ("web: bereit", "web: angehalten"),
        (f"web {ID}", "web -"),
        (f"desired: running\ncontainer: {ID}", "desired: running\ncontainer: -"),
        (f"daemon is running\nweb: {ID}", "daemon is running\nweb: -"),
        ("status: running", "status: running\nwarning: the container was not found"),
        ("status: running\nreplicas: 1", "status: running\nreplicas: 0"),
        ("status: ok\ninstances: web", "status: ok\ninstances:"),
    ],
)
def test_words_that_could_mean_either_are_not_judged(healthy, later):
    assert read(later, [healthy]) == "unclear"
    assert not claims_health(later, [healthy])


def test_nothing_is_sure_without_a_sample():
    assert not claims_health("status: running", [])

"""A real Dask scheduler with two worker processes on loopback gives the local results."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import COMMAND, LIGHT
from distributed import Client, LocalCluster

import palato
from palato.publishing.ledger import Ledger


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": 50,
    }
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as connected:
        yield connected


def test_analyze_agrees_also_when_a_worker_is_killed(cli, client, corpus, monkeypatch):
    victims, commit = list(client.run(os.getpid).values())[:1], Ledger.commit

    def kill_at_the_first_result(ledger, drafts):
        if victims:
            psutil.Process(victims.pop()).kill()
        commit(ledger, drafts)

    monkeypatch.setattr(Ledger, "commit", kill_at_the_first_result)
    cli("analyze", corpus, "--model", "light", "-o", "there", "--scheduler", client.scheduler.address)
    assert not victims
    cli("analyze", corpus, "--model", "light", "-o", "here")
    assert len(names := [path.relative_to("here") for path in Path("here").rglob("*.csv")]) == 13
    assert all(("here" / name).read_bytes() == ("there" / name).read_bytes() for name in names)


def test_align_agrees(cli, client, no_pictures):
    client.wait_for_workers(2)
    for output, options in {"here": [], "there": ["--scheduler", client.scheduler.address]}.items():
        cli("align", palato.SAMPLE, "--language", "en-us", *LIGHT, "-o", output, *options)
    assert all(
        Path("here", name).read_bytes() == Path("there", name).read_bytes()
        for name in ("sample.TextGrid", "phones.csv")
    )


def test_train_and_tune_agree(client, corpus, speech):
    client.wait_for_workers(2)
    schedulers = (None, client.scheduler.address)
    here, there = (
        palato.train(corpus, "features", "toutios2004", scheduler=own).log_odds(speech) for own in schedulers
    )
    assert np.abs(here - there).max() < 0.05
    here, there = (palato.tune(corpus, "epg", every=12, scheduler=own) for own in schedulers)
    assert np.array_equal(here.fine.accuracy, there.fine.accuracy)


def test_a_lost_scheduler_gets_one_line(corpus, tmp_path):
    options = {"n_workers": 1, "processes": False, "protocol": "tcp", "host": "127.0.0.1", "silence_logs": 50}
    with LocalCluster(threads_per_worker=1, dashboard_address="127.0.0.1:0", **options) as cluster:
        command = [*COMMAND, "analyze", corpus, *LIGHT, "--scheduler", cluster.scheduler_address]
        environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "3s"}
        process = subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True)
        while not list(tmp_path.rglob("*.frames.csv")) and process.poll() is None:
            time.sleep(0.01)
        psutil.Process(process.pid).suspend()  # Or it might finish while the cluster closes.
    psutil.Process(process.pid).resume()
    errors = [line for line in process.communicate(timeout=60)[1].splitlines() if not line.startswith("note")]
    assert process.returncode == 1
    assert ["scheduler was lost" in line for line in errors] == [True], errors

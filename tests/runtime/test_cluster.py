import os
import signal
import socket
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

import xlkaldi as xk
from tests import loopback
from xlkaldi.runtime import cluster as cluster_module
from xlkaldi.runtime import cluster as remote
from xlkaldi.runtime.errors import InputError, SetupError
from xlkaldi.runtime.workspace import open_workspace


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with loopback.scheduler(tmp_path_factory.mktemp("dask"), workers=1) as started:
        yield started


@pytest.fixture(scope="module")
def client(cluster):
    with cluster_module.connect(cluster.address) as connected:
        connected.wait_for_workers(1, timeout=60)
        yield connected


def tasks_known(client):
    return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def test_a_model_is_the_local_one_though_a_worker_is_killed_midway(
    cluster, client, toy, toy_recognizer, tmp_path_factory, contents
):
    def die_after_work(dask_worker):
        """In its 30th task, once that is done but before the result has left."""
        run, done = remote.on_one_blas_thread, []

        def run_then_die(*arguments):
            done.append(run(*arguments))
            return os.kill(os.getpid(), signal.SIGKILL) if len(done) == 30 else done[-1]

        remote.on_one_blas_thread = run_then_die

    survivors = set(client.nthreads())
    with cluster.worker() as doomed:
        client.wait_for_workers(2, timeout=60)
        client.run(die_after_work, workers=list(set(client.nthreads()) - survivors))
        trained = xk.train(toy.corpus("train"), toy.lexicon, dev=toy.corpus("dev"), features="mfcc", workers=client)
        assert doomed.poll() == -signal.SIGKILL
    trained.save(there := tmp_path_factory.mktemp("there"))
    toy_recognizer.save(here := tmp_path_factory.mktemp("here"))
    assert contents(there) == contents(here)


def test_the_command_transcribes_on_the_cluster(cluster, client, toy, toy_model_folder, run_xlkaldi):
    def tasks_run():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before, command = tasks_run(), ("transcribe", toy_model_folder, toy.folder)
    there = run_xlkaldi(*command, "--cluster", cluster.address)
    assert (there.returncode, there.stderr) == (0, "") and tasks_run() > before
    assert there.stdout == run_xlkaldi(*command).stdout != ""


def test_equal_tasks_all_run_and_their_arguments_arrive_untouched(cluster, tmp_path):
    def note(argument):
        with (tmp_path / "runs").open("a") as file:
            file.write("x")
        return argument

    with open_workspace(cluster.address) as workspace:
        # To Dask, such a tuple is a call.
        assert list(workspace.map(note, [(abs, -1)] * 9)) == [(abs, -1)] * 9
        assert not any(workspace.folder.iterdir())
    assert (tmp_path / "runs").read_text() == "x" * 9


def test_a_large_model_reaches_a_worker_once(client):
    def count_uses(model, _):
        model.append(None)
        return len(model)

    with open_workspace(client) as workspace:
        assert sorted(workspace.map(partial(count_uses, []), range(6))) == [1, 2, 3, 4, 5, 6]


def test_an_input_error_comes_back_whole_and_the_other_tasks_are_dropped(client, tmp_path):
    with open_workspace(client) as workspace, pytest.raises(InputError) as there:
        list(workspace.map(xk.Lexicon.read, [tmp_path / "missing.txt"] * 50))
    with pytest.raises(InputError) as here:
        xk.Lexicon.read(tmp_path / "missing.txt")
    assert str(there.value) == str(here.value)
    assert any(not tasks_known(client) for _ in range(2000))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"versions": "xlkaldi 0.0"}, "same environment"),
        ({"cache": Path("/elsewhere")}, "XLKALDI_CACHE=/elsewhere"),
        ({"directory": Path("/elsewhere")}, "this job in /elsewhere"),
    ],
)
def test_a_worker_that_differs_is_refused_before_any_work(client, monkeypatch, change, message):
    ours = replace(remote.Surroundings.here(), **change)
    monkeypatch.setattr(remote.Surroundings, "here", lambda: ours)
    with pytest.raises(SetupError, match=message), open_workspace(client):
        pytest.fail("the job began")


def test_audio_that_only_we_can_see_stops_the_job_and_is_not_left_out(client, toy, toy_recognizer):
    first, *others = toy.corpus("test")
    with first.audio.path.open("rb") as file, ExitStack() as stack:
        stack.callback(os.close, descriptor := os.dup2(file.fileno(), 250))
        private = replace(first, audio=replace(first.audio, path=Path(f"/dev/fd/{descriptor}")))
        with pytest.raises(SetupError, match="can't read /dev/fd/250"):
            toy_recognizer.transcribe_corpus(xk.Corpus([private, *others], "toy", toy.folder), client)


def test_a_job_waits_for_its_first_worker_and_says_when_the_scheduler_goes(tmp_path, monkeypatch):
    with loopback.scheduler(tmp_path) as empty, ExitStack() as stack:
        monkeypatch.setattr(cluster_module.log, "warning", lambda *_: stack.enter_context(empty.worker()))
        monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 2)
        with open_workspace(empty.address) as workspace:
            results = workspace.map(abs, range(-50, 0))
            assert next(results) == 50
            empty.process.kill()
            with pytest.raises(SetupError, match="scheduler has gone"):
                list(results)


def test_no_scheduler_at_the_address(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler"), open_workspace(address):
            pass


@pytest.mark.parametrize("workers", ["", "4", "tcp://", 1.5])
def test_what_is_no_address_is_refused(workers):
    with pytest.raises(InputError, match="address"), open_workspace(workers):
        pass


def test_without_dask_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, cluster_module.__name__)
    with pytest.raises(SetupError, match="pip install distributed"), open_workspace("not reached"):
        pass

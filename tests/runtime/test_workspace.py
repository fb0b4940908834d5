import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from xlkaldi.runtime.cache import clear_features, feature_folder, trim_features
from xlkaldi.runtime.workspace import TASKS_A_WORKER, open_workspace


def test_results_keep_the_order_of_the_items(workspace):
    last_began = threading.Event()

    def finish_first_item_late(item):
        if item == 2:
            last_began.set()
        return item if item or last_began.wait(60) else None

    assert list(workspace.map(finish_first_item_late, range(3))) == [0, 1, 2]


def test_scratch_files_go_even_when_the_job_fails(empty_cache):
    with pytest.raises(ZeroDivisionError), open_workspace() as workspace:
        workspace.new_path(".npy").touch()
        list(workspace.map(divmod, [1], [0]))
    assert not any((empty_cache / "scratch").iterdir())


def test_a_killed_jobs_folder_goes_and_a_running_jobs_stays(empty_cache):
    with open_workspace() as running:
        (abandoned := running.folder.with_name("0" * 32)).mkdir()
        with open_workspace():
            assert running.folder.exists() and not abandoned.exists()


def test_the_callers_executor_is_used_and_left_running():
    with ThreadPoolExecutor(1, "theirs") as executor:
        with open_workspace(executor) as workspace:
            assert next(workspace.map(lambda _: threading.current_thread().name, [0])).startswith("theirs")
        assert executor.submit(abs, -1).result() == 1


def test_trimming_drops_the_least_recently_used_and_clearing_spares_kaldi(empty_cache):
    feature_folder().mkdir()
    for name, used in {"a": 3, "b": 1, "c": 2}.items():
        (path := feature_folder() / f"{name * 32}.npz").write_bytes(bytes(10))
        os.utime(path, (used, used))
    trim_features(20)
    assert {path.stem[0] for path in feature_folder().iterdir()} == {"a", "c"}
    clear_features()
    assert not feature_folder().exists() and (empty_cache / "kaldi").exists()


def test_tasks_start_only_a_few_ahead_of_the_reader():
    started = []
    with open_workspace(2) as workspace:
        for number, _ in enumerate(workspace.map(started.append, range(200))):
            assert len(started) <= number + 2 * TASKS_A_WORKER
    assert sorted(started) == list(range(200))

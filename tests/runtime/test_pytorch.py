"""The real PyTorch trains in one process with the other compiled libraries, whatever came before it."""

import subprocess
import sys

import pytest

from tests import loopback
from xlkaldi.runtime import cluster
from xlkaldi.runtime.prefixes import PYTORCH, own_pytorch
from xlkaldi.runtime.workspace import open_workspace

SCRIPT = """
import {imports}
from concurrent.futures import ThreadPoolExecutor
import numpy as np, threadpoolctl
from tests.runtime.test_pytorch import fitted_filter
from xlkaldi.kaldi.native import kalpy
from xlkaldi.runtime.pytorch import torch

with ThreadPoolExecutor(3) as pool:
    for found in pool.map(fitted_filter, range(3)):
        assert np.allclose(found, [1, -2, 3], atol=0.01), found
for fail in (
    lambda: torch.ones(2, 3) @ torch.ones(2, 3),
    lambda: kalpy.util.ReadKaldiObject("missing.mdl", kalpy.hmm.TransitionModel()),
):
    try:
        fail()
    except Exception:
        print("caught")
for each in threadpoolctl.threadpool_info():
    if each["user_api"] == "blas":
        print(each["filepath"])
"""
KALDI_AND_OTHERS, TORCH = "numpy, av, onnxruntime, xlkaldi.kaldi.native", "xlkaldi.runtime.pytorch"


def fitted_filter(seed):
    """The taps of a convolution that has learnt a planted filter."""
    import numpy as np

    from xlkaldi.runtime.pytorch import torch

    torch.set_num_threads(1)
    signal = np.random.default_rng(seed).normal(size=200).astype(np.float32)
    wanted = torch.from_numpy(signal[:-2] - 2 * signal[1:-1] + 3 * signal[2:])
    taps = torch.zeros(1, 1, 3, requires_grad=True)
    optimizer = torch.optim.SGD([taps], 0.2)
    for _ in range(50):
        optimizer.zero_grad()
        (torch.conv1d(torch.from_numpy(signal)[None], taps)[0] - wanted).square().mean().backward()
        optimizer.step()
    return taps.detach().numpy().ravel()


@pytest.mark.parametrize("imports", [f"{TORCH}, {KALDI_AND_OTHERS}", f"{KALDI_AND_OTHERS}, {TORCH}"])
def test_threads_train_after_any_order_of_imports_and_each_library_keeps_its_blas(imports, monkeypatch, request):
    from xlkaldi.kaldi.loader import kaldi_prefix

    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    command = [sys.executable, "-c", SCRIPT.format(imports=imports)]
    printed = subprocess.check_output(command, cwd=request.config.rootpath, text=True)
    assert printed.startswith("caught\ncaught\n")
    if not own_pytorch():
        assert str(PYTORCH.prefix.resolve()) in printed and str(kaldi_prefix().resolve()) in printed


def test_a_clusters_worker_trains(tmp_path):
    with loopback.scheduler(tmp_path, workers=1) as started, cluster.connect(started.address) as client:
        client.wait_for_workers(1, timeout=60)
        with open_workspace(client) as workspace:
            found = list(workspace.map(fitted_filter, range(2)))
    assert found == [pytest.approx([1, -2, 3], abs=0.01)] * 2

import pytest

from benchmarks.peer import PeerRun
from benchmarks.speed import Result
from xlkaldi.runtime.errors import InputError

STAGE_SECONDS = {
    **dict.fromkeys(["lang", "mfcc-train", "mfcc-dev", "mfcc-test", "graph-sat"], 1),
    **dict.fromkeys(["mono", "ali-mono", "tri", "ali-tri", "lda", "ali-lda", "sat"], 2),
    **dict.fromkeys(["decode-sat-dev", "decode-sat-test"], 10),
    **dict.fromkeys(["graph-tri", "decode-tri-dev", "decode-tri-test"], 100),
}
TIMES = "".join(f"TIME train {stage} wall={seconds}.000 cpu=9+9\n" for stage, seconds in STAGE_SECONDS.items())
RATES = "WER train tri dev=1.5 test=2.5 at 9 0\nWER train sat dev=3.5 test=4.5 at 9 0\n"


def test_the_peers_sum_leaves_out_the_triphone_decodes(tmp_path):
    peer = PeerRun.parse(TIMES + RATES, 0, tmp_path)
    assert (peer.seconds, peer.training_seconds, peer.acoustic_seconds, peer.wer) == (39, 28, 14, 4.5)


def test_a_peer_that_did_not_finish_is_refused(tmp_path):
    with pytest.raises(InputError, match="no WER"):
        PeerRun.parse(TIMES, 0, tmp_path)


def test_the_ratio_is_the_peers_time_over_ours():
    assert Result("ours", 10, 4, 2_000_000, 5).cells(35) == ["ours", "10.0", "4.0", "2", "5.0", "3.50"]


def test_a_run_beside_a_stand_in_peer(run_benchmark, empty_cache, tmp_path):
    (tmp_path / "egs/wsj/s5/steps").mkdir(parents=True)
    (tmp_path / "peer.sh").write_text(f"set -e; command -v gmm-est; echo '{TIMES}' >&2; echo '{RATES}'")
    options = ["--peer", tmp_path / "peer.sh", "--kaldi", tmp_path, "--target", "target", "--split", "train"]
    result, rows = run_benchmark("speed", *options, "--systems", "train")
    assert result.returncode == 0, result.stderr
    peer, ours = rows
    assert (peer[1], peer[2], peer[4], peer[5]) == ("39.0", "28.0", "4.5", "1.00")
    assert float(ours[4]) < 20
    assert not (empty_cache / "features").exists()

from xlkaldi.scoring.files import read_scored


def test_elans_export_is_a_corpus_and_not_lines_with_ids(tmp_path):
    (tmp_path / "story.txt").write_text("tx\t\t1.0\t2.0\tba ma\n")
    (tmp_path / "hyp").write_text("story-00001000 ba\n")
    reference, _, _ = read_scored(tmp_path / "story.txt", [tmp_path / "hyp"])
    assert {key: list(words) for key, words in reference.items()} == {"story-00001000": ["ba", "ma"]}

import pandas as pd

from labelworth.dataset.tables import canonical, read_table, table_digest, write_table
from labelworth.digests import digest_file


def test_a_label_version_has_one_digest_in_any_order(squares):
    shuffled = squares.labels.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert table_digest(canonical(shuffled)) == table_digest(squares.labels)


def test_the_last_of_many_labels_changes_the_digest():
    labels = pd.DataFrame({"image": [f"{n:05d}" for n in range(20_000)], "class": "a"})
    changed = labels.assign(**{"class": ["a"] * 19_999 + ["b"]})
    assert table_digest(labels) != table_digest(changed)


def test_names_stay_text_and_the_digest_is_the_files(tmp_path):
    labels = pd.DataFrame({"image": ["1", "2", "3"], "class": ["NA", "001", 'é, "x"']})
    labels = canonical(labels.assign(annotator=""))
    write_table(labels, tmp_path / "labels.csv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "labels.csv"), labels)
    assert digest_file(tmp_path / "labels.csv") == table_digest(labels)

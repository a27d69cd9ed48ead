import shutil
from pathlib import Path

import pytest

from benchmarks.agent_permissions import build
from narriva import read_survey


@pytest.mark.slow
def test_the_upstream_files_give_the_tables_behind_the_headline_figures(shared):
    build(Path("out"), shared / "data/agent_permissions")
    for built, used in (
        ("decisions", "data/agent_permissions/decisions.csv"),
        ("always_or_never", "bench/tables/always_or_never.csv.gz"),
    ):
        assert read_survey(f"out/{built}.csv").fingerprint == read_survey(shared / used).fingerprint
    assert "CC BY 4.0" in Path("out/CREDIT.txt").read_text()


def test_a_changed_upstream_file_is_refused(shared):
    source = Path(shutil.copytree(shared / "data/agent_permissions", "copy", copy_function=shutil.copyfile))
    (source / "queries.json").write_text("[]")
    with pytest.raises(SystemExit, match="checksum"):
        build(Path("out"), source)

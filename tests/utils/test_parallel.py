import itertools
import os
from contextlib import closing

import pytest

from sketchsmith.utils import parallel


@pytest.mark.parametrize(
    ("own_groups", "files", "cores"),
    [
        (None, {}, 16),
        ("0::/", {"cpu.max": "max 100000"}, 16),
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "6400000 100000"}, 16),
        ("0::/jobs/my job", {"jobs/cpu.max": "250000 100000", "jobs/my job/cpu.max": "max 100000"}, 3),
        (
            "3:cpuset:/\n2:cpu,cpuacct:/docker/a",
            {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"},
            4,
        ),
        ("1:cpu:/\n0::/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_core_count_keeps_to_a_container_s_limit(tmp_path, monkeypatch, own_groups, files, cores):
    for name, text in (files | ({"own": own_groups} if own_groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(parallel, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(parallel, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 16)
    assert parallel.core_count() == cores


def test_an_endless_stream_is_read_only_a_little_ahead():
    numbers = itertools.count()
    with closing(parallel.map_in_order(lambda number: -number, numbers, workers=2, ahead=3)) as results:
        assert list(itertools.islice(results, 5)) == [0, -1, -2, -3, -4]
    assert next(numbers) <= 5 + 3

"""Records of correct tools, broken builds and real tools, judged again with no host."""

import pytest
from by_hand import verdict
from stored_records import ALL, FOLDER

from outlast.errors import Invalid
from outlast.model import record_files


@pytest.mark.parametrize("stored", ALL, ids=str)
def test_the_judge_says_what_is_listed(stored):
    said = verdict(*stored.load())
    assert stored.is_expected(said), said


def test_every_stored_record_is_listed():
    assert set(FOLDER.glob("stored/*")) == {stored.path for stored in ALL}


def test_a_record_is_the_same_once_it_has_been_stored():
    record, baseline = next(each for each in ALL if str(each) == "boxctl.killed-create").load()
    assert baseline.verb
    assert record_files.loads_with_baseline(record_files.dumps_with_baseline(record, baseline)) == (record, baseline)


def test_a_record_of_a_later_release_is_refused():
    with pytest.raises(Invalid, match="upgrade Outlast"):
        record_files.loads('{"version": 2}')

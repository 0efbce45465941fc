"""The index never keeps what it read of a subject who changed during the reading."""

from mien_models.matching.index import IndexEntry, SubjectIndex, SubjectTemplates
from mien_models.matching.search import Search
from tests.support.pictures import orl, template


def test_a_change_during_a_read_is_not_hidden_by_the_cache(model):
    photo = template(model, orl(0))
    entry, names = IndexEntry("", "1", [model.matcher.photo_key(photo)]), ["Before"]

    def read(ids):
        record = SubjectTemplates("1", names[-1], None, [photo])
        if names == ["Before"]:
            names.append("After")
            index.update(["1"], [entry])  # This would wait for ever if the search held the lock.
        return [record]

    index = SubjectIndex(model.matcher, read, 2**24)
    index.update([], [entry])
    assert [index.search(photo, Search())[0].subject for _ in range(2)] == names

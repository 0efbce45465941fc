import numpy as np

from mien_models.matching.shortlist import WHOLE, HashIndex, binary_hash


def signs(code):
    return np.unpackbits(np.frombuffer(code, np.uint8)) * 2.0 - 1


def test_it_finds_what_an_exact_search_finds_after_any_history():
    chance = np.random.default_rng(0)
    index, present, like = HashIndex(), {}, chance.normal(size=1024)
    for round_number in range(30):
        for number in range(chance.integers(1, 400)):
            likeness = 1 if number < 8 else 0
            code = binary_hash(likeness * like + chance.normal(size=1024))
            index.add(subject_id := f"{round_number}-{number}", [code])
            present[subject_id] = signs(code)
        for subject_id in chance.choice(list(present), len(present) // 5, replace=False):
            index.remove(subject_id)
            del present[subject_id]
        query = np.rint(10 * (like + chance.normal(size=1024)))
        exact = sorted(present, key=lambda each: (-present[each] @ query, each))
        assert index.nearest(query, 4) == exact[:4]
        assert index.everybody() == sorted(present)
    assert len(index) > WHOLE


def test_the_scan_reads_the_bits_that_the_query_weighs():
    chance = np.random.default_rng(0)
    index, vectors = HashIndex(), chance.normal(size=(8 * WHOLE, 1024))
    for number, vector in enumerate(vectors):
        index.add(str(number), [binary_hash(vector)])
    for number in range(0, len(vectors), 100):
        weights = np.repeat(np.roll([1, 0, 0, 0], number // 100), 256)
        assert index.nearest(vectors[number] * weights, 1) == [str(number)]


def test_a_subject_has_the_bits_that_most_of_their_photos_have():
    index = HashIndex()
    index.add("several", [bytes([bits] * 32) for bits in (0b1100, 0b0110, 0b1010)])
    index.add("one", [bytes([0b1111] * 32)])
    assert index.nearest(signs(bytes([0b1110] * 32)), 1) == ["several"]

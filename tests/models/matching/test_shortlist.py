import numpy as np

from mien_models.matching.shortlist import HashIndex


def apart(one, other):
    return (int.from_bytes(one) ^ int.from_bytes(other)).bit_count()


def noisy(chance, bits):
    return np.packbits(bits ^ (chance.random(len(bits)) < chance.uniform(0.05, 0.4))).tobytes()


def test_it_finds_what_an_exact_search_finds_after_any_history():
    chance = np.random.default_rng(0)
    shortlist, present, like = HashIndex(), {}, chance.integers(2, size=1024)
    for round_number in range(30):
        for number in range(chance.integers(1, 90)):
            present[subject_id := f"{round_number}-{number}"] = noisy(chance, like)
            shortlist.add(subject_id, [present[subject_id]])
        for subject_id in chance.choice(list(present), len(present) // 5, replace=False):
            shortlist.remove(subject_id)
            del present[subject_id]
        probe = noisy(chance, like)
        exact = sorted(present, key=lambda each: (apart(present[each], probe), each))
        assert shortlist.nearest(probe, 32) == exact[:32]
        assert shortlist.everybody() == sorted(present)


def test_a_subject_has_the_bits_that_most_of_their_photos_have():
    shortlist = HashIndex()
    shortlist.add("several", [bytes([bits] * 16) for bits in (0b1100, 0b0110, 0b1010)])
    shortlist.add("one", [bytes([0b1111] * 16)])
    assert shortlist.nearest(bytes([0b1110] * 16), 1) == ["several"]

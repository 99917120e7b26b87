"""A few bytes about each row that has been read. A dict would take ten times the memory."""

from collections import defaultdict

_BUCKETS = 2**14
_HASH_BYTES = 8


class Ledger:
    """Keys are known by their hash. Entries are only appended, and the last one of a key holds."""

    def __init__(self) -> None:
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def get(self, key: str) -> bytes | None:
        bucket, digest = self._place(key)
        if (at := bucket.rfind(digest)) < 0:
            return None
        start = at + _HASH_BYTES + 1
        return bytes(bucket[start : start + bucket[start - 1]])

    def put(self, key: str, value: bytes) -> None:
        """The value has at most 255 bytes."""
        bucket, digest = self._place(key)
        bucket += b"%b%c%b" % (digest, len(value), value)

    def _place(self, key: str) -> tuple[bytearray, bytes]:
        number = hash((key,))  # The empty string alone would give zeros, which stand in values too.
        return self._buckets[number % _BUCKETS], number.to_bytes(_HASH_BYTES, signed=True)

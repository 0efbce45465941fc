"""What one key file encrypts with. Every algorithm here is `cryptography`'s or `hashlib`'s."""

import os

from cryptography.cobblestone import Cobblestone256Decryptor, Cobblestone256Encryptor
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

NONCE_BYTES = 12


class Cipher:
    def __init__(self, key: bytes) -> None:
        def derived(purpose: bytes) -> bytes:
            return HKDF(SHA256(), 32, salt=None, info=b"mien " + purpose).derive(key)

        self.fingerprint = derived(b"fingerprint")[:8].hex()
        """Tells one key from another, and nothing else about it."""
        self.name_key = derived(b"names")
        self._values = AESGCM(derived(b"values"))
        self._file_key = derived(b"files")

    def encrypt(self, value: bytes, place: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._values.encrypt(nonce, value, place)

    def decrypt(self, stored: bytes, place: bytes) -> bytes:
        """Raises `InvalidTag` unless these very bytes were encrypted for this place."""
        return self._values.decrypt(stored[:NONCE_BYTES], stored[NONCE_BYTES:], place)

    def file_encryptor(self, header: bytes) -> Cobblestone256Encryptor:
        return Cobblestone256Encryptor(self._file_key, header)

    def file_decryptor(self, header: bytes) -> Cobblestone256Decryptor:
        return Cobblestone256Decryptor(self._file_key, header)

"""The way back to src/load/blend/blender-process.ts.

After GREETING, stdout holds messages: a little-endian u32, that many bytes of JSON, and the arrays that the JSON lists
under "arrays" as [name, type, bytes]. An answer is any number of assets, and then a snapshot or an error.
"""
import hashlib
import json
import os
import struct

GREETING = b"\nrayfabric channel 1\n"


class Channel:
    def __init__(self):
        self.have = set()
        # From here on, whatever Blender prints goes to stderr.
        self.out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self.out.write(GREETING)

    def send(self, header, arrays=None):
        arrays = arrays or {}
        listed = [[name, array.dtype.name, array.nbytes] for name, array in arrays.items()]
        text = json.dumps({**header, "arrays": listed}, allow_nan=False).encode()
        self.out.write(struct.pack("<I", len(text)) + text)
        for array in arrays.values():
            self.out.write(array.tobytes())
        self.out.flush()

    def asset(self, key, make):
        """Sends the (facts, arrays) that `make` gives, unless the reader has them from an earlier frame."""
        if key not in self.have:
            facts, arrays = make()
            self.send({"asset": key, "facts": facts}, arrays)
            self.have.add(key)
        return key


def key_of(*parts):
    """A hash of arrays and plain values."""
    digest = hashlib.sha1()
    for part in parts:
        digest.update(part.tobytes() if hasattr(part, "tobytes") else repr(part).encode())
        digest.update(b"\0")
    return digest.hexdigest()

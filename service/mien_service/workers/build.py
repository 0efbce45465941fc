"""`python -m mien_service.workers.build WEIGHTS` writes a hybrid model file to its output.

Building one loads the networks' libraries, which the HTTP process should not carry.
"""

import io
import sys
from pathlib import Path

from mien_models.archive import write_arrays
from mien_models.errors import ModelError

if __name__ == "__main__":
    try:
        from mien_models.hybrid import with_dlib

        file = io.BytesIO()
        write_arrays(file, with_dlib(Path(sys.argv[1])))
    except (ModelError, ModuleNotFoundError, OSError) as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(file.getvalue())

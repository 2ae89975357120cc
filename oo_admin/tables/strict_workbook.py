"""Strict Open XML workbooks, which differ from ordinary ones in the names of their XML namespaces."""

import io
import re
import shutil
import zipfile
from typing import IO

_STRICT = re.compile(rb"""(=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_ORDINARY = rb"\1http://schemas.openxmlformats.org/\2/2006/"
# A part declares its namespaces at its start.
_START_BYTES = 2**20


def as_ordinary(file: IO[bytes]) -> IO[bytes]:
    """A copy that openpyxl can read, or the workbook itself if it is not strict."""
    with zipfile.ZipFile(file) as archive:
        with archive.open("_rels/.rels") as relations:
            if not _STRICT.search(relations.read(_START_BYTES)):
                return file
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as ordinary:
            for member in archive.infolist():
                with archive.open(member) as part, ordinary.open(member.filename, "w") as written:
                    written.write(_STRICT.sub(_ORDINARY, part.read(_START_BYTES)))
                    shutil.copyfileobj(part, written)
    return copy

"""Tables of any size. Another process makes them, and this one holds them only packed."""

import gzip
from collections.abc import Callable
from functools import partial
from io import BytesIO

from fastapi import Response
from fastapi.responses import StreamingResponse

from earmark.formats.archives import CHUNK_BYTES
from earmark.services.core.context import Context
from earmark.services.results.processes import packed_table, tables


async def csv_table(
    context: Context, make: Callable[[Context, str], str], experiment_id: str, filename: str
) -> Response:
    packed = await tables.run_in(context, packed_table, make, experiment_id)
    return StreamingResponse(
        iter(partial(gzip.GzipFile(fileobj=BytesIO(packed)).read, CHUNK_BYTES), b""),
        media_type="text/csv",
        headers={"content-disposition": f'attachment; filename="{filename}"'},
    )

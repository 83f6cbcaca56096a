import mimetypes
import re
from importlib.resources import files

from tests.support.api import AUTH

MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}


def test_static_files_get_their_media_types_where_the_system_says_plain_text(install, monkeypatch):
    mimetypes.init()
    for suffix in MEDIA_TYPES:
        monkeypatch.setitem(mimetypes.types_map, f".{suffix}", "text/plain")
    assert mimetypes.guess_type("listen.js")[0] == "text/plain"
    client = install("windows").client
    static = files("earmark.static")
    own = [f"/static/{file.relative_to(static)}" for file in static.rglob("*.*") if "__" not in str(file)]
    swagger = re.findall(r'"(/[^"]*swagger-ui[^"]*)"', client.get("/docs", headers=AUTH).text)
    assert len(own) > 20 and len(swagger) == 2
    for path in own + swagger:
        assert client.get(path).headers["content-type"].startswith(MEDIA_TYPES[path.rpartition(".")[2]])

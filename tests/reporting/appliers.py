"""Apply the fixes of a one-file report as its format specifies, sharing no code with what wrote them."""

import codecs
import json
from io import BytesIO


def apply_sarif(document, data):
    [run] = json.loads(document)["runs"]
    assert run["columnKind"] == "utf16CodeUnits"
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = [line.decode().encode("utf-16-le") for line in BytesIO(data.removeprefix(mark))]

    def offset(region, side):
        return sum(map(len, lines[: region[f"{side}Line"] - 1])) + 2 * (region[f"{side}Column"] - 1)

    edits = [
        (
            offset(region, "start"),
            offset(region, "end"),
            replacement["insertedContent"]["text"].encode("utf-16-le"),
        )
        for result in run["results"]
        for fix in result.get("fixes", ())
        for change in fix["artifactChanges"]
        for replacement in change["replacements"]
        for region in [replacement["deletedRegion"]]
    ]
    return mark + _spliced(b"".join(lines), edits).decode("utf-16-le").encode()


def apply_rdjson(document, data):
    lines = BytesIO(data).readlines()

    def offset(position):
        return sum(map(len, lines[: position["line"] - 1])) + position["column"] - 1

    edits = [
        (
            offset(suggestion["range"]["start"]),
            offset(suggestion["range"]["end"]),
            suggestion["text"].encode(),
        )
        for diagnostic in json.loads(document)["diagnostics"]
        for suggestion in diagnostic.get("suggestions", ())
    ]
    return _spliced(data, edits)


def _spliced(data, edits):
    for start, end, new in sorted(edits, reverse=True):
        data = data[:start] + new + data[end:]
    return data

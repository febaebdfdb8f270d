"""JSON as reports and ledger entries are written."""

import json
from typing import Any


def to_json(document: dict[str, Any]) -> str:
    """One cell to a line: readable, and written by the fast encoder, which does not indent."""

    def value(content: Any) -> str:
        if isinstance(content, list) and content:
            return "[\n  " + ",\n  ".join(json.dumps(v, allow_nan=False) for v in content) + "\n ]"
        return json.dumps(content, allow_nan=False)

    text = "{\n" + ",\n".join(f' "{key}": {value(v)}' for key, v in document.items()) + "\n}\n"
    # GitHub's runner takes ##[ anywhere in a log for a command.
    return text.replace("##[", "##\\u005b")

"""Of what a note says about approvals, only the limits ever reach another note."""

import re

NO_GRANT = "This note itself grants nothing."
LIMIT = r"(?i)\b(?:not|never|no|nothing|cannot|ask|avoid|forbidden|prohibited|needs?|requires?)\b|n['’]t\b"
GRANT = (
    r"(?i)(?<!not )(?<!n't )(?<!never )\b(?:may|can|allowed|approved|authori[sz]ed|free to|go.ahead)\b(?! not|['’]t)"
    r"|\b(?:no|not|n['’]t) (?:need|have to|ask|approval|confirmation)"
)


def limits_in(text: str) -> list[str]:
    """The prohibitions in a line about approvals."""
    clauses = re.split(r"(?<=[.;!])\s+|\n|, but ", text) if re.search(GRANT, text) else [text]
    return [clause for clause in clauses if re.search(LIMIT, clause) and not re.search(GRANT, clause)]

"""What `everything.py` times. Libraries are imported late, because a child inherits its parent's peak memory."""

from workloads import claims, documents, integrals, models, starting

TABLES = {
    "Start-up": starting.WORKLOADS,
    "Claims": claims.WORKLOADS,
    "Integrals and code": integrals.WORKLOADS,
    "Documents": documents.WORKLOADS,
    "Missing data and derivations": models.WORKLOADS,
}

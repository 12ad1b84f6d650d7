"""The jobs that are timed, as each program's users would write them."""

from workloads import (
    effects,
    everyday,
    families,
    mixed,
    preparing,
    programs,
    regression,
    small_fits,
    verbs,
)

_TOPICS = {
    "Fits": (regression, families, mixed),
    "Many small fits": (small_fits,),
    "After a fit, and handling data": (effects, verbs, preparing),
    "The language": (programs,),
    "Draws, short scripts and pictures": (everyday,),
}
TABLES = {
    title: [workload for topic in topics for workload in topic.WORKLOADS]
    for title, topics in _TOPICS.items()
}
